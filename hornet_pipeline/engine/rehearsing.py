"""`build --dry-run`: the steps that would run, and why. Nothing in the root is written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hornet_pipeline.cluster.proxies import CLUSTER
from hornet_pipeline.engine import landed, revisions
from hornet_pipeline.engine.building import Order, admit, intent, take_source
from hornet_pipeline.engine.driving import forecast
from hornet_pipeline.engine.new_matches import outlasts
from hornet_pipeline.engine.opening import open_session
from hornet_pipeline.engine.sharing import Shared
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.memo import Memo


def dry_run(order: Order, goals: Sequence[Goal], elsewhere: bool) -> Iterator[tuple[Goal, dict[str, str]]]:
    """`elsewhere`: the build would be on a cluster."""
    real = order.root
    with real.rehearsal() as root:
        order = replace(order, root=root, shared=Shared(Memo()))
        runs = ((goal, root.run(goal.name)) for goal in goals)
        sources = {goal.name: take_source(order, run, goal) for goal, run in runs if run.exists}
        if sources:
            root.borrow_store(real)
        for goal in goals:
            yield goal, _steps(order, goal, sources.get(goal.name), elsewhere)


def _steps(order: Order, goal: Goal, source: str | None, elsewhere: bool) -> dict[str, str]:
    root = order.root
    settings, run, parents = (
        admit(order, goal, elsewhere),
        root.run(goal.name),
        revisions.chain(root, goal)[1:2],
    )
    steps = {f"parent:{p.name}": "it is not completed" for p in parents if revisions.needs_building(root, p)}
    if steps or source is None:
        cells = [f"cell:{cell.id}" for cell in goal.cells] or ["cells"]
        names = ("snapshot", "baseline", "plan", "checks", *cells, "accept", "export")
        return steps | dict.fromkeys(names, "it follows the parent" if steps else "it has not run yet")
    root.require_free(run)
    if not order.force and outlasts(root, run, goal, source, order.matches):
        source = run.checkpoint.snapshot
    if not order.force and landed.is_landed(root, run, goal, source):
        if landed.was_seen_to_hold(run, goal, source):
            return {}
        return {"checks": "the goal is applied, and the source or a check changed since"}
    wanted = intent(order, run, goal, settings, source)
    run.assume(replace(wanted, worker_identity=CLUSTER) if elsewhere else wanted)
    with open_session(root, run, settings, order.report) as session:
        return forecast(session) | {f"cell:{name}": "--force asks for it" for name in order.force}
