"""`agent` for a capable model. Any other gets `search` for a bug, and otherwise `direct`."""

from dataclasses import replace
from functools import cached_property

from hornet_pipeline.coding.attempts import Attempt, AttemptTree
from hornet_pipeline.coding.strategies.agent import Agent
from hornet_pipeline.coding.strategies.direct import Direct, needs_a_name
from hornet_pipeline.coding.strategies.search import SAMPLES, SECOND_OPINION_REQUESTS, Search
from hornet_pipeline.coding.strategy import Accept, Ask, Conditions, NextStep, Strategy
from hornet_pipeline.context.selection import are_small

SEARCHES_BEFORE_DIRECT = 50
_AT_A_GLANCE = 300
"""Characters of code in which even a small model sees the fault."""
_COOLEST, _HOTTEST, _WARMER_FOR_A_REPEAT = 0.8, 1.3, 0.1


class Auto(Strategy):
    """It asks the server about its model only when a request is due, so saved work needs no server."""

    @cached_property
    def search(self) -> Search:
        return Search(self.session, self.job, self.budget)

    def next_step(self, tree: AttemptTree, conditions: Conditions) -> NextStep:
        for attempt in reversed(tree.attempts):
            if attempt.outcome.strategy != "direct":
                step = self._step_of(attempt.outcome.strategy, tree, conditions)
                if isinstance(step, Ask) and step.strategy == "search" and _is_directs_turn(tree):
                    return Ask("a small request, as the search has found nothing")
                return step
        step = Direct.next_step(tree, conditions)
        if isinstance(step, Ask | Accept) and (request := self._ask_for_samples(tree, conditions)):
            return request
        if not isinstance(step, Ask) or any(attempt.passed for attempt in tree.attempts):
            return step
        choice = self._choice(tree)
        if choice is None:
            return step
        name, why = choice
        step = self._step_of(name, tree, conditions)
        return replace(step, purpose=f"{name}, as {why}") if isinstance(step, Ask) else step

    def _step_of(self, name: str, tree: AttemptTree, conditions: Conditions) -> NextStep:
        if name == "search":
            return self.search.next_step(tree, conditions)
        return Agent.next_step(tree, conditions)

    def _choice(self, tree: AttemptTree) -> tuple[str, str] | None:
        """The strategy to move to, and why. A model of which nothing is known keeps `direct`."""
        if self.session.is_capable():
            return "agent", "the model is large and calls tools"
        tries = []
        for attempt in tree.attempts:
            if not attempt.outcome.carried and attempt.outcome.kind != "thought":
                tries.append(attempt)
        if not tries and self._is_beyond_direct():
            return "search", "the model is small"
        has_failed = bool(tries) and tries[-1].is_answer
        profile = self.session.profile()
        if has_failed and profile.can.is_tried and not profile.is_capable and self.search.targets.is_repair():
            return "search", "a small request did not do"
        return None

    def _is_beyond_direct(self) -> bool:
        """A small model is to mend failing tests in more code than it can take in."""
        assignment, targets = self.job.assignment, self.search.targets
        if assignment.deliverable_files or are_small(assignment.start, assignment.own_files, _AT_A_GLANCE):
            return False
        return bool(targets.failing_tests()) and self._suits_sampling() and targets.is_repair()

    def _suits_sampling(self) -> bool:
        """The model is small, and its server goes on from a started reply."""
        return self.session.profile().is_small and self.session.can_start_replies()

    def _ask_for_samples(self, tree: AttemptTree, conditions: Conditions) -> Ask | None:
        """Several new bodies at a time for a function that has none. A small model's repairs are mostly copies.

        None where `direct` knows better. The requests are its kind, and count against its limits.
        """
        attempts = [attempt for attempt in tree.attempts if not attempt.outcome.carried]
        if not attempts or conditions.has_fallback or conditions.hints or conditions.doubtful:
            return None
        sound = [attempt for attempt in tree.attempts if attempt.passed and not attempt.is_hard_coded]
        if sound:
            is_wanted = conditions.has_turn and _wants_another(sound, attempts)
            return _samples("second opinion", attempts) if is_wanted else None
        if not conditions.has_turn and any(attempt.passed for attempt in tree.attempts):
            return None
        if len(attempts) == 1 and needs_a_name(attempts[0]):
            return None
        first = self.job.first_exchange().context
        if first and first.is_stub and self._suits_sampling():
            return _samples("new samples", attempts)
        return None


def _samples(purpose: str, attempts: list[Attempt]) -> Ask:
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


def _is_directs_turn(tree: AttemptTree) -> bool:
    """Once, where search came first: it can neither add a function nor an import."""
    if any(attempt.passed or attempt.outcome.strategy == "direct" for attempt in tree.attempts):
        return False
    return len({attempt.outcome.origin for attempt in tree.attempts}) >= SEARCHES_BEFORE_DIRECT
