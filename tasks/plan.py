"""Settle which files may change, and in which cells."""

from collections.abc import Iterator

from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.steps import Step
from hornet_pipeline.evidence.layout import PLAN
from hornet_pipeline.phases import Phase
from hornet_pipeline.planning.planner import make_plan
from hornet_pipeline.source.scope import is_glob


def steps(session: Session) -> Iterator[Step]:
    goal = session.goal

    def inputs() -> dict[str, object]:
        # Not the source, nor the checks: a plan was paid for, and outlives edits to both.
        return {"the goal": goal.wording[0], "the files": (goal.files, [cell.files for cell in goal.cells])}

    def plan() -> None:
        made = make_plan(session)
        session.records.replace(PLAN, made)
        new = [
            path
            for path in made.files
            if session.snapshot.can_hold(path) and not session.snapshot.entry(path)
        ]
        listed = (f"{path} (new)" if path in new and not is_glob(path) else path for path in made.files)
        session.note(f"May change, from {made.origin}: {', '.join(listed)}")
        for cell in made.cells if len(made.cells) > 1 else ():
            session.note(f"Cell {cell.id}: {cell.task}")

    yield Step(Phase.PLAN, (Phase.BASELINE,), inputs, (PLAN,), plan)
