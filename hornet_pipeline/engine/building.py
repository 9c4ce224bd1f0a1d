"""`build` and `resume`, and when a completed run needs none of its steps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.checks.open_checker import open_checker, site_for, worker_started_early
from hornet_pipeline.coding.history import hints_and_whether_seen
from hornet_pipeline.delivery import private_files
from hornet_pipeline.delivery.applied_state import (
    check_on,
    created_files,
    is_in_source,
    may_have_come_edited,
    source_and_checks,
    was_seen_to_hold,
)
from hornet_pipeline.delivery.order import note_completed
from hornet_pipeline.engine import graph, revisions
from hornet_pipeline.engine.base import base_of
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.graph import Passes
from hornet_pipeline.engine.steering import obeying_stop
from hornet_pipeline.errors import BadInput, HornetError, NeedsInspection, status_after
from hornet_pipeline.events import Checked, Note, StepStarted, Stopped, silent
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import goal_chain
from hornet_pipeline.evidence.event_log import EventLog
from hornet_pipeline.evidence.presence import is_applied
from hornet_pipeline.evidence.root import Busy
from hornet_pipeline.evidence.run import (
    Applied,
    Checkpoint,
    Run,
    has_failed_force,
    last_verified,
    settings_fingerprint,
)
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices, Settings, resolve
from hornet_pipeline.report import views
from hornet_pipeline.source.snapshot import LeftOut
from hornet_pipeline.workers.transport import Site


@dataclass
class Built:
    run: Run
    stop: HornetError | None = None


def build_in_turn(request: BuildRequest, goals: Sequence[Goal], passes: Passes = graph.WHOLE) -> Built:
    """The last goal, after those that it builds on. The first that stops ends it."""
    for goal in goals:
        is_last = goal is goals[-1]
        if not is_last:
            request.report(Note(f"First {goal.name}, as {goals[-1].name} builds on it."))
        built = build(request.for_goal(goal), goal, passes if is_last else graph.WHOLE)
        if built.stop:
            break
        if built.run.checkpoint.completion:
            note_completed(request.root, goal.name)
    return built


def build(request: BuildRequest, goal: Goal, passes: Passes = graph.WHOLE) -> Built:
    """Brings a goal up to date. It has passed `validate_goal`, and those that it builds on are completed."""
    root = request.root
    run, settings = root.run(goal.name), resolve(goal, request.choices)
    with _holding(request, run) as (request, built):
        source = source_to_build_on(request, run, goal, take_source(request, run, goal))
        if not request.force and (
            _is_unchanged(request, run, goal, settings, source)
            or _still_holds(request, run, goal, settings, source)
        ):
            return built
        with worker_started_early(root, settings, request.shared):
            from hornet_pipeline.engine.runner import open_session, recording_stops, run_steps

            take_up(request, run, goal, settings, source)
            with (
                recording_stops(run),
                open_session(root, run, settings, request.report, request.shared) as session,
            ):
                run_steps(session, passes, request.last_step)
    return built


def resume(request: BuildRequest, run: Run) -> Built:
    """Goes on from the saved goal and snapshot, whatever has become of the manifest and the source."""
    from hornet_pipeline.engine.runner import open_session, recording_stops, run_steps

    root = request.root
    with _holding(request, run) as (request, built):
        shared, saved = request.shared, run.checkpoint
        request = replace(request, choices=_lifting_cell_limit(request.choices, saved).over(saved.choices))
        settings = resolve(saved.goal, request.choices)
        site = site_for(root, settings, shared)
        _allow_retries(run, request.retry)
        if saved.was_applied or is_applied(root, run):  # its snapshot is history now
            source = take_source(request, run, saved.goal)
            if _still_holds(request, run, saved.goal, settings, source):
                return built
            take_up(request, run, saved.goal, settings, source)
        with recording_stops(run):
            root.store.validate(run.checkpoint.snapshot)
            if site.name == saved.worker and site.identity != saved.worker_identity and not site.image:
                raise NeedsInspection(
                    f"Worker {site.name} is not the machine that this run began on. "
                    f"If you replaced it, go on with: hornet build {saved.goal.manifest} --worker {site.name}"
                )
            run.assume(_continued(request, run, site))
            with open_session(root, run, settings, request.report, shared) as session:
                run_steps(session, graph.WHOLE)
    return built


def _allow_retries(run: Run, names: Sequence[str]) -> None:
    in_doubt = [operation.id for operation in run.operations.unsettled()]
    unknown = [name for name in names if name not in in_doubt]
    if unknown:
        listed = ", ".join(in_doubt) or "none"
        raise BadInput(f"--retry {unknown[0]}: no such operation is in doubt. In doubt: {listed}")
    for name in names:
        run.operations.settle(name, "the user asked for it to be run again", again=True)


def _lifting_cell_limit(choices: Choices, saved: Checkpoint) -> Choices:
    """`resume --max-turns N` means "go on", also when it was the cell's limit that stopped the run."""
    limits = dict(choices.limits)
    for of_goal, of_cell in (("max_turns", "cell_turns"), ("max_tools", "cell_tools")):
        if of_goal in limits and of_cell in saved.exhausted:
            limits.setdefault(of_cell, limits[of_goal])
    return replace(choices, limits=limits)


@contextmanager
def _holding(request: BuildRequest, run: Run) -> Iterator[tuple[BuildRequest, Built]]:
    """Holds the run, and logs its events. A stop that is the run's own state is kept; bad input is raised."""
    root, built = request.root, Built(run)
    log = EventLog(root, run, request.report, request.shared.deadline)
    with root.hold(run):
        shared = replace(request.shared, cancellation=obeying_stop(root, run, request.shared.cancellation))
        try:
            yield replace(request, report=log, shared=shared), built
        except HornetError as stop:
            log(Stopped(status_after(stop), str(stop)))
            if isinstance(stop, BadInput | Busy) or not run.exists:
                raise
            built.stop = stop
        else:
            log(Stopped(run.checkpoint.status, run.checkpoint.reason))
        views.refresh(root, run)


def take_source(request: BuildRequest, run: Run, goal: Goal) -> str:
    root = request.root
    runs = [run]
    with suppress(BadInput):  # `resume` needs no manifest
        runs += [root.run(ancestor.name) for ancestor in goal_chain(root, goal)[1:]]
    runs += map(root.run, goal.needed_runs)
    taken = private_files.source_of(root, goal, runs, coming=request.manifests, memo=request.shared.memo)
    for path in private_files.unseen_edits(root, run, root.tree(taken.tree))[:10]:
        remedy = "To let checks see them, name it under `include`."
        request.report(Note(f"Left out of the snapshot: your edits to {path} (ignored or secret). {remedy}"))
    if not run.exists or run.checkpoint.users_source != taken.tree:
        for path, why in list(taken.left_out.items())[:10]:
            can_be_included = why in (LeftOut.SECRET, LeftOut.TOO_LARGE)
            remedy = " To let tests use it, name it under `include`." if can_be_included else ""
            request.report(Note(f"Left out of the snapshot: {path} ({why}).{remedy}"))
    return taken.tree


def source_to_build_on(request: BuildRequest, run: Run, goal: Goal, source: str) -> str:
    if not request.force and _can_keep_snapshot(request, run, goal, source):
        return run.checkpoint.users_source
    return source


def take_up(request: BuildRequest, run: Run, goal: Goal, settings: Settings, source: str) -> None:
    """The run assumes what is asked for now, with the progress that it has made so far."""
    site = site_for(request.root, settings, request.shared)
    base = base_of(request, run, goal, source)
    if not run.exists:
        run.begin(goal, request.choices, base.tree, site.name, site.identity)
    old = run.checkpoint
    forced = dict(old.forced)
    # A new hint says that the user has not given the --force up.
    if old.verified and has_failed_force(old) and all(seen for _, seen in hints_and_whether_seen(run)):
        forced = dict(old.verified.forced)
    times_forced = dict(old.times_forced)
    for name in set(request.force):
        forced[name] = times_forced[name] = times_forced.get(name, 0) + 1
    applied = old.applied and replace(old.applied, holds=None)
    if applied and old.was_applied and not is_applied(request.root, run):
        applied = replace(applied, wordings=())  # or a cell with no check would pass for done
    run.assume(
        replace(
            _continued(request, run, site),
            goal=goal,
            snapshot=base.tree,
            parent=base.parent,
            needs=base.needs,
            without_needs=base.without_needs,
            revises=revisions.revised_goals(request.root, base.parent),
            forced=forced,
            times_forced=times_forced,
            applied=applied,
        )
    )


def _continued(request: BuildRequest, run: Run, site: Site) -> Checkpoint:
    """The run's checkpoint, for going on where and how this request says."""
    return replace(
        run.checkpoint,
        choices=request.choices,
        worker=site.name,
        worker_identity=site.identity,
        cluster=request.cluster,
        verified=last_verified(run),
    )


def _is_unchanged(request: BuildRequest, run: Run, goal: Goal, settings: Settings, source: str) -> bool:
    """Whether all is as it was when the run completed, so that its steps need not even be loaded.

    A step's inputs come from the goal, the source, the settings, the worker and the run's records alone.
    """
    if not run.exists or goal.parent:
        return False
    saved = run.checkpoint
    if not saved.completion or saved.applied or run.questions.posted_answers():
        return False
    site = site_for(request.root, settings, request.shared)
    then = saved.goal, saved.users_source, saved.choices, saved.completed_with
    now = goal, source, request.choices, settings_fingerprint(settings)
    if then != now or (saved.worker_identity, saved.cluster) != (site.identity, request.cluster):
        return False
    if saved.needs or request.found_needs:
        base = base_of(replace(request, report=silent), run, goal, source)
        if (base.tree, base.needs) != (saved.snapshot, saved.needs):
            return False
    try:
        run.completion()
    except NeedsInspection:  # the steps say which of them is concerned
        return False
    return True


def _can_keep_snapshot(request: BuildRequest, run: Run, goal: Goal, source: str) -> bool:
    """Whether the source differs only by new matches of a `for_each`, which build only themselves.

    The run's change meets the new files when `apply` checks it.
    """
    if not goal.each or not run.exists or (saved := run.checkpoint).users_source == source:
        return False
    if not saved.completion or saved.was_applied or saved.goal.requirements != goal.requirements:
        return False
    own = run.changed_files
    for change in request.root.store.changes(saved.users_source, source):
        path = PurePosixPath(change.path)
        if change.before or change.path in own or request.matches.isdisjoint(map(str, (path, *path.parents))):
            return False
    # It may have failed among other changes since.
    later = {*run.records.names(layout.APPLY_VERDICTS.pattern)} - {*run.completion().links}
    return all(run.records.read(name, Verdict).passed for name in later)


def _still_holds(request: BuildRequest, run: Run, goal: Goal, settings: Settings, source: str) -> bool:
    """Whether the run's change is in the source and its checks pass there. If so, that is recorded."""
    root, report = request.root, request.report
    if not is_in_source(root, run, goal, source) and not may_have_come_edited(root, run, goal, source):
        return False
    saved, completion = run.checkpoint, run.completion()
    if not was_seen_to_hold(run, goal, source):
        report(StepStarted("checks, on the source as it is now"))
        run.assume(replace(saved, goal=goal))
        try:
            with open_checker(root, run, settings, report, request.shared) as checker:
                checker.start_from(root.tree(source))
                findings = check_on(root, checker, source)
        finally:
            run.assume(saved)
        for finding in findings:
            report(Checked(finding.label, finding.passed, finding.detail))
        if not all(finding.passed for finding in findings):
            return False
    holds = source_and_checks(goal, source)
    if saved.applied and saved.was_applied:
        applied = replace(saved.applied, holds=holds)
    else:  # the user applied the patch by hand, or merged its commit
        before, result = root.tree(source), root.tree(completion.tree)
        # Only files that hold nothing but this change can be put back by an undo.
        if not run.committed and all(before.entry(path) == result.entry(path) for path in run.changed_files):
            snapshot = root.tree(completion.snapshot)
            before = before.with_contents({path: snapshot.content(path) for path in run.changed_files})
        applied = Applied(before.id, source, completion.wordings, holds, created_files(root, run))
    run.save(goal=goal, status="completed", reason=None, applied=applied)
    return True
