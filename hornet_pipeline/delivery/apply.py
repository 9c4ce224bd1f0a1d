"""`apply` and `apply --undo`: the only code that leads to a change in the user's source."""

import shlex
from contextlib import ExitStack
from dataclasses import dataclass, replace

from hornet_pipeline.checks.opening import open_checker, saved_settings
from hornet_pipeline.concerns import sum_up
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.delivery.journal import Journal, carry_out
from hornet_pipeline.delivery.merged_checks import tests_on
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Reporter, StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import applied_revisions, is_outdated, run_chain
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Applied, Run
from hornet_pipeline.evidence.snapshots import take_snapshot
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views
from hornet_pipeline.source.merge import Conflict, merge
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree

_CHECKED_WITH_A_REVISION = "with a revision"
"""Marks a run as applied, and matches no source, so that its own checks run at its next build."""


@dataclass(frozen=True)
class Written:
    runs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    merged: bool = False


def apply_run(root: Root, run: Run, choices: Choices, report: Reporter, strict: bool) -> Written:
    """With `strict`, a result that has concerns is refused."""
    with ExitStack() as locks:
        locks.enter_context(root.lock("apply"))
        chain = run_chain(root, run)
        for revision in chain:
            locks.enter_context(root.hold(revision))
        _require_completed(root, run)
        goal = run.checkpoint.goal
        changed = []
        for revision in chain:
            changed += applied_state.changed_files(revision)
        current = root.tree(take_snapshot(root, goal, changed).tree)
        pending = unapplied(root, chain, current)
        if not pending:
            return Written()
        if applied_state.has_outgrown_result(run):
            raise _not_built(run)
        for revision in pending:
            if strict and (concerns := sum_up(revision.completion().concerns)):
                raise Failed(
                    f"Nothing was written: {revision.name} has concerns, and --strict was given.\n{concerns}"
                )
        tree = _merged_onto(current, pending)
        is_merged = tree.id != run.completion().tree
        if is_merged:
            _recheck(root, pending, current, tree, choices, report)
        # Only this run's checks were seen to hold: it may have retired an ancestor's.
        marks = {
            revision.name: mark(revision, current, tree, was_checked=revision is run) for revision in pending
        }
        carry_out(root, Journal(goal.source, current.id, tree.id, dict(marks)))
        for name in marks:
            views.refresh(root, root.run(name))
        return Written(tuple(marks), tree.changed_from(current), is_merged)


def _merged_onto(current: Tree, pending: list[Run]) -> Tree:
    tree = current
    for revision in pending:
        completion = revision.completion()
        merged = merge(current.at(completion.snapshot), current.at(completion.tree), tree)
        if isinstance(merged, Conflict):
            raise Failed(
                f"Nothing was written: the change conflicts with your edits in {', '.join(merged.paths)}. "
                f"To redo it on the source as it is now: hornet build {_manifests(pending)}"
            )
        tree = merged
    return tree


def mark(run: Run, before: Tree, after: Tree, was_checked: bool) -> Applied:
    holds = _CHECKED_WITH_A_REVISION
    if was_checked:
        holds = applied_state.source_and_checks(run.checkpoint.goal, after.id)
    return Applied(before.id, after.id, run.completion().wordings, holds)


def _require_completed(root: Root, run: Run) -> None:
    checkpoint = run.checkpoint
    if not checkpoint.completion:
        raise Failed(
            f"{run.name} is not completed ({checkpoint.status}), so nothing was written. "
            f"To see its best attempt: hornet diff {run.name}"
        )
    run.completion()
    if is_outdated(root, run):
        raise _not_built(run)


def _not_built(run: Run) -> Failed:
    manifest = run.checkpoint.goal.manifest
    others = " or an ancestor" if run.checkpoint.parent else ""
    return Failed(
        f"Nothing was written: {manifest}{others} changed since it was built. First: hornet build {manifest}"
    )


def unapplied(root: Root, chain: list[Run], current: Tree) -> list[Run]:
    """The last run, and the ancestors that it brings along."""
    pending: list[Run] = []
    for run in reversed(chain):
        if run.checkpoint.is_applied and not applied_state.was_reverted(run, current):
            return pending
        parent = pending[0].checkpoint.parent if pending else None
        if parent and parent.completion != run.checkpoint.completion:
            manifest = chain[-1].checkpoint.goal.manifest
            raise Failed(
                f"Nothing was written: {run.name} was built again since its revision. First: hornet build {manifest}"
            )
        pending.insert(0, run)
    return pending


def _manifests(runs: list[Run]) -> str:
    """A revision takes in the user's edits only through its ancestors, so all are named."""
    return shlex.join(run.checkpoint.goal.manifest for run in runs)


def _recheck(
    root: Root, runs: list[Run], current: Tree, tree: Tree, choices: Choices, report: Reporter
) -> None:
    run = runs[-1]
    report(StepStarted("checks, on the change merged with your edits"))
    settings = saved_settings(run, choices)
    with open_checker(root, run, settings, report) as checker:
        criteria = checker.goal_criteria()
        tests = tests_on(checker, current)
        scope = Scope(tree.changed_from(current), current)
        criteria = replace(criteria, tests=tests, scope=scope, differs_from=(), needs_new_test=False)
        verdict = checker.judge(tree, criteria, run.records.next_name(layout.APPLY_VERDICTS))
    if not verdict.passed:
        failure = verdict.failures[0]
        raise Failed(
            f"Nothing was written: merged with your edits, the change fails `{failure.label}`:\n{failure.detail}\n"
            f"To redo it on the source as it is now: hornet build {_manifests(runs)}"
        )


def undo_run(root: Root, run: Run) -> Written:
    """Runs that were applied together are undone together."""
    with ExitStack() as locks:
        locks.enter_context(root.lock("apply"))
        applied = run.checkpoint.applied
        if applied is None:
            raise Failed(f"{run.name} is not applied, so there is nothing to undo.")
        together = _applied_together(root, applied)
        locks.enter_context(root.hold_all(together))
        names = [other.name for other in together]
        later = _revisions_built_on(root, together)
        if later:
            raise Failed(
                f"Nothing was written: the revision {later[-1]} builds on {root.parents[later[-1]]}. "
                f"First: hornet apply {shlex.quote(later[-1])} --undo"
            )
        carry_out(
            root, Journal(run.checkpoint.goal.source, applied.after, applied.before, dict.fromkeys(names))
        )
        for name in names:
            views.refresh(root, root.run(name))
        changes = root.store.changes(applied.after, applied.before)
        return Written(tuple(names), tuple(change.path for change in changes))


def _applied_together(root: Root, applied: Applied) -> list[Run]:
    together = []
    for run in root.readable_runs():
        other = run.checkpoint.applied
        if other and (other.before, other.after) == (applied.before, applied.after):
            together.append(run)
    return together


def _revisions_built_on(root: Root, runs: list[Run]) -> list[str]:
    """The applied revisions of these runs that are not among them."""
    names = {run.name for run in runs}
    later = []
    for run in runs:
        for revision in applied_revisions(root, run):
            if revision.name not in names:
                later.append(revision.name)
    return later
