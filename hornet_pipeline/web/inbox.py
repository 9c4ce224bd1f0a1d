"""Runs in groups, by what they need from the user."""

from dataclasses import dataclass

from hornet_pipeline import Result

TITLES = {
    "questions": "Questions",
    "concerns": "Results with concerns",
    "clean": "Clean results",
    "failures": "Not done",
    "running": "Running",
    "applied": "Applied",
    "skipped": "Nothing to do",
}


@dataclass(frozen=True)
class Group:
    id: str
    title: str
    runs: list[Result]


def grouped(runs: list[Result]) -> list[Group]:
    groups = {name: Group(name, title, []) for name, title in TITLES.items()}
    for run in runs:
        groups[group_of(run)].runs.append(run)
    return [group for group in groups.values() if group.runs]


def group_of(run: Result) -> str:
    if run.is_being_built:
        return "running"
    if run.status == "waiting_for_user":
        return "questions"
    if run.status != "completed":
        return "failures"
    if not run.changed and not run.unproven:
        return "skipped"
    if run.applied:
        return "applied"
    return "concerns" if run.unproven else "clean"
