"""Several new bodies at a time for a function that has none. A small model's repairs are mostly copies."""

from hornet_pipeline.coding.attempts import Attempt, AttemptTree
from hornet_pipeline.coding.prefill import lacks_a_name
from hornet_pipeline.coding.strategies.search import SAMPLES, SECOND_OPINION_REQUESTS
from hornet_pipeline.coding.strategy import Ask, Conditions

_COOLEST, _HOTTEST, _WARMER_FOR_A_REPEAT = 0.8, 1.3, 0.1


def next_request(tree: AttemptTree, conditions: Conditions) -> Ask | None:
    """None where `direct` knows better. The requests are its kind, and count against its limits."""
    attempts = [attempt for attempt in tree.attempts if not attempt.outcome.carried]
    if not attempts or conditions.has_fallback or conditions.hints or conditions.doubtful:
        return None
    sound = [attempt for attempt in tree.attempts if attempt.passed and not attempt.is_hard_coded]
    if sound:
        is_wanted = conditions.has_turn and _wants_another(sound, attempts)
        return _ask("second opinion", attempts) if is_wanted else None
    if not conditions.has_turn and any(attempt.passed for attempt in tree.attempts):
        return None
    if len(attempts) == 1 and any(lacks_a_name(finding.detail) for finding in attempts[0].failures):
        return None
    return _ask("new samples", attempts) if conditions.can_sample() else None


def _ask(purpose: str, attempts: list[Attempt]) -> Ask:
    repeats = sum(attempt.outcome.kind == "duplicate" for attempt in attempts)
    temperature = round(min(_COOLEST + _WARMER_FOR_A_REPEAT * repeats, _HOTTEST), 1)
    return Ask(purpose, None, temperature, SAMPLES, show_failures=False)


def _wants_another(sound: list[Attempt], attempts: list[Attempt]) -> bool:
    """One sample of many may pass by luck."""
    first = sound[0].outcome
    is_one_of_several = sum(attempt.outcome.origin == first.origin for attempt in attempts) > 1
    later = {attempt.outcome.origin for attempt in attempts if attempt.id > first.id} - {first.origin}
    has_rival = any(attempt.outcome.tree != first.tree for attempt in sound)
    return is_one_of_several and not has_rival and len(later) < SECOND_OPINION_REQUESTS
