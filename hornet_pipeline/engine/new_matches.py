"""A new match of a `for_each` builds only itself, though it is a change to every other run's source."""

from collections.abc import Set
from pathlib import PurePosixPath

from hornet_pipeline.engine import landed
from hornet_pipeline.engine.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Goal


def outlasts(root: Root, run: Run, goal: Goal, source: str, matches: Set[str]) -> bool:
    """Whether a completed run keeps its snapshot. Its change meets the new files when `apply` checks it."""
    if not goal.each or not run.exists or (saved := run.checkpoint).snapshot == source:
        return False
    if not saved.completion or saved.is_applied or saved.goal.requirements != goal.requirements:
        return False
    own = landed.changed_files(run)
    for change in root.store.changes(saved.snapshot, source):
        path = PurePosixPath(change.path)
        if change.before or change.path in own or matches.isdisjoint(map(str, (path, *path.parents))):
            return False
    # An apply that checked it and left it unapplied may have found fault with it.
    return {*run.records.names("verification/apply-*")} <= {*run.completion().links}
