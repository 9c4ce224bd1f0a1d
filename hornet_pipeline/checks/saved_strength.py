"""`verify --strength`: measuring a completed run's checks, and keeping the result for its report."""

from dataclasses import dataclass

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.checks.strength import Bounds, Strength, StrengthTest
from hornet_pipeline.events import StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.run import Run


@dataclass(frozen=True)
class Measured:
    completion: str | None
    """The SHA-256 of goal-completion.json: other checks on the same tree have another strength."""
    strength: Strength


def measure(checker: Checker, verdict: Verdict, bounds: Bounds) -> Strength:
    """`verdict` is the completed tree's, fresh and passing."""
    checker.report(StepStarted("what the checks would miss"))
    name, tree = checker.records.next_name(layout.STRENGTH), checker.snapshot.at(verdict.tree)
    commands = checker.commands(name)
    trial = StrengthTest(commands, tree, checker.goal_criteria(), verdict)
    strength = trial.measure(bounds, checker.report)
    checker.records.add(name, Measured(checker.run.checkpoint.completion, strength))
    return strength


def saved(run: Run) -> Strength | None:
    """The latest measurement of the run's present result."""
    found = (
        run.records.read(name, Measured) for name in reversed(run.records.names(layout.STRENGTH.pattern))
    )
    return next((each.strength for each in found if each.completion == run.checkpoint.completion), None)
