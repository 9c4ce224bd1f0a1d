"""Settle which files may change, and in which cells."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.missing import describe
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.evidence.layout import BASELINE, PLAN
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.phases import Phase
from hornet_pipeline.planning.planner import is_tried_before_planning, make_plan, plan_inputs, plan_unless_met
from hornet_pipeline.source.scope import is_glob


def steps(session: Session) -> Iterator[Step]:
    goal = session.goal

    def subject() -> dict[str, object]:
        # Keep the plan when the source or the checks change: it cost a request.
        own: dict[str, object] = {
            "the goal": goal.wording[0],
            "the files": (goal.files, [cell.files for cell in goal.cells]),
        }
        own["the intent"] = (goal.intent, goal.stated_intent)
        return own | plan_inputs(session)

    def inputs() -> dict[str, object]:
        if not is_tried_before_planning(session):
            return subject()
        trial = session.snapshot.id, session.records.digest(BASELINE), goal.all_checks, goal.retire
        return subject() | {"whether the checks may hold": (*trial, session.run.checkpoint.parent)}

    def plan() -> None:
        if is_tried_before_planning(session):
            made = plan_unless_met(session, fingerprint(subject()))
        else:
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
