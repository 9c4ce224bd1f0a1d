"""From the manifests and folders on a command line to the goals that they stand for."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.evidence.ancestry import goal_chain, needs_building
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Goal, Values
from hornet_pipeline.manifest.load import display, load_all


def manifests_in(paths: Iterable[Path]) -> list[Path]:
    manifests = []
    for path in paths:
        manifests += _manifests(path)
    return list(dict.fromkeys(manifests))


def _manifests(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = []
    for file in sorted(path.iterdir()):
        if file.is_file() and not file.name.startswith(".") and file.suffix.lower() in (".yaml", ".yml"):
            found.append(file.resolve())
    if not found:
        raise BadInput(f"{display(path)} is a folder with no .yaml file in it. Name a manifest.")
    return found


def goals_of(request: BuildRequest, manifests: Sequence[Path]) -> list[Goal]:
    """Every mistake in any of them is raised at once."""
    goals: list[Goal] = []
    mistakes = []
    for manifest in manifests:
        try:
            goals += _goals_in(request, manifest)
        except BadInput as error:
            mistakes.append(str(error))
    if mistakes:
        raise BadInput("\n".join(dict.fromkeys(mistakes)))
    return goals


def first_goal(request: BuildRequest, manifest: Path) -> Goal | None:
    """None if its `for_each` runs a command that prints nothing."""
    return next(_goals_in(request, manifest), None)


def _goals_in(request: BuildRequest, manifest: Path) -> Iterator[Goal]:
    def run(goal: Goal, line: str) -> list[str]:
        from hornet_pipeline.engine.batches.for_each_command import printed_lines

        return printed_lines(request, goal, line)

    return load_all(manifest, request.root.path, run=run)


def sampled(goals: Sequence[Goal], count: int) -> list[Goal]:
    """So many runs of each `for_each`. They go by their values alone, so a larger sample holds a smaller one."""
    if goals and not any(goal.each for goal in goals):
        raise BadInput("--sample picks from the runs of a `for_each`, and no manifest here has one.")
    by_manifest: dict[str, list[Values]] = {}
    for goal in goals:
        by_manifest.setdefault(goal.manifest, []).append(goal.each)
    chosen = {
        manifest: set(sorted(values, key=fingerprint)[:count]) for manifest, values in by_manifest.items()
    }
    return [goal for goal in goals if goal.each in chosen[goal.manifest]]


def with_parents_first(root: Root, goals: Sequence[Goal]) -> list[Goal]:
    """An ancestor that was not named comes along if a revision cannot start without it."""
    named = {(goal.manifest, goal.each) for goal in goals}

    def line(goal: Goal) -> Iterator[Goal]:
        yield goal
        is_needed = True
        for ancestor in goal_chain(root, goal)[1:]:
            with suppress(NeedsInspection):  # its own row will say so
                is_needed = is_needed and needs_building(root, ancestor)
            if is_needed or (ancestor.manifest, ancestor.each) in named:
                yield ancestor

    ordered = {}
    for goal in goals:
        for member in reversed(list(line(goal))):
            ordered[member.manifest, member.each] = member
    return list(ordered.values())
