"""`verify --strength`: measuring a completed run's checks, and keeping the result for its report."""

from dataclasses import dataclass

from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.checks.strength import Bounds, Strength, StrengthTest
from hornet_pipeline.coding.session import Session
from hornet_pipeline.events import StepStarted
from hornet_pipeline.evidence.run import Run


@dataclass(frozen=True)
class Measured:
    completion: str | None
    """The SHA-256 of goal-completion.json: other checks on the same tree have another strength."""
    strength: Strength


def measure(session: Session, verdict: Verdict, bounds: Bounds) -> Strength:
    """`verdict` is the completed tree's, fresh and passing."""
    session.report(StepStarted("what the checks would miss"))
    name, tree = session.records.next_name("strength/"), session.snapshot.at(verdict.tree)
    trial = StrengthTest(
        session.worker, name, session.limits.check_timeout, tree, session.goal_criteria(), verdict
    )
    strength = trial.measure(bounds, session.report)
    session.records.add(name, Measured(session.run.checkpoint.completion, strength))
    return strength


def saved(run: Run) -> Strength | None:
    """The latest measurement of the run's present result."""
    found = (run.records.read(name, Measured) for name in reversed(run.records.names("strength/*.json")))
    return next((each.strength for each in found if each.completion == run.checkpoint.completion), None)
