"""Freeze the checks, before the first coding request."""

from collections.abc import Iterator

from hornet_pipeline.checks import amendments
from hornet_pipeline.checks.findings import flaky_message
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE
from hornet_pipeline.phases import Phase
from hornet_pipeline.planning.freezing import freeze
from hornet_pipeline.planning.intent.propose import describe


def steps(session: Session) -> Iterator[Step]:
    goal = session.goal

    def inputs() -> dict[str, object]:
        found: dict[str, object] = {
            "the source": session.snapshot.id,
            "the baseline": session.records.digest(BASELINE),
            "the goal": (session.goal.topic, session.plan.files),
            "the intent": session.plan.intent,
            "the checks": (goal.all_checks, goal.retire, session.run.checkpoint.parent),
            "an answer": session.run.questions.answered(amendments.ABOUT),
        }
        if needs := session.run.checkpoint.needs:
            found["a need"] = needs
        if goal.upgrade:
            found["the upgrade"] = session.plan.cells
        if goal.skip_if_passing:
            found["skip_if_passing"] = True
        return found

    def action() -> None:
        acceptance = freeze(session)
        session.records.replace(ACCEPTANCE, acceptance)
        session.note(f"Intent: {describe(acceptance.intent)}.")
        for check in acceptance.checks:
            if check.author == "model":
                session.note(f"Model-written check: {check.label}")
            if check.of_project and check.id in acceptance.failed_before:
                session.note(f"The project's check fails already, so this goal must mend it: {check.label}")
        for discarded in acceptance.discarded:
            session.note(f"Not used: {discarded.check} ({discarded.why})")
        for test in sorted({*acceptance.flaky} - {*session.checker.tests.baseline.flaky}):
            session.note(flaky_message(test))
        session.note(
            f"{len(acceptance.failed_before)} of {len(acceptance.checks)} checks fail before the change."
        )
        if acceptance.is_met:
            session.note("Every check holds already, so nothing is to be changed.")
        elif goal.skip_if_passing and not goal.may_be_skipped:
            session.note("skip_if_passing does not count, as the goal has nothing under `checks`.")

    yield Step(Phase.CHECKS, (Phase.PLAN,), inputs, (ACCEPTANCE,), action)
