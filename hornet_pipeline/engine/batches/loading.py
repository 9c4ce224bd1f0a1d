"""From the manifests and folders on a command line to the goals that they stand for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.engine.batches.needs import Graph, import_order
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.errors import BadInput
from hornet_pipeline.evidence.ancestry import goal_chain
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Goal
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


def sampled(root: Root, goals: Sequence[Goal], count: int) -> list[Goal]:
    """So many runs of each `for_each`. They go by their values alone, so a larger sample holds a smaller one."""
    if goals and not any(goal.each for goal in goals):
        raise BadInput("--sample picks from the runs of a `for_each`, and no manifest here has one.")
    chosen = {}
    for manifest, runs in _by_manifest(goals).items():
        if runs[0].order:  # the first need no others
            chosen[manifest] = list(import_order(root, runs))[:count]
        else:
            chosen[manifest] = sorted((run.each for run in runs), key=fingerprint)[:count]
    return [goal for goal in goals if goal.each in chosen[goal.manifest]]


def with_prerequisites(
    request: BuildRequest, goals: Sequence[Goal], loaded: Sequence[Goal] = ()
) -> tuple[BuildRequest, list[Goal]]:
    """The request for all that must be built, and those goals in order. `loaded` has all the runs of some manifests."""
    root, known = request.root, _by_manifest(loaded)

    def goals_in(manifest: str) -> list[Goal]:
        return known.get(manifest) or list(_goals_in(request, root.locate(manifest)))

    ordered = Graph(root, goals_in).with_prerequisites(goals)
    names = {goal.name for goal in ordered}
    prerequisites = {}
    for goal in ordered:
        ancestors = [each.name for each in goal_chain(root, goal)[:0:-1] if each.name in names]
        prerequisites[goal.name] = [*ancestors, *goal.needed_runs]
    request = replace(
        request,
        manifests=list({*request.manifests, *(root.locate(goal.manifest) for goal in ordered)}),
        # Also of the runs that a sample leaves out.
        matches=frozenset(value for goal in (*loaded, *ordered) for _, value in goal.each),
        prerequisites=prerequisites,
        came_along=frozenset(names - {goal.name for goal in goals}),
    )
    return request, ordered


def _by_manifest(goals: Sequence[Goal]) -> dict[str, list[Goal]]:
    found: dict[str, list[Goal]] = {}
    for goal in goals:
        found.setdefault(goal.manifest, []).append(goal)
    return found
