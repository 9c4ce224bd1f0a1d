"""`build --dry-run`: the steps that would run, and why. No run and no stored tree is written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.cluster.proxies import CLUSTER
from hornet_pipeline.coding.session import Session
from hornet_pipeline.delivery.applied_state import is_in_source, was_seen_to_hold
from hornet_pipeline.engine import graph
from hornet_pipeline.engine.base import found_needs
from hornet_pipeline.engine.build_request import BuildRequest, validate_goal
from hornet_pipeline.engine.building import source_to_build_on, take_source, take_up
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.engine.runner import open_session
from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.evidence import layout, receipts
from hornet_pipeline.evidence.ancestry import goal_chain, needs_building
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import resolve
from hornet_pipeline.phases import Phase, cell_step, step_names
from hornet_pipeline.sharing import Memo, Shared
from hornet_pipeline.source.store import Store

Forecast = dict[str, str]
"""Each step that would run, with the reason."""


def forecast_all(
    request: BuildRequest, goals: Sequence[Goal], on_cluster: bool
) -> Iterator[tuple[Goal, Forecast]]:
    root, real_store = Root(request.root.path), request.root.store
    request = replace(request, root=root, shared=Shared(Memo()))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root.store = Store(Path(folder, "store"))
        sources = {}
        for goal in goals:
            run = root.run(goal.name)
            if run.exists:
                sources[goal.name] = take_source(request, run, goal)
        if sources:
            root.store.borrow(real_store)
        stale: set[str] = set()
        for goal in goals:
            validate_goal(request, goal, on_cluster)
            forecast = _forecast(request.for_goal(goal), goal, sources.get(goal.name), stale, on_cluster)
            if Phase.EXPORT in forecast:
                stale.add(goal.name)
            yield goal, forecast


def needs_of(request: BuildRequest, goal: Goal) -> list[str]:
    """Stated, or found by an earlier batch."""
    found = [
        name for name in found_needs(request, request.root.run(goal.name)) if request.root.run(name).exists
    ]
    return list(dict.fromkeys([*goal.needed_runs, *found]))


def _forecast(
    request: BuildRequest, goal: Goal, source: str | None, stale: set[str], on_cluster: bool
) -> Forecast:
    """`source` is None for a goal that has no run. `stale` are the goals before it whose results may change."""
    root = request.root
    all_steps = step_names(cell.id for cell in goal.cells)
    ancestors = goal_chain(root, goal)[1:]
    if ancestors and needs_building(root, ancestors[0]):
        parent = {f"parent:{ancestors[0].name}": "it is not completed"}
        return parent | dict.fromkeys(all_steps, "it follows the parent")
    if waited_for := [name for name in needs_of(request, goal) if name in stale]:
        needs = {f"need:{name}": "it is not up to date" for name in waited_for}
        return needs | dict.fromkeys(all_steps, "it follows its needs" if source else "it has not run yet")
    if source is None:
        return dict.fromkeys(all_steps, "it has not run yet")

    run, settings = root.run(goal.name), resolve(goal, request.choices)
    root.require_free(run)
    source = source_to_build_on(request, run, goal, source)
    if not request.force and is_in_source(root, run, goal, source):
        if was_seen_to_hold(run, goal, source):
            return {}
        return {Phase.CHECKS: "the goal is applied, and the source or a check changed since"}
    take_up(request, run, goal, settings, source)
    if on_cluster:
        run.assume(replace(run.checkpoint, worker_identity=CLUSTER))
    with open_session(root, run, settings, request.report) as session:
        found = _stale_steps(session)
    for name in request.force:
        found[cell_step(name)] = "--force asks for it"
    return found


def _stale_steps(session: Session) -> Forecast:
    """A step that only follows another may turn out to be up to date."""
    found: Forecast = {}
    for phases in graph.WHOLE:
        if Phase.PLAN in found:  # the cells are not known yet
            names = step_names(cell.id for cell in session.goal.cells)
            return found | dict.fromkeys(names[names.index(Phase.PLAN) + 1 :], f"it follows {Phase.PLAN}")
        for step in graph.steps_of(session, phases):
            why = _why_stale(session, step, after_stale_step=bool(found))
            if why:
                found[step.name] = why
            elif _uses_any(step, list(found)):
                found[step.name] = f"it follows {list(found)[-1]}"
    return found


def _why_stale(session: Session, step: Step, after_stale_step: bool) -> str | None:
    if not session.records.exists(layout.receipt(step.name)):
        return receipts.UNFINISHED
    try:
        return graph.why_stale(session, step)
    except NeedsInspection:
        if after_stale_step:  # its inputs are records of the steps before, which may not be there yet
            return receipts.UNFINISHED
        raise


def _uses_any(step: Step, stale: list[str]) -> bool:
    """The plan outlives edits to everything before it, and only the export reads the snapshot's record."""
    if step.name == Phase.PLAN:
        return False
    if step.name == Phase.EXPORT:
        return bool(stale)
    return any(name != Phase.SNAPSHOT for name in stale)
