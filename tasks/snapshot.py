"""Record what is asked, and of which state of the source."""

from collections.abc import Iterator

from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.evidence.layout import GOAL
from hornet_pipeline.phases import Phase


def steps(session: Session) -> Iterator[Step]:
    goal, parent, needs = session.goal, session.run.checkpoint.parent, session.run.checkpoint.needs

    def inputs() -> dict[str, object]:
        found: dict[str, object] = {
            "the goal": goal.requirements,
            "the source": session.snapshot.id,
            "the parent": parent,
        }
        return found | {"a need": needs} if needs else found

    def record() -> None:
        link = parent and {"name": parent.name, "completion": parent.completion}
        requirements = goal.requirements | {"cells": goal.cells, "parent": link}
        del requirements["wording"]
        if needs:
            requirements["needs"] = [{"name": need.name, "change": need.change} for need in needs]
            session.note(f"Starting from the results of: {', '.join(need.name for need in needs)}")
        session.records.replace(
            GOAL, {"name": goal.name, "goal": goal.text, **requirements, "snapshot": session.snapshot.id}
        )
        for check in goal.checks:
            if check.in_goal:
                session.note(f"Check from the goal's text: {check.target}")

    yield Step(Phase.SNAPSHOT, (), inputs, (GOAL,), record)
