"""`build`, `plan` and `resume`."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hornet_pipeline.engine import graph, landed, revisions, views
from hornet_pipeline.engine.driving import Passes, drive, recording_stops
from hornet_pipeline.engine.new_matches import outlasts
from hornet_pipeline.engine.opening import open_session, outside_paths, site_for, take_snapshot
from hornet_pipeline.engine.root import Busy, Root
from hornet_pipeline.engine.sharing import ALONE, Shared
from hornet_pipeline.errors import BadInput, HornetError, NeedsInspection
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.run import Checkpoint, Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import load
from hornet_pipeline.manifest.settings import Choices, Settings, resolve
from hornet_pipeline.workers import toolchain

LEAST_PROMPT = 400
"""Characters that any coding request needs besides the goal and the task."""


@dataclass(frozen=True)
class Built:
    run: Run
    stop: HornetError | None = None


@dataclass(frozen=True)
class Order:
    """What was asked on the command line."""

    root: Root
    choices: Choices
    report: Reporter
    force: Sequence[str] = ()
    manifests: Sequence[Path] = ()
    """Those that are about to have runs, and so are no part of a snapshot."""
    matches: frozenset[str] = frozenset()
    """The values of `for_each` that are being built."""
    shared: Shared = ALONE

    @property
    def cluster(self) -> str | None:
        return self.shared.seat.cluster.address if self.shared.seat else None


def admit(order: Order, goal: Goal, elsewhere: bool = False) -> Settings:
    """All that can be found wrong with a goal before anything is written. `elsewhere`: on a cluster."""
    root, settings = order.root, resolve(goal, order.choices)
    outside_paths(root, goal, settings)
    if not elsewhere and site_for(root, settings, order.shared).local and goal.python:
        toolchain.local(root.locate(goal.source), goal.python, goal.setup, (), ())
    run, manifest = root.run(goal.name), root.locate(goal.manifest)
    if run.exists and (owner := root.locate(run.checkpoint.goal.manifest)) != manifest and owner.exists():
        raise BadInput(
            f"{manifest.name}: the run {goal.name} belongs to {owner}. Give this goal another `name`."
        )
    needed = LEAST_PROMPT + len(goal.text) + max((len(cell.task) for cell in goal.cells), default=0)
    if needed > settings.limits.context_chars:
        raise BadInput(
            f"{manifest.name}: the goal cannot fit in a request: context_chars is {settings.limits.context_chars}, "
            f"and it needs over {needed}. Raise --context-chars, or shorten the goal."
        )
    cells = goal.cells or (views.cells_of(run) if run.exists and order.force else ())
    for name in set(order.force) - {cell.id for cell in cells}:
        raise BadInput(
            f"--force {name}: there is no such cell. The cells: {', '.join(c.id for c in cells) or 'none yet'}"
        )
    return settings


def admit_all(order: Order, goals: Sequence[Goal], elsewhere: bool) -> None:
    names: dict[str, Goal] = {}
    for goal in goals:
        with suppress(NeedsInspection):  # a damaged run stops only its own goal
            admit(order, goal, elsewhere)
        if (other := names.setdefault(goal.name.lower(), goal)) is not goal:
            both = f"{other.manifest} and {goal.manifest} are both"
            if other.manifest == goal.manifest:
                both = f"{goal.manifest}: two values of for_each give runs that are"
            raise BadInput(f"{both} named {goal.name}. Give one another `name`.")


def build(order: Order, manifest: Path, passes: Passes = graph.WHOLE) -> Built:
    goal = load(manifest, order.root.path)
    if goal.each:
        order.report(Note(f"Of the runs that for_each makes, this is the first: {goal.name}."))
    return build_goal(order, goal, passes)


def build_goal(order: Order, goal: Goal, passes: Passes = graph.WHOLE) -> Built:
    root = order.root
    ancestors = revisions.chain(root, goal)[1:]
    settings = admit(order, goal)
    if ancestors and revisions.needs_building(root, ancestors[0]):
        order.report(Note(f"Building the parent, {ancestors[0].name}, first."))
        for_parent = replace(order, force=(), manifests=(*order.manifests, root.locate(goal.manifest)))
        if (parent := build_goal(for_parent, ancestors[0])).stop:
            return parent
    run = root.run(goal.name)
    with _outcome(root, run) as stops:
        source = take_source(order, run, goal)
        if not order.force and outlasts(root, run, goal, source, order.matches):
            source = run.checkpoint.snapshot
        if order.force or not landed.still_holds(
            root, run, goal, source, settings, order.report, order.shared
        ):
            run.assume(intent(order, run, goal, settings, source))
            with (
                recording_stops(run),
                open_session(root, run, settings, order.report, order.shared) as session,
            ):
                drive(session, passes)
    return Built(run, *stops)


def resume(order: Order, run: Run, retry: Sequence[str] = ()) -> Built:
    root = order.root
    with _outcome(root, run) as stops:
        saved = run.checkpoint
        choices = _lifting_cell_limit(order.choices, saved).over(saved.choices)
        settings = resolve(saved.goal, choices)
        site = site_for(root, settings, order.shared)
        uncertain = [operation.id for operation in run.operations.unsettled()]
        for name in set(retry) - set(uncertain):
            raise BadInput(
                f"--retry {name}: no such operation is in doubt. In doubt: {', '.join(uncertain) or 'none'}"
            )
        for name in retry:
            run.operations.settle(name, "the user asked for it to be run again", again=True)
        if saved.is_applied:  # its snapshot is history now
            source = take_source(order, run, saved.goal)
            if landed.still_holds(root, run, saved.goal, source, settings, order.report, order.shared):
                return Built(run)
            run.assume(intent(replace(order, choices=choices), run, saved.goal, settings, source))
        with recording_stops(run):
            root.store.validate(run.checkpoint.snapshot)
            if site.name == saved.worker and site.identity != saved.worker_identity:
                raise NeedsInspection(
                    f"Worker {site.name} is not the machine that this run began on. "
                    f"If you replaced it, go on with: hornet build {saved.goal.manifest} --worker {site.name}"
                )
            place = replace(
                run.checkpoint, worker=site.name, worker_identity=site.identity, cluster=order.cluster
            )
            run.assume(replace(place, choices=choices))
            with open_session(root, run, settings, order.report, order.shared) as session:
                drive(session, graph.WHOLE)
    return Built(run, *stops)


def _lifting_cell_limit(choices: Choices, saved: Checkpoint) -> Choices:
    """`resume --max-turns N` means "go on", also when it was the cell's limit that stopped the run."""
    limits = dict(choices.limits)
    for unit in ("turns", "tools"):
        if f"max_{unit}" in limits and f"--cell-{unit}" in (saved.reason or ""):
            limits.setdefault(f"cell_{unit}", limits[f"max_{unit}"])
    return replace(choices, limits=limits)


@contextmanager
def _outcome(root: Root, run: Run) -> Iterator[list[HornetError]]:
    """Holds the run. A stop that is the run's own state is collected; bad input is raised."""
    stops: list[HornetError] = []
    with root.hold(run):
        try:
            yield stops
        except HornetError as stop:
            if isinstance(stop, BadInput | Busy) or not run.exists:
                raise
            stops.append(stop)
        views.refresh(root, run)


def take_source(order: Order, run: Run, goal: Goal) -> str:
    taken = take_snapshot(order.root, goal, landed.changed_files(run), order.manifests, order.shared)
    if not run.exists or run.checkpoint.snapshot != taken.tree:
        for path, why in list(taken.left_out.items())[:10]:
            remedy = " To let tests use it, name it under `include`." if "secret" in why else ""
            order.report(Note(f"Left out of the snapshot: {path} ({why}).{remedy}"))
    return taken.tree


def intent(order: Order, run: Run, goal: Goal, settings: Settings, source: str) -> Checkpoint:
    site = site_for(order.root, settings, order.shared)
    parent, start = revisions.starting_point(order.root, run, goal, source, order.report)
    new = Checkpoint(
        secrets.token_hex(6),
        goal,
        order.choices,
        start,
        site.name,
        site.identity,
        parent,
        cluster=order.cluster,
    )
    if not run.exists:
        return new
    old = run.checkpoint
    forced = old.forced | {name: old.forced.get(name, 0) + 1 for name in order.force}
    kept = {
        name: getattr(old, name)
        for name in ("id", "phase", "status", "reason", "waiting_on", "counters", "completion")
    }
    return replace(new, **kept, forced=forced, applied=old.applied and replace(old.applied, holds=None))
