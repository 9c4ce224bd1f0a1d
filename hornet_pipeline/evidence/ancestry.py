"""How goals hang together, as manifests and as runs: revisions with their parents, and goals with their needs."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hornet_pipeline.concerns import Concern
from hornet_pipeline.errors import Failed, HornetError
from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.presence import is_applied
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import display, load_chain
from hornet_pipeline.ordering import prerequisites_first


class BaseChanged(Failed):
    """A result was built on another, which has been built again or removed since."""


def goal_chain(root: Root, goal: Goal) -> list[Goal]:
    """The goal and its ancestors, as their manifests stand, nearest first."""
    return [goal, *(load_chain(root.locate(goal.parent), root.path, goal.parent_for) if goal.parent else ())]


def run_chain(run: Run) -> list[Run]:
    """A revision and its ancestors that still exist, oldest first."""
    runs = [run]
    while (parent := runs[0].checkpoint.parent) and parent.name not in [known.name for known in runs]:
        if not (found := run.beside(parent.name)).exists:
            break
        runs.insert(0, found)
    return runs


def lineage(run: Run) -> list[Run]:
    """The run, last, after all that it builds on and that still exist: ancestors and needs, at any remove."""
    runs = {run.name: run}

    def prerequisites(name: str) -> list[str]:
        names = runs[name].checkpoint.prerequisites
        return [each for each in names if runs.setdefault(each, run.beside(each)).exists]

    return [runs[name] for name in prerequisites_first([run.name], prerequisites)]


def unapplied(root: Root, run: Run) -> list[Run]:
    """Of the run's lineage, the results that the user's files lack. Raises BaseChanged."""
    runs = {each.name: each for each in lineage(run)}
    wanted = {run.name}
    came_with_another: set[str] = set()
    pending: list[Run] = []
    for name, each in reversed(runs.items()):
        saved = each.checkpoint
        # One that came with another and is not marked has been built again, and its new result is no part of this.
        if is_applied(root, each) or (name not in wanted and not saved.was_applied):
            came_with_another.update(saved.prerequisites)
        elif name in wanted or name in came_with_another:
            wanted.update(saved.prerequisites)
            pending.insert(0, each)
    for each in pending:
        require_base(root, each, pending, run)
    while pending and pending[0].checkpoint.completion and not pending[0].changed_files:
        del pending[0]  # it was met already
    return pending


def require_base(root: Root, run: Run, coming: Sequence[Run], to_build: Run) -> None:
    """That those of its prerequisites which are `coming` with it have the results that it was built on."""
    for need in run.checkpoint.needs:
        if not run.beside(need.name).exists:
            raise _changed(root, f"{run.name} was built on {need.name}, which has been removed.", to_build)
    for other in coming:
        if other.name in run.checkpoint.prerequisites and not run.is_built_on(other):
            raise _changed(root, f"{other.name} has changed since {run.name} was built on it.", to_build)


def _changed(root: Root, what: str, to_build: Run) -> BaseChanged:
    return BaseChanged(f"{what} First: hornet build {manifests_of(root, [to_build])}")


def manifests_of(root: Root, runs: Iterable[Run]) -> str:
    """As the user would type them."""
    return shlex.join(dict.fromkeys(display(root.locate(run.checkpoint.goal.manifest)) for run in runs))


def brought_along(root: Root, run: Run) -> list[Run]:
    """The results that `apply` writes with this run's, or wrote with it. Oldest first."""
    applied = run.checkpoint.applied
    found = []
    for other in lineage(run)[:-1] if run.checkpoint.completion else ():
        came_with_it = applied and applied.is_same_step(other.checkpoint.applied)
        if other.checkpoint.completion and (came_with_it or not is_applied(root, other)):
            found.append(other)
    return found


def concerns_with(run: Run, others: Iterable[Run]) -> list[Concern]:
    """A completed run's own, and those of the results that it builds on, as far as they still hold."""
    completion = run.records.read(COMPLETION, Completion)
    earlier = {other.name: other.records.read(COMPLETION, Completion) for other in others}
    mended = [concern for each in (completion, *earlier.values()) for concern in each.mended]
    concerns = list(completion.concerns)
    for name, each in earlier.items():
        for concern in each.concerns:
            if concern not in mended:
                concerns.append(replace(concern, text=f"From {name}: {concern.text}"))
    return concerns


def is_outdated(root: Root, run: Run) -> bool:
    """Its manifest, or that of a result which it would bring along, now asks for something else."""
    *others, _ = lineage(run)
    return has_new_manifest(root, run) or any(
        has_new_manifest(root, other) and not is_applied(root, other) for other in others
    )


def has_new_manifest(root: Root, run: Run) -> bool:
    goal = run.checkpoint.goal
    manifest = root.locate(goal.manifest)
    try:
        return load_chain(manifest, root.path, goal.each)[0].requirements != goal.requirements
    except HornetError:
        return manifest.exists()


def has_new_base(root: Root, run: Run) -> bool:
    """A result that it would bring along has been built again, or removed."""
    try:
        unapplied(root, run)
    except BaseChanged:
        return True
    return False


def needs_building(root: Root, goal: Goal) -> bool:
    """Whether a revision of this goal has no result to start from, or one that is out of date."""
    built_on = None
    for each in goal_chain(root, goal):
        run = root.run(each.name)
        if not run.exists or not (saved := run.checkpoint).completion:
            return True
        if saved.goal.requirements != each.requirements:
            return True
        if built_on and built_on != saved.completion:
            return True
        if is_applied(root, run):
            break
        if saved.needs and (has_new_base(root, run) or is_outdated(root, run)):
            return True
        built_on = saved.parent.completion if saved.parent else None
    return False


def applied_dependents(root: Root, run: Run) -> list[Run]:
    """The results in the source that build on this run's, at any remove."""
    return root.descendants(run, lambda dependent, _: dependent.exists and is_applied(root, dependent))
