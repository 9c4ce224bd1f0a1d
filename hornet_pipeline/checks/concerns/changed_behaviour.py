"""What comparing the old code with the new has shown."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.findings import SAME_BEHAVIOUR, Behaviour, Difference, Finding, listed
from hornet_pipeline.concerns import Concern, ConcernKind

_OBJECTIONS = {
    "crash": "The change brings a new crash",
    "hang": "The change brings a hang",
    "unrelated": "The change does something that none of the goal's checks asks for",
}


def refusal(behaviour: Behaviour) -> list[Finding]:
    """For a goal whose behaviour is to stay the same."""
    if not behaviour.differences:
        return []
    detail = f"The behaviour has changed:\n{_shown(behaviour.differences[0])}"
    return [Finding(SAME_BEHAVIOUR, "the code behaves as it did", False, detail)]


def side_effects(change: PassedChange) -> Iterator[Concern]:
    behaviour = change.verdict.behaviour
    for difference in behaviour.differences if behaviour else ():
        if difference.objection in _OBJECTIONS:
            text = f"{_OBJECTIONS[difference.objection]}: {_shown(difference)} Keep that as it was, unless it is meant."
            yield Concern(ConcernKind.SIDE_EFFECT, text)
            return


def uncompared(change: PassedChange) -> Iterator[Concern]:
    behaviour = change.verdict.behaviour
    if behaviour is None or change.intent.behaviour != "same":
        return
    if behaviour.not_reached:
        text = (
            f"The behaviour is to stay the same, and no compared call ran {listed(behaviour.not_reached, 8)}. "
            "Read those lines, or add a test that runs them."
        )
        yield Concern(ConcernKind.NO_PROOF, text)
    if behaviour.not_compared:
        text = f"The behaviour is to stay the same. Not compared: {listed(behaviour.not_compared)}. Read the patch."
        yield Concern(ConcernKind.NO_PROOF, text)


def _shown(difference: Difference) -> str:
    return f"`{difference.call}`, before: {difference.before}, after: {difference.after}."
