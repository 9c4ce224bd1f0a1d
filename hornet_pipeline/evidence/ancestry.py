"""How revisions and their parents hang together, as manifests and as runs."""

from collections.abc import Iterable
from dataclasses import replace

from hornet_pipeline.concerns import Concern
from hornet_pipeline.errors import HornetError
from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.presence import is_applied
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import load_chain


def goal_chain(root: Root, goal: Goal) -> list[Goal]:
    """The goal and its ancestors, as their manifests stand, nearest first."""
    return [goal, *(load_chain(root.locate(goal.parent), root.path, goal.parent_for) if goal.parent else ())]


def run_chain(run: Run) -> list[Run]:
    """The run and its ancestors that still exist, oldest first."""
    runs = [run]
    while (parent := runs[0].checkpoint.parent) and parent.name not in [known.name for known in runs]:
        if not (found := Run(run.folder.with_name(parent.name))).exists:
            break
        runs.insert(0, found)
    return runs


def brought_along(root: Root, run: Run) -> list[Run]:
    """The ancestors that `apply` writes with this run, or wrote with it. Oldest first."""
    applied = run.checkpoint.applied
    found = []
    for ancestor in run_chain(run)[:-1] if run.checkpoint.completion else ():
        came_with_it = applied and applied.is_same_step(ancestor.checkpoint.applied)
        if ancestor.checkpoint.completion and (came_with_it or not is_applied(root, ancestor)):
            found.append(ancestor)
    return found


def concerns_with(run: Run, ancestors: Iterable[Run]) -> list[Concern]:
    """A completed run's own, and those of these ancestors that still hold in its result."""
    completion = run.records.read(COMPLETION, Completion)
    concerns = list(completion.concerns)
    for ancestor in ancestors:
        for concern in ancestor.records.read(COMPLETION, Completion).concerns:
            if concern not in completion.mended:
                concerns.append(replace(concern, text=f"From {ancestor.name}: {concern.text}"))
    return concerns


def is_outdated(root: Root, run: Run) -> bool:
    """Its manifest, or that of an ancestor which it would bring along, now asks for something else."""
    manifest = root.locate(run.checkpoint.goal.manifest)
    try:
        goals = load_chain(manifest, root.path, run.checkpoint.goal.each)
    except HornetError:
        return manifest.exists()
    for goal, built in zip(goals, reversed(run_chain(run)), strict=False):
        if built is not run and is_applied(root, built):
            break
        if goal.requirements != built.checkpoint.goal.requirements:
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
        built_on = saved.parent.completion if saved.parent else None
    return False


def applied_revisions(root: Root, run: Run) -> list[Run]:
    """The run's descendants that are in the source, parents first."""
    return root.descendants(run, lambda revision, _: revision.exists and is_applied(root, revision))
