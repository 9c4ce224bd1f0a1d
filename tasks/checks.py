"""Freeze the checks, before the first coding request."""

from collections.abc import Iterator

from hornet_pipeline.checks import amendments
from hornet_pipeline.checks.findings import flaky_message
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.steps import Step
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE
from hornet_pipeline.phases import Phase
from hornet_pipeline.planning.freezing import freeze


def steps(session: Session) -> Iterator[Step]:
    goal = session.goal

    def inputs() -> dict[str, object]:
        return {
            "the source": session.snapshot.id,
            "the baseline": session.records.digest(BASELINE),
            "the goal": (session.goal.topic, session.plan.files),
            "the checks": (goal.all_checks, goal.retire, session.run.checkpoint.parent),
            "an answer": session.run.questions.answered(amendments.ABOUT),
        }

    def action() -> None:
        acceptance = freeze(session)
        session.records.replace(ACCEPTANCE, acceptance)
        for check in acceptance.checks:
            if check.author == "model":
                session.note(f"Model-written check: {check.label}")
        for discarded in acceptance.discarded:
            session.note(f"Not used: {discarded.check} ({discarded.why})")
        for test in sorted({*acceptance.flaky} - {*session.checker.tests.baseline.flaky}):
            session.note(flaky_message(test))
        session.note(
            f"{len(acceptance.failed_before)} of {len(acceptance.checks)} checks fail before the change."
        )

    yield Step(Phase.CHECKS, (Phase.PLAN,), inputs, (ACCEPTANCE,), action)
