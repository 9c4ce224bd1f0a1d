"""`direct` where one small request may do; then `agent` or `search`, whichever suits the model and the goal."""

from dataclasses import replace

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.strategies import sampling
from hornet_pipeline.coding.strategies.agent import Agent
from hornet_pipeline.coding.strategies.direct import Direct
from hornet_pipeline.coding.strategies.search import Search
from hornet_pipeline.coding.strategy import Accept, Ask, Conditions, NextStep, Strategy

DIRECT_TRIES = 2
"""A first try and one repair."""
SEARCHES_BEFORE_DIRECT = 50
_BY_NAME: dict[str, Strategy] = {"direct": Direct(), "agent": Agent(), "search": Search()}


class Auto:
    def next_step(self, tree: AttemptTree, conditions: Conditions) -> NextStep:
        for attempt in reversed(tree.attempts):
            if attempt.outcome.strategy != "direct":
                step = _BY_NAME[attempt.outcome.strategy].next_step(tree, conditions)
                if isinstance(step, Ask) and step.strategy == "search" and _is_directs_turn(tree):
                    return Ask("a small request, as the search has found nothing")
                return step
        step = Direct().next_step(tree, conditions)
        if isinstance(step, Ask | Accept) and (request := sampling.next_request(tree, conditions)):
            return request
        if not isinstance(step, Ask) or any(attempt.passed for attempt in tree.attempts):
            return step
        choice = _choice(tree, conditions)
        if choice is None:
            return step
        name, why = choice
        step = _BY_NAME[name].next_step(tree, conditions)
        return replace(step, purpose=f"{name}, as {why}") if isinstance(step, Ask) else step

    def prompt(self, job: Job, step: Ask, limit: int) -> Prompt:
        return _BY_NAME[step.strategy].prompt(job, step, limit)


def _choice(tree: AttemptTree, conditions: Conditions) -> tuple[str, str] | None:
    """The strategy to move to, and why. A server that says nothing of its model keeps `direct`."""
    tries = []
    for attempt in tree.attempts:
        if not attempt.outcome.carried and attempt.outcome.kind != "thought":
            tries.append(attempt)
    if not tries and conditions.is_beyond_direct():
        return "search", "the model is small"
    if conditions.is_wide and conditions.takes_tools():
        return "agent", "the goal is wide"
    has_failed = bool(tries) and tries[-1].is_answer
    is_small = has_failed and (any(map(_is_a_copy, tries)) or not conditions.takes_tools())
    if is_small and conditions.is_server_known() and conditions.is_repair():
        return "search", "a small request did not do"
    if (len(tries) >= DIRECT_TRIES or (tries and not conditions.has_turn)) and conditions.takes_tools():
        return "agent", "small requests did not do"
    return None


def _is_directs_turn(tree: AttemptTree) -> bool:
    """Once, where search came first: it can neither add a function nor an import."""
    if any(attempt.passed or attempt.outcome.strategy == "direct" for attempt in tree.attempts):
        return False
    return len({attempt.outcome.origin for attempt in tree.attempts}) >= SEARCHES_BEFORE_DIRECT


def _is_a_copy(attempt: Attempt) -> bool:
    """A model that answers with what it was shown gets further when it is not shown the bug."""
    refusal = attempt.outcome.refusal
    return attempt.outcome.kind == "duplicate" or (
        refusal is not None and refusal.kind in ("unchanged", "copy")
    )
