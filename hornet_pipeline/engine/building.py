"""`build`, `plan` and `resume`."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from hornet_pipeline.checks.open_checker import site_for
from hornet_pipeline.coding.history import hints_and_whether_seen
from hornet_pipeline.delivery import private_files
from hornet_pipeline.engine import graph, revisions
from hornet_pipeline.engine.build_request import BuildRequest, validate_goal
from hornet_pipeline.engine.graph import Passes
from hornet_pipeline.engine.steering import obeying_stop
from hornet_pipeline.engine.up_to_date import can_keep_snapshot, is_unchanged, still_holds
from hornet_pipeline.errors import BadInput, HornetError, NeedsInspection, Paused
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.ancestry import goal_chain, needs_building
from hornet_pipeline.evidence.event_log import EventLog
from hornet_pipeline.evidence.presence import is_applied
from hornet_pipeline.evidence.root import Busy
from hornet_pipeline.evidence.run import Checkpoint, Run, has_failed_force, last_verified
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices, Settings, resolve
from hornet_pipeline.report import views
from hornet_pipeline.source.snapshot import LeftOut


@dataclass
class Built:
    run: Run
    stop: HornetError | None = None


def plan(request: BuildRequest, goal: Goal) -> Built:
    """Builds a goal up to its frozen checks."""
    if goal.each:
        request.report(Note(f"Of the runs that for_each makes, this is the first: {goal.name}."))
    validate_goal(request, goal)
    return build(request, goal, graph.BEFORE_CODING)


def build(request: BuildRequest, goal: Goal, passes: Passes = graph.WHOLE) -> Built:
    """Brings a goal that has passed `validate_goal` up to date, and its parent before it."""
    root = request.root
    parent = _build_parent(request, goal)
    if parent and parent.stop:
        return parent
    run, settings = root.run(goal.name), resolve(goal, request.choices)
    with _holding(request, run) as (request, built):
        shared = request.shared
        source = source_to_build_on(request, run, goal, take_source(request, run, goal))
        if not request.force and (
            is_unchanged(request, run, goal, settings, source)
            or still_holds(root, run, goal, source, settings, request.report, shared)
        ):
            return built
        from hornet_pipeline.engine.runner import open_session, recording_stops, run_steps

        run.assume(next_checkpoint(request, run, goal, settings, source))
        with recording_stops(run), open_session(root, run, settings, request.report, shared) as session:
            run_steps(session, passes, request.last_step)
    return built


def _build_parent(request: BuildRequest, goal: Goal) -> Built | None:
    root = request.root
    ancestors = goal_chain(root, goal)[1:]
    if not ancestors or not needs_building(root, ancestors[0]):
        return None
    request.report(Note(f"Building the parent, {ancestors[0].name}, first."))
    for_parent = replace(
        request, force=(), last_step=None, manifests=(*request.manifests, root.locate(goal.manifest))
    )
    validate_goal(for_parent, ancestors[0])
    return build(for_parent, ancestors[0])


def resume(request: BuildRequest, run: Run) -> Built:
    """Goes on from the saved goal and snapshot, whatever has become of the manifest and the source."""
    from hornet_pipeline.engine.runner import open_session, recording_stops, run_steps

    root = request.root
    with _holding(request, run) as (request, built):
        shared, saved = request.shared, run.checkpoint
        choices = _lifting_cell_limit(request.choices, saved).over(saved.choices)
        settings = resolve(saved.goal, choices)
        site = site_for(root, settings, shared)
        _allow_retries(run, request.retry)
        if saved.was_applied:  # its snapshot is history now
            source = take_source(request, run, saved.goal)
            if still_holds(root, run, saved.goal, source, settings, request.report, shared):
                return built
            run.assume(next_checkpoint(replace(request, choices=choices), run, saved.goal, settings, source))
        with recording_stops(run):
            root.store.validate(run.checkpoint.snapshot)
            if site.name == saved.worker and site.identity != saved.worker_identity and not site.image:
                raise NeedsInspection(
                    f"Worker {site.name} is not the machine that this run began on. "
                    f"If you replaced it, go on with: hornet build {saved.goal.manifest} --worker {site.name}"
                )
            place = replace(
                run.checkpoint, worker=site.name, worker_identity=site.identity, cluster=request.cluster
            )
            run.assume(replace(place, choices=choices, verified=last_verified(run)))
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
            log.stopped(Paused.status if isinstance(stop, BadInput) else stop.status, str(stop))
            if isinstance(stop, BadInput | Busy) or not run.exists:
                raise
            built.stop = stop
        else:
            log.stopped(run.checkpoint.status, run.checkpoint.reason)
        views.refresh(root, run)


def take_source(request: BuildRequest, run: Run, goal: Goal) -> str:
    root = request.root
    runs = [run]
    with suppress(BadInput):  # `resume` needs no manifest
        runs += [root.run(ancestor.name) for ancestor in goal_chain(root, goal)[1:]]
    taken = private_files.source_of(root, goal, runs, coming=request.manifests, memo=request.shared.memo)
    for path in private_files.unseen_edits(root, run, root.tree(taken.tree))[:10]:
        remedy = "To let checks see them, name it under `include`."
        request.report(Note(f"Left out of the snapshot: your edits to {path} (ignored or secret). {remedy}"))
    if not run.exists or run.checkpoint.snapshot != taken.tree:
        for path, why in list(taken.left_out.items())[:10]:
            can_be_included = why in (LeftOut.SECRET, LeftOut.TOO_LARGE)
            remedy = " To let tests use it, name it under `include`." if can_be_included else ""
            request.report(Note(f"Left out of the snapshot: {path} ({why}).{remedy}"))
    return taken.tree


def source_to_build_on(request: BuildRequest, run: Run, goal: Goal, source: str) -> str:
    if not request.force and can_keep_snapshot(request.root, run, goal, source, request.matches):
        return run.checkpoint.snapshot
    return source


def next_checkpoint(
    request: BuildRequest, run: Run, goal: Goal, settings: Settings, source: str
) -> Checkpoint:
    """What is asked for now, with the progress that the run has made so far."""
    site = site_for(request.root, settings, request.shared)
    parent, start = revisions.starting_point(request.root, run, goal, source, request.report)
    revises = revisions.revised_goals(request.root, parent)
    if not run.exists:
        run_id = secrets.token_hex(6)
        return Checkpoint(
            run_id,
            goal,
            request.choices,
            start,
            site.name,
            site.identity,
            parent,
            cluster=request.cluster,
            revises=revises,
        )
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
    return replace(
        old,
        goal=goal,
        choices=request.choices,
        snapshot=start,
        worker=site.name,
        worker_identity=site.identity,
        parent=parent,
        revises=revises,
        cluster=request.cluster,
        forced=forced,
        times_forced=times_forced,
        applied=applied,
        verified=last_verified(run),
    )
