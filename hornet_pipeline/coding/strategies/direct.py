"""One small request, then at most two repairs, then a fresh start; and in the end, another model."""

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, PromptContext, SavedReply, best
from hornet_pipeline.coding.direct_prompt import compose
from hornet_pipeline.coding.direct_replies import DirectReplies
from hornet_pipeline.coding.prefill import lacks_a_name
from hornet_pipeline.coding.search import second_opinion
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, GiveUp, Judge, NextStep, Strategy
from hornet_pipeline.concerns import MENDABLE, Concern

REPAIRS = 2
STARTS_BEFORE_FALLBACK = 2
REQUESTS_WHEN_DONE = 2
"""What a goal may cost when there is nothing left to do."""


class Direct(Strategy):
    @staticmethod
    def next_step(tree: AttemptTree, conditions: Conditions) -> NextStep:
        for attempt in tree.attempts:
            if attempt.awaits_verdict:
                return Judge(attempt)
        if tree.unapplied:
            return Apply(tree.unapplied[0])
        passing = [attempt for attempt in tree.attempts if attempt.passed]
        if passing:
            return _after_passing(passing, tree, conditions)
        if _has_nothing_to_do(tree, conditions):
            return GiveUp(
                "Every check passes already, and the model changed nothing. "
                "If there is still work to do, add a check that fails today, and build again."
            )
        return _next_request(tree, conditions)

    def prompt(self, step: Ask, limit: int) -> Prompt:
        return compose(self.session, self.job, self.budget, step, limit)

    def has_asked(self, context: PromptContext) -> bool:
        return context.conversation is None and context.hole is None

    def apply(self, reply: SavedReply) -> None:
        DirectReplies(self.session, self.job, self.budget).apply(reply)

    def record_doubts(self, accepted: Attempt) -> None:
        """Only a body that was one sample of several may have passed by luck."""
        if accepted.outcome.carried:
            return
        reply = accepted.outcome.reply
        if self.job.exchange(reply.origin).request.samples > 1 and self.job.context_of(reply).is_stub:
            second_opinion.compare(self.session, self.job, accepted, is_sample=True)


def _after_passing(passing: list[Attempt], tree: AttemptTree, conditions: Conditions) -> Accept | Ask:
    """Some concerns are worth a little more work. Whatever comes of it, the best that passed is kept."""
    winner = min(passing, key=lambda attempt: (attempt.is_hard_coded, len(attempt.concerns)))
    if winner.outcome.carried or not conditions.has_turn:
        return Accept(winner)
    first = next(attempt for attempt in passing if attempt.is_hard_coded == winner.is_hard_coded)
    since = [attempt for attempt in tree.attempts[first.id :] if attempt.is_answer]
    starts = len(tree.branches())
    if winner.is_hard_coded:
        return Accept(winner) if since else _ask("fresh start", None, starts)
    if not any(_can_be_mended(concern, conditions) for concern in winner.concerns):
        return Accept(winner)
    if not since:
        return _ask("finish", winner.id, starts - 1)
    if len(since) == 1 and since[0].failures:
        return _ask("repair", since[0].id, starts - 1)
    if len(since) == 1 and not since[0].passed and not _is_idle(since[0]):
        return _ask("finish", winner.id, starts - 1)
    return Accept(winner)


def _can_be_mended(concern: Concern, conditions: Conditions) -> bool:
    return concern.kind in MENDABLE and concern.path not in conditions.out_of_reach


def _has_nothing_to_do(tree: AttemptTree, conditions: Conditions) -> bool:
    answers = [attempt for attempt in tree.attempts if attempt.is_answer]
    if not conditions.may_be_done or not answers or conditions.requests_made < REQUESTS_WHEN_DONE:
        return False
    return all(_is_idle(attempt) for attempt in answers)


def _is_idle(attempt: Attempt) -> bool:
    """The reply changed nothing, or only comments."""
    refusal = attempt.outcome.refusal
    if refusal:
        return refusal.kind in ("unchanged", "no_edit")
    return attempt.fails_only(frozenset({"change"}))


def _next_request(tree: AttemptTree, conditions: Conditions) -> Ask:
    branches = tree.branches()
    if not branches:
        return _ask("first try", None, starts=0)
    if conditions.has_unanswered_hint and (leader := best(tree.attempts)):  # the one that the user was shown
        return _ask("repair, with a hint", leader.id, starts=0)
    branch = max(branches, key=lambda attempts: attempts[-1].id)
    leader = best(branch)
    copies = _model_copies(branches, conditions)
    if (
        _is_spent(branch)
        or _wants_second_opinion(branches, conditions.doubtful)
        # A model that copies gets further by a new sample than by another repair.
        or (copies and leader and leader.failures and not needs_a_name(leader))
    ):
        # Earlier failures are of no use to such a model. Left out, they leave the server's cache whole.
        return _ask("fresh start", None, starts=len(branches), show_failures=not copies)
    if leader:
        return _ask("repair", leader.id, starts=len(branches) - 1)
    return _ask("next try", branch[-1].id, starts=len(branches) - 1)


def needs_a_name(attempt: Attempt) -> bool:
    return any(lacks_a_name(finding.detail) for finding in attempt.failures)


def _ask(purpose: str, parent: int | None, starts: int, show_failures: bool = True) -> Ask:
    """`starts` counts the branches that were given up before this one."""
    return Ask(
        purpose,
        parent,
        temperature=min(0.2 + 0.4 * starts, 0.8),
        use_fallback=starts >= STARTS_BEFORE_FALLBACK,
        show_failures=show_failures,
    )


def _is_spent(branch: list[Attempt]) -> bool:
    last = branch[-1].outcome
    # Shown its hard-coded answers, a model adds to them.
    if branch[-1].is_hard_coded or (last.kind == "duplicate" and not last.carried):
        return True
    answers = [attempt.outcome for attempt in branch if attempt.is_answer]
    tries = sum(not outcome.carried for outcome in answers)
    if any(outcome.carried for outcome in answers):  # all saved work counts as one try
        tries += 1
    return tries > REPAIRS


def _wants_second_opinion(branches: list[list[Attempt]], doubtful: frozenset[str]) -> bool:
    """Repairing towards a check that may be wrong would teach the model to special-case it."""
    leader = best(branches[-1])
    if leader is None or not leader.fails_only(doubtful):
        return False
    return not any(attempt.fails_only(doubtful) for branch in branches[:-1] for attempt in branch)


def _model_copies(branches: list[list[Attempt]], conditions: Conditions) -> bool:
    """Whether the model now in use, asked for a repair, has answered with code that had failed already."""
    if conditions.has_fallback and len(branches) > STARTS_BEFORE_FALLBACK:
        branches = branches[STARTS_BEFORE_FALLBACK:]
    outcomes = [attempt.outcome for branch in branches for attempt in branch]
    return any(outcome.kind == "duplicate" and outcome.parent is not None for outcome in outcomes)
