"""`build`, `plan` and `resume`."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from hornet_pipeline.engine import graph, landed, revisions, views
from hornet_pipeline.engine.driving import Passes, drive, forecast, recording_stops
from hornet_pipeline.engine.opening import open_session, outside_paths, site_for, take_snapshot
from hornet_pipeline.engine.root import Busy, Root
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


def admit(order: Order, goal: Goal) -> Settings:
    """All that can be found wrong with a goal before anything is written."""
    root, settings = order.root, resolve(goal, order.choices)
    outside_paths(root, goal, settings)
    if site_for(root, settings).local and goal.python:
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


def admit_all(order: Order, goals: Sequence[Goal]) -> None:
    names: dict[str, Goal] = {}
    for goal in goals:
        admit(order, goal)
        if (other := names.setdefault(goal.name.lower(), goal)) is not goal:
            raise BadInput(
                f"{other.manifest} and {goal.manifest} are both named {goal.name}. Give one another `name`."
            )


def build(order: Order, manifest: Path, passes: Passes = graph.WHOLE) -> Built:
    root = order.root
    goal, *ancestors = revisions.chain(root, load(manifest, root.path))
    settings = admit(order, goal)
    if ancestors and revisions.needs_building(root, ancestors[0]):
        order.report(Note(f"Building the parent, {ancestors[0].name}, first."))
        for_parent = replace(order, force=(), manifests=(*order.manifests, manifest))
        if (parent := build(for_parent, root.locate(ancestors[0].manifest))).stop:
            return parent
    run = root.run(goal.name)
    with _outcome(root, run) as stops:
        source = _take_source(order, run, goal)
        if order.force or not landed.still_holds(root, run, goal, source, settings, order.report):
            run.assume(_intent(order, run, goal, settings, source))
            with recording_stops(run), open_session(root, run, settings, order.report) as session:
                drive(session, passes)
    return Built(run, *stops)


def dry_run(order: Order, manifest: Path) -> tuple[Run, dict[str, str]]:
    root = order.root
    goal, *ancestors = revisions.chain(root, load(manifest, root.path))
    settings, run = admit(order, goal), root.run(goal.name)
    steps = {
        f"parent:{p.name}": "it is not completed" for p in ancestors[:1] if revisions.needs_building(root, p)
    }
    if steps or not run.exists:
        cells = [f"cell:{cell.id}" for cell in goal.cells] or ["cells"]
        names = ("snapshot", "baseline", "plan", "checks", *cells, "accept", "export")
        return run, steps | dict.fromkeys(names, "it follows the parent" if steps else "it has not run yet")
    root.require_free(run)
    with root.rehearsal() as root:
        real, order = order.root, replace(order, root=root)
        source = _take_source(order, run, goal)
        root.borrow_store(real)
        if not order.force and landed.is_landed(root, run, goal, source):
            is_known = landed.was_seen_to_hold(run, goal, source)
            return run, {} if is_known else {
                "checks": "the goal is applied, and the source or a check changed since"
            }
        run.assume(_intent(order, run, goal, settings, source))
        with open_session(root, run, settings, order.report) as session:
            return run, forecast(session) | {f"cell:{name}": "--force asks for it" for name in order.force}


def resume(order: Order, run: Run, retry: Sequence[str] = ()) -> Built:
    root = order.root
    with _outcome(root, run) as stops:
        saved = run.checkpoint
        choices = _lifting_cell_limit(order.choices, saved).over(saved.choices)
        settings = resolve(saved.goal, choices)
        site = site_for(root, settings)
        uncertain = [operation.id for operation in run.operations.unsettled()]
        for name in set(retry) - set(uncertain):
            raise BadInput(
                f"--retry {name}: no such operation is in doubt. In doubt: {', '.join(uncertain) or 'none'}"
            )
        for name in retry:
            run.operations.settle(name, "the user asked for it to be run again", again=True)
        if saved.is_applied:  # its snapshot is history now
            source = _take_source(order, run, saved.goal)
            if landed.still_holds(root, run, saved.goal, source, settings, order.report):
                return Built(run)
            run.assume(_intent(replace(order, choices=choices), run, saved.goal, settings, source))
        with recording_stops(run):
            root.store.validate(run.checkpoint.snapshot)
            if site.name == saved.worker and site.identity != saved.worker_identity:
                raise NeedsInspection(
                    f"Worker {site.name} is not the machine that this run began on. "
                    f"If you replaced it, go on with: hornet build {saved.goal.manifest} --worker {site.name}"
                )
            run.assume(
                replace(run.checkpoint, choices=choices, worker=site.name, worker_identity=site.identity)
            )
            with open_session(root, run, settings, order.report) as session:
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


def _take_source(order: Order, run: Run, goal: Goal) -> str:
    taken = take_snapshot(order.root, goal, landed.changed_files(run), order.manifests)
    if not run.exists or run.checkpoint.snapshot != taken.tree:
        for path, why in list(taken.left_out.items())[:10]:
            remedy = " To let tests use it, name it under `include`." if "secret" in why else ""
            order.report(Note(f"Left out of the snapshot: {path} ({why}).{remedy}"))
    return taken.tree


def _intent(order: Order, run: Run, goal: Goal, settings: Settings, source: str) -> Checkpoint:
    site = site_for(order.root, settings)
    parent, start = revisions.starting_point(order.root, run, goal, source, order.report)
    new = Checkpoint(secrets.token_hex(6), goal, order.choices, start, site.name, site.identity, parent)
    if not run.exists:
        return new
    old = run.checkpoint
    forced = old.forced | {name: old.forced.get(name, 0) + 1 for name in order.force}
    kept = {
        name: getattr(old, name)
        for name in ("id", "phase", "status", "reason", "waiting_on", "counters", "completion")
    }
    return replace(new, **kept, forced=forced, applied=old.applied and replace(old.applied, holds=None))
