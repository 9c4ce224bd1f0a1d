"""What an action would write or remove beyond the run on screen. The page says that first, and waits for a yes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from hornet_pipeline import Project, Result
from hornet_pipeline.api import page
from hornet_pipeline.display import count
from hornet_pipeline.hashing import fingerprint

Form = Mapping[str, str]


@dataclass(frozen=True)
class Notice:
    question: str
    lines: list[str]
    verb: str
    hooks: tuple[str, ...] = ()
    """The git hooks about which the user must choose."""

    @property
    def mark(self) -> str:
        """A yes holds only for what was said. If more has come since, the page asks again."""
        return fingerprint(self)[:16]


def _apply(project: Project, run: str, form: Form) -> Notice | None:
    result = project.status(run)
    if not result.brings or result.applied:
        return None
    return Notice(
        f"Apply {run}, and the runs that it builds on?", _lines(project, [*result.brings, run]), "Apply"
    )


def _undo(project: Project, run: str, form: Form) -> Notice | None:
    together = page.applied_with(project, run)
    if len(together) < 2:
        return None
    question = f"Undo {count(len(together), 'run')}? They were applied together, and are undone together."
    return Notice(question, _lines(project, together), "Undo")


def _commit(project: Project, run: str, form: Form) -> Notice | None:
    names, hooks = page.lineage_of(project, run), tuple(page.undecided_hooks(project, run))
    if len(names) > 1:
        question = f"Commit {run}, after those that it builds on and {form.get('branch')} lacks?"
        return Notice(question, _lines(project, names), "Commit", hooks)
    return Notice(f"Commit {run}?", [], "Commit", hooks) if hooks else None


def _discard(project: Project, run: str, form: Form) -> Notice:
    lines = ["The patch and the evidence are removed for good. Your files and manifests stay as they are."]
    revisions = page.revisions_of(project, run)
    if revisions:
        lines.append(f"These revisions build on it, and go with it: {', '.join(revisions)}")
    if needing := [name for name in page.dependents_of(project, run) if name not in revisions]:
        lines.append(f"These need it, and must be built again: {', '.join(needing)}")
    for name in (run, *revisions):
        if paths := page.last_copies_in(project, name):
            lines.append(f"{name} holds the only copy of {', '.join(paths)}, which its apply removed.")
    return Notice(f"Discard {run}?", lines, "Discard")


def _apply_all(project: Project, form: Form) -> Notice:
    results = [result for result in project.runs() if result.would_write and not result.applied]
    return Notice("Write these to your files, as far as they go together?", _bulk(results, form), "Apply")


def _commit_all(project: Project, form: Form) -> Notice:
    results = [result for result in project.runs() if result.would_write]
    question = f"Commit those of these that {form.get('branch')} lacks, as far as they go together?"
    return Notice(question, _bulk(results, form), "Commit", tuple(page.undecided_hooks(project, None)))


def _bulk(results: list[Result], form: Form) -> list[str]:
    taken = {result.name for result in results if not result.concerns or "with_concerns" in form}
    taken |= {name for result in results if result.name in taken for name in result.brings}
    lines = [_line(result) for result in results if result.name in taken] or ["There are none."]
    if left_out := [result.name for result in results if result.name not in taken]:
        lines.append(f"Left out, as they have concerns: {', '.join(left_out)}")
    return lines


def _lines(project: Project, names: list[str]) -> list[str]:
    results = {result.name: result for result in project.runs()}
    return [_line(results[name]) for name in names]


def _line(result: Result) -> str:
    line = f"{result.name}: {', '.join(result.changed) or 'no change'}"
    if result.removed:
        line += f"\nRemoves: {', '.join(result.removed)}"
    return line + "".join(f"\nConcern: {concern.text}" for concern in result.concerns)


ON_A_RUN: dict[str, Callable[[Project, str, Form], Notice | None]] = {
    "apply": _apply,
    "undo": _undo,
    "commit": _commit,
    "discard": _discard,
}
ON_ALL: dict[str, Callable[[Project, Form], Notice]] = {"apply": _apply_all, "commit": _commit_all}
