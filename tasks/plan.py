"""Settle which files may change, and in which cells."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.missing import describe
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.steps import Step
from hornet_pipeline.evidence.layout import PLAN
from hornet_pipeline.phases import Phase
from hornet_pipeline.planning.planner import make_plan
from hornet_pipeline.planning.revising import plan_inputs
from hornet_pipeline.source.scope import is_glob


def steps(session: Session) -> Iterator[Step]:
    goal = session.goal

    def inputs() -> dict[str, object]:
        # Not the source, nor the checks: a plan was paid for, and outlives edits to both.
        own = {"the goal": goal.wording[0], "the files": (goal.files, [cell.files for cell in goal.cells])}
        return own | plan_inputs(session)

    def plan() -> None:
        made = make_plan(session)
        session.records.replace(PLAN, made)
        session.note(f"May change, from {made.origin}: {', '.join(map(listed, made.files))}")
        if made.reads:
            session.note(f"To be read: {', '.join(made.reads)}")
        if extras := [describe(each) for each in made.deliverables if each.path not in made.files]:
            session.note(f"Also asked for: {', '.join(extras)}")
        if len(made.cells) > 1:
            for cell in made.cells:
                session.note(f"Cell {cell.id}: {cell.task}")

    def listed(path: str) -> str:
        is_new = session.snapshot.can_hold(path) and not session.snapshot.entry(path) and not is_glob(path)
        return f"{path} (new)" if is_new else path

    yield Step(Phase.PLAN, (Phase.BASELINE,), inputs, (PLAN,), plan)
