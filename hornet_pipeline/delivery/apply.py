"""`apply`, `apply --all` and `apply --undo`: the only code that leads to a change in the user's source."""

import shlex
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from hornet_pipeline.checks.environment.environments import package_changes
from hornet_pipeline.checks.open_checker import open_checker, saved_settings
from hornet_pipeline.concerns import sum_up
from hornet_pipeline.delivery import applied_state, private_files
from hornet_pipeline.delivery.journal import Journal, access_of_deleted, carry_out
from hornet_pipeline.delivery.last_copies import deleted_so_far
from hornet_pipeline.delivery.merging import Patch, Patches
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.delivery.selection import (
    OUTDATED,
    PARENT_CHANGED,
    DeliveryRequest,
    MergedChecks,
    Omissions,
    Selection,
    completed_by_source,
    tests_on,
)
from hornet_pipeline.durable import Access
from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.errors import Failed, NeedsInspection
from hornet_pipeline.events import Note, StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import applied_revisions, concerns_with, is_outdated, run_chain
from hornet_pipeline.evidence.presence import is_applied, presence_of
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Applied, Run
from hornet_pipeline.manifest.load import display
from hornet_pipeline.report import views
from hornet_pipeline.source.lines import Presence
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree

_CHECKED_WITH_A_REVISION = "with a revision"
"""Marks a run as applied, and matches no source, so that its own checks run at its next build."""


@dataclass(frozen=True)
class Written:
    runs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    merged: bool = False


def apply_run(request: DeliveryRequest, run: Run) -> Written:
    root = request.root
    with ExitStack() as locks:
        locks.enter_context(root.lock("apply"))
        chain = run_chain(run)
        for revision in chain:
            locks.enter_context(root.hold(revision))
        _require_completed(root, run)
        current = private_files.source_to_apply_to(root, chain)
        pending = _unapplied(root, chain)
        is_edited = presence_of(root, run) is Presence.EDITED
        if is_edited and not pending and not _holds_on(request, run, current):
            pending = [run]
        if not pending:
            return Written()
        if applied_state.has_outgrown_result(run):
            raise _not_built(root, run)
        if request.strict and (concerns := sum_up(concerns_with(pending[-1], pending[:-1]))):
            raise Failed(f"Nothing was written: {run.name} has concerns, and --strict was given.\n{concerns}")
        if obstacle := private_files.private_file_in_the_way(root, pending, current):
            raise Failed(f"Nothing was written: {obstacle}")
        tree = _merged_onto(root, current, pending)
        is_merged = tree.id != run.completion().tree
        if is_merged:
            _recheck(request, run, pending, current, tree)
        # Only this run's checks were seen to hold: it may have retired an ancestor's.
        marks = {}
        for revision in pending:
            marks[revision.name] = _mark(root, revision, current, tree, tree if revision is run else None)
        carry_out(root, Journal(run.checkpoint.goal.source, current.id, tree.id, dict(marks)))
        _say_what_to_install(request, current, tree)
        return Written(tuple(marks), tree.changed_from(current), is_merged)


def _say_what_to_install(request: DeliveryRequest, before: Tree, after: Tree) -> None:
    changes = package_changes(before, after)
    if not changes:
        return
    from hornet_pipeline.checks.environment.installing import by_hand

    for command in dict.fromkeys(by_hand(after, change) for change in changes):
        request.report(Note(f"The dependencies have changed, and your environment has not. Run: {command}"))


def _merged_onto(root: Root, current: Tree, pending: list[Run]) -> Tree:
    tree = current
    for revision in pending:
        completion = revision.completion()
        merged = merge_trees(current.at(completion.snapshot), current.at(completion.tree), tree)
        if isinstance(merged, Conflict):
            raise Failed(
                f"Nothing was written: the change conflicts with your edits in {', '.join(merged.paths)}. "
                f"To redo it on the source as it is now: hornet build {_manifests(root, pending)}"
            )
        tree = merged
    return tree


def _holds_on(request: DeliveryRequest, run: Run, current: Tree) -> bool:
    if applied_state.was_seen_to_hold(run, run.checkpoint.goal, current.id):
        return True
    request.report(StepStarted("checks, on the source as it is now"))
    with open_checker(request.root, run, saved_settings(run, request.choices), request.report) as checker:
        checker.start_from(current)
        return all(finding.passed for finding in applied_state.check_on(request.root, checker, current.id))


def _mark(root: Root, run: Run, before: Tree, after: Tree, checked: Tree | None) -> Applied:
    """`checked` is the tree on which the run's own checks passed."""
    goal = run.checkpoint.goal
    holds = applied_state.source_and_checks(goal, checked.id) if checked else _CHECKED_WITH_A_REVISION
    created = applied_state.created_files(root, run)
    deleted = access_of_deleted(root.locate(goal.source), before, after, applied_state.changed_files(run))
    wordings = run.completion().wordings
    return Applied(before.id, after.id, wordings, holds, created, deleted, deleted_so_far(root, run))


def _require_completed(root: Root, run: Run) -> None:
    checkpoint = run.checkpoint
    if not checkpoint.completion:
        reason = (
            f"{run.name} is not completed ({checkpoint.status}), so nothing was written. "
            f"To see its best attempt: hornet diff {run.name}"
        )
        raise Failed(views.with_way_back(run, reason))
    run.completion()
    if is_outdated(root, run):
        raise _not_built(root, run)


def _not_built(root: Root, run: Run) -> Failed:
    manifest = _manifests(root, [run])
    others = " or an ancestor" if run.checkpoint.parent else ""
    return Failed(
        f"Nothing was written: {manifest}{others} changed since it was built. First: hornet build {manifest}"
    )


def _unapplied(root: Root, chain: list[Run]) -> list[Run]:
    """Of the last run and its ancestors, those that are to be written."""
    pending: list[Run] = []
    has_applied_revision = False
    for run in reversed(chain):
        if is_applied(root, run):
            has_applied_revision = True
            continue
        if has_applied_revision and not run.checkpoint.was_applied:
            break  # it was built again since, and its new result is no part of this chain
        parent = pending[0].checkpoint.parent if pending else None
        if parent and parent.name == run.name and parent.completion != run.checkpoint.completion:
            raise Failed(
                f"Nothing was written: {run.name} was built again since its revision. "
                f"First: hornet build {_manifests(root, chain[-1:])}"
            )
        pending.insert(0, run)
    while pending and pending[0].checkpoint.completion and not applied_state.changed_files(pending[0]):
        del pending[0]  # it was met already
    return pending


def _manifests(root: Root, runs: list[Run]) -> str:
    """A revision takes in the user's edits only through its ancestors, so all are named."""
    return shlex.join(display(root.locate(run.checkpoint.goal.manifest)) for run in runs)


def _recheck(request: DeliveryRequest, run: Run, runs: list[Run], current: Tree, tree: Tree) -> None:
    request.report(StepStarted("checks, on the change merged with your edits"))
    with open_checker(request.root, run, saved_settings(run, request.choices), request.report) as checker:
        checker.start_from(current)
        criteria = checker.goal_criteria()
        tests = tests_on(checker, current)
        scope = Scope(tree.changed_from(current), current)
        criteria = replace(criteria, tests=tests, scope=scope, differs_from=(), needs_new_test=False)
        verdict = checker.judge(tree, criteria, run.records.next_name(layout.APPLY_VERDICTS))
    if not verdict.passed:
        failure = verdict.failures[0]
        raise Failed(
            f"Nothing was written: merged with your edits, the change fails `{failure.label}`:\n{failure.detail}\n"
            f"To redo it on the source as it is now: hornet build {_manifests(request.root, runs)}"
        )


def undo_run(root: Root, run: Run) -> Written:
    """Runs that were applied together are undone together."""
    with ExitStack() as locks:
        locks.enter_context(root.lock("apply"))
        applied = run.checkpoint.applied
        if applied is None:
            raise Failed(f"{run.name} is not applied, so there is nothing to undo.")
        together = applied_together(root, applied)
        locks.enter_context(root.hold_all(together))
        names = [other.name for other in together]
        later = _revisions_built_on(root, together)
        if later:
            raise Failed(
                f"Nothing was written: the revision {later[-1]} builds on {root.parents[later[-1]]}. "
                f"First: hornet apply {shlex.quote(later[-1])} --undo"
            )
        access: dict[str, Access] = {}
        for other in together:
            assert other.checkpoint.applied
            access |= other.checkpoint.applied.deleted
        source = run.checkpoint.goal.source
        carry_out(root, Journal(source, applied.after, applied.before, dict.fromkeys(names), access=access))
        changes = root.store.changes(applied.after, applied.before)
        return Written(tuple(names), tuple(change.path for change in changes))


def applied_together(root: Root, applied: Applied) -> list[Run]:
    return [run for run in root.readable_runs() if applied.is_same_step(run.checkpoint.applied)]


def _revisions_built_on(root: Root, runs: list[Run]) -> list[str]:
    """The applied revisions of these runs that are not among them."""
    names = {run.name for run in runs}
    later = []
    for run in runs:
        for revision in applied_revisions(root, run):
            if revision.name not in names:
                later.append(revision.name)
    return later


@dataclass
class ApplyAllResult(Omissions):
    applied: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    edited_since: list[str] = field(default_factory=list)
    """Applied earlier, and their lines edited since."""


def apply_completed(request: DeliveryRequest) -> ApplyAllResult:
    """Every completed change that goes with the others, written in one step for each source folder."""
    root, result = request.root, ApplyAllResult()
    every_run = root.find_all(None)
    with root.lock("apply"):
        for runs in completed_by_source(root, every_run, result):
            private = PrivateFiles(root, runs)
            patches, in_source = _patches(root, runs, private, result)
            checks = MergedChecks(request, runs, patches, private)
            selection = Selection(checks, in_source, result)
            selection.choose()
            if selection.chosen:
                result.files += _write(root, selection)
                result.applied += selection.chosen
                _say_what_to_install(request, patches.current, checks.tree(selection.chosen))
                result.concerns += selection.concerns()
    return result


def _patches(
    root: Root, runs: dict[str, Run], private: PrivateFiles, result: ApplyAllResult
) -> tuple[Patches, list[str]]:
    """Those that can be written, and the runs that the source has already."""
    patches, in_source = {}, []
    for name, run in runs.items():
        try:
            pending = _unapplied(root, run_chain(run))
        except (Failed, NeedsInspection):
            result.left_out[name] = PARENT_CHANGED
            continue
        if run not in pending:
            in_source.append(name)
            if presence_of(root, run) is Presence.EDITED:
                result.edited_since.append(name)
        elif is_outdated(root, run) or applied_state.has_outgrown_result(run):
            result.left_out[name] = OUTDATED
        elif obstacle := private_files.private_file_in_the_way(root, [run], private.sources[name]):
            result.left_out[name] = obstacle
        else:
            completion = run.completion()
            patches[name] = Patch(
                completion.snapshot, completion.tree, tuple(each.name for each in pending[:-1])
            )
    return Patches(private.current, patches), in_source


def _write(root: Root, selection: Selection) -> tuple[str, ...]:
    """Returns the files that it wrote."""
    current, tree = selection.patches.current, selection.merged_checks.tree(selection.chosen)
    runs, checked = [selection.runs[name] for name in selection.chosen], set(selection.owners())
    tried = [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]
    with root.hold_all(runs):
        if tried != [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]:
            raise Failed("Nothing was written: a run was built again meanwhile. Repeat the command.")
        marks: dict[str, Applied | None] = {}
        for run in runs:
            seen = selection.private.seen_by(run.name, tree) if run.name in checked else None
            marks[run.name] = _mark(root, run, current, tree, seen)
        carry_out(root, Journal(runs[0].checkpoint.goal.source, current.id, tree.id, marks))
    return tree.changed_from(current)
