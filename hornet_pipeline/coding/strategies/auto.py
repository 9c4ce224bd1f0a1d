"""`direct` where one small request may do; then `agent`, if the server says that the model takes tools."""

from dataclasses import replace

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import AttemptTree
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.strategies.agent import Agent
from hornet_pipeline.coding.strategies.direct import Direct
from hornet_pipeline.coding.strategy import Ask, Conditions, NextStep

DIRECT_TRIES = 2
"""A first try and one repair."""


class Auto:
    def next_step(self, tree: AttemptTree, conditions: Conditions) -> NextStep:
        if any(attempt.outcome.by_agent for attempt in tree.attempts):
            return Agent().next_step(tree, conditions)
        step = Direct().next_step(tree, conditions)
        if not isinstance(step, Ask) or any(attempt.passed for attempt in tree.attempts):
            return step
        why = _why_not_direct(tree, conditions)
        if why is None or not conditions.takes_tools():
            return step
        step = Agent().next_step(tree, conditions)
        return replace(step, purpose=f"agent, as {why}") if isinstance(step, Ask) else step

    def prompt(self, job: Job, step: Ask, limit: int) -> Prompt:
        return (Agent() if step.by_agent else Direct()).prompt(job, step, limit)


def _why_not_direct(tree: AttemptTree, conditions: Conditions) -> str | None:
    if conditions.is_wide:
        return "the goal is wide"
    tries = [
        attempt
        for attempt in tree.attempts
        if not attempt.outcome.carried and attempt.outcome.kind != "thought"
    ]
    if len(tries) >= DIRECT_TRIES or (tries and not conditions.has_turn):
        return "small requests did not do"
    return None
