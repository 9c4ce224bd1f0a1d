"""A kept conversation over a working copy. Only the model's `finish` makes a candidate."""

from hornet_pipeline.coding.agent.conversation import Conversation
from hornet_pipeline.coding.agent.turn import AgentTurn
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, PromptContext, SavedReply
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, GiveUp, Judge, NextStep, Strategy
from hornet_pipeline.concerns import SENT_BACK, ConcernKind
from hornet_pipeline.errors import Paused

MOST_REPEATS = 4
"""Turns in a row that do nothing new. The model is warned at each."""


class Agent(Strategy):
    is_reviewed = True

    @staticmethod
    def next_step(tree: AttemptTree, conditions: Conditions) -> NextStep:
        for attempt in tree.attempts:
            if attempt.awaits_verdict:
                return Judge(attempt)
        if tree.unapplied:
            return Apply(tree.unapplied[0])
        ending = _ending(tree, conditions)
        passing = [attempt for attempt in tree.attempts if attempt.passed]
        if passing and (ending or not conditions.has_turn or not _goes_on(passing, tree)):
            return Accept(min(reversed(passing), key=_doubts))
        return ending or _next_request(tree)

    def prompt(self, step: Ask, limit: int) -> Prompt:
        if shortfall := self.session.window_shortfall():
            raise Paused(f"{shortfall} Then: hornet resume")
        return Conversation(self.session, self.job, step.parent, limit).request()

    def has_asked(self, context: PromptContext) -> bool:
        return context.conversation is not None

    def apply(self, reply: SavedReply) -> None:
        AgentTurn(self.session, self.job, self.budget, reply).carry_out()

    def describe_progress(self) -> str:
        changed = self.job.tree_of(self.job.attempts[-1]).changed_from(self.job.start)
        if not changed:
            return ""
        return f"The turns ran out before the agent finished. Its work on {', '.join(changed[:8])} is kept."


def _doubts(attempt: Attempt) -> tuple[bool, int]:
    return attempt.is_hard_coded, len(attempt.concerns)


def _goes_on(passing: list[Attempt], tree: AttemptTree) -> bool:
    """Work that has passed goes back once for Hornet's own concerns, and once for the reviewer's."""
    if not passing[-1].outcome.by_agent or passing[-1].outcome.carried:
        return False
    if passing[-1] is not tree.attempts[-1]:
        return True
    told = {sender for attempt in passing[:-1] for sender in _senders(attempt)}
    return bool(_senders(passing[-1]) - told)


def _senders(attempt: Attempt) -> set[str]:
    kinds = [concern.kind for concern in attempt.concerns if concern.kind in SENT_BACK]
    return {"reviewer" if kind == ConcernKind.REVIEW else "checks" for kind in kinds}


def _ending(tree: AttemptTree, conditions: Conditions) -> GiveUp | None:
    """A new hint takes the conversation up again, however it had ended."""
    turns = tree.agent_turns()
    if not turns or turns[-1].outcome.hints < conditions.hints:
        return None
    last = turns[-1].outcome
    for call in last.calls:
        if call.tool == "give_up" and last.kind == "gave_up":
            reason = call.subject or "(no reason given)"
            return GiveUp(f"The model gave up: {reason}\nIts work is kept.", has_failed=True)
        if call.tool == "finish" and conditions.may_be_done and last.tree == conditions.start:
            return GiveUp(
                f"Every check passes already, and the model changed nothing. It says: {call.subject}\n"
                "If there is still work to do, add a check that fails today, and build again."
            )
    if tree.repeats_until(turns[-1]) >= MOST_REPEATS:
        return GiveUp(
            f"The model loops: {MOST_REPEATS} turns did nothing new. Its work is kept.",
            has_failed=True,
        )
    return None


def _next_request(tree: AttemptTree) -> Ask:
    turns = tree.agent_turns()
    # A new conversation starts from the working copy that an earlier job left, if one did.
    earlier = turns or [attempt for attempt in tree.attempts if attempt.outcome.by_agent]
    parent = earlier[-1].id if earlier else None
    is_stuck = bool(turns) and tree.repeats_until(turns[-1]) > 0
    return Ask("agent", parent, temperature=0.8 if is_stuck else 0.2, strategy="agent", is_conversation=True)
