"""`apply`, `apply --all` and `apply --undo`: the only code that leads to a change in the user's source."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from hornet_pipeline.checks.environment.environments import package_changes
from hornet_pipeline.checks.open_checker import open_checker, saved_settings
from hornet_pipeline.concerns import sum_up
from hornet_pipeline.delivery import applied_state, private_files
from hornet_pipeline.delivery.journal import Journal, access_of_deleted, carry_out
from hornet_pipeline.delivery.last_copies import deleted_so_far
from hornet_pipeline.delivery.merged_checks import DeliveryRequest, MergedChecks, tests_on
from hornet_pipeline.delivery.merging import Patch, Patches
from hornet_pipeline.delivery.order import places_of
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.delivery.selection import OUTDATED, Omissions, Selection, completed_by_source
from hornet_pipeline.durable import Access
from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.errors import Failed, NeedsInspection
from hornet_pipeline.events import Note, StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import (
    BaseChanged,
    applied_dependents,
    concerns_with,
    is_outdated,
    lineage,
    manifests_of,
    unapplied,
)
from hornet_pipeline.evidence.presence import is_applied, presence_of
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Applied, Run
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
        locks.enter_context(request.turn())
        locks.enter_context(root.hold(run))
        _require_completed(root, run)
        current = private_files.source_to_apply_to(root, lineage(run))
        try:
            pending = unapplied(root, run)
        except BaseChanged as change:
            raise Failed(f"Nothing was written: {change}") from None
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
        with _holding_unchanged(root, [each for each in pending if each is not run]):
            for each in pending:
                marks[each.name] = _mark(root, each, current, tree, tree if each is run else None)
            carry_out(root, Journal(run.checkpoint.goal.source, current.id, tree.id, dict(marks)))
        _say_what_to_install(request, current, tree)
        return Written(tuple(marks), tree.changed_from(current), is_merged)


@contextmanager
def _holding_unchanged(root: Root, runs: list[Run]) -> Iterator[None]:
    tried = [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]
    with root.hold_all(runs):
        if tried != [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]:
            raise Failed("Nothing was written: a run was built again meanwhile. Repeat the command.")
        yield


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
                f"To redo it on the source as it is now: hornet build {manifests_of(root, pending)}"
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
    deleted = access_of_deleted(root.locate(goal.source), before, after, run.changed_files)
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
    manifest = manifests_of(root, [run])
    others = " or one that it builds on" if run.checkpoint.prerequisites else ""
    return Failed(
        f"Nothing was written: {manifest}{others} changed since it was built. First: hornet build {manifest}"
    )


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
            f"To redo it on the source as it is now: hornet build {manifests_of(request.root, runs)}"
        )


def undo_run(request: DeliveryRequest, run: Run) -> Written:
    """Runs that were applied together are undone together."""
    root = request.root
    with ExitStack() as locks:
        locks.enter_context(request.turn())
        run.assume(None)
        applied = run.checkpoint.applied
        if (
            is_applied(root, run)
            and run.changed_files
            and (applied is None or applied.before == applied.after)
        ):
            raise Failed(
                f"Hornet did not write {run.name} into your files, so it cannot undo it. Use git revert."
            )
        if applied is None:
            raise Failed(f"{run.name} is not applied, so there is nothing to undo.")
        together = applied_together(root, applied)
        locks.enter_context(root.hold_all(together))
        names = [other.name for other in together]
        for other in together:
            if later := [each.name for each in applied_dependents(root, other) if each.name not in names]:
                raise Failed(
                    f"Nothing was written: {later[-1]} builds on {other.name}. "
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


@dataclass
class ApplyAllResult(Omissions):
    applied: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    edited_since: list[str] = field(default_factory=list)
    """Applied earlier, and their lines edited since."""


def apply_completed(request: DeliveryRequest) -> ApplyAllResult:
    """Every completed change that goes with the others, written in one step for each source folder."""
    root, result = request.root, ApplyAllResult()
    root.find_all(None)  # so that no lock is made where there is no run
    with request.turn():
        for runs in completed_by_source(root, result, request.report):
            private = PrivateFiles(root, runs)
            patches, in_source = _patches(root, runs, private, result)
            checks = MergedChecks(request, runs, patches, private)
            selection = Selection(checks, in_source, result)
            selection.choose()
            if selection.chosen:
                result.files += _write(root, selection)
                result.applied += sorted(selection.chosen)
                _say_what_to_install(request, patches.current, checks.tree(selection.chosen))
                result.concerns += selection.concerns()
    return result


def _patches(
    root: Root, runs: dict[str, Run], private: PrivateFiles, result: ApplyAllResult
) -> tuple[Patches, list[str]]:
    """Those that can be written, and the runs that the source has already."""
    patches, in_source, places = {}, [], places_of(root, runs)
    for name, run in runs.items():
        try:
            pending = unapplied(root, run)
        except (BaseChanged, NeedsInspection) as error:
            result.left_out[name] = str(error)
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
            completion, paths = run.completion(), tuple(run.changed_files)
            ancestors = tuple(each.name for each in pending[:-1])
            patches[name] = Patch(completion.snapshot, completion.tree, paths, ancestors, places[name])
    return Patches(private.current, patches), in_source


def _write(root: Root, selection: Selection) -> tuple[str, ...]:
    """Returns the files that it wrote."""
    current, tree = selection.patches.current, selection.merged_checks.tree(selection.chosen)
    runs, checked = [selection.runs[name] for name in selection.chosen], set(selection.owners())
    with _holding_unchanged(root, runs):
        marks: dict[str, Applied | None] = {}
        for run in runs:
            seen = selection.private.seen_by(run.name, tree) if run.name in checked else None
            marks[run.name] = _mark(root, run, current, tree, seen)
        carry_out(root, Journal(runs[0].checkpoint.goal.source, current.id, tree.id, marks))
    return tree.changed_from(current)
