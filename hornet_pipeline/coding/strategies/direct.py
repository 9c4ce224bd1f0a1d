"""One small request, then at most two repairs, then a fresh start; and in the end, another model."""

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, best
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.prefill import lacks_a_name
from hornet_pipeline.coding.prompt import compose
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, Judge, NextStep
from hornet_pipeline.concerns import ConcernKind

REPAIRS = 2
STARTS_BEFORE_FALLBACK = 2


class Direct:
    def next_step(self, tree: AttemptTree, conditions: Conditions) -> NextStep:
        for attempt in tree.attempts:
            if attempt.awaits_verdict:
                return Judge(attempt)
        if tree.unapplied:
            return Apply(tree.unapplied[0])
        winner = _winner(tree, conditions)
        if winner:
            return Accept(winner)
        return _next_request(tree, conditions)

    def prompt(self, job: Job, step: Ask, limit: int) -> Prompt:
        return compose(job, step, limit)


def _winner(tree: AttemptTree, conditions: Conditions) -> Attempt | None:
    passing = [attempt for attempt in tree.attempts if attempt.passed]
    if not passing:
        return None
    for attempt in passing:
        assert attempt.verdict
        if not attempt.verdict.has_concern(ConcernKind.HARD_CODED) or attempt.outcome.carried:
            return attempt
    # Code that only recognises the examples gets one rival.
    first = passing[0]
    had_rival = any(later.is_answer for later in tree.attempts[first.id :])
    if had_rival or not conditions.has_turn:
        return first
    return None


def _next_request(tree: AttemptTree, conditions: Conditions) -> Ask:
    branches = tree.branches()
    if not branches:
        return _ask("first try", None, starts=0)
    branch = branches[-1]
    leader = best(branch)
    copies = _model_copies(branches, conditions)
    if (
        (leader and leader.passed)
        or _is_spent(branch)
        or _wants_second_opinion(branches, conditions.doubtful)
        # A model that copies gets further by a new sample than by another repair.
        or (copies and leader and _is_plainly_wrong(leader))
    ):
        # Earlier failures are of no use to such a model. Left out, they leave the server's cache whole.
        return _ask("fresh start", None, starts=len(branches), show_failures=not copies)
    if leader:
        return _ask("repair", leader.id, starts=len(branches) - 1)
    return _ask("next try", branch[-1].id, starts=len(branches) - 1)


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
    if last.kind == "duplicate" and not last.carried:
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


def _is_plainly_wrong(attempt: Attempt) -> bool:
    return bool(attempt.failures) and not any(lacks_a_name(finding.detail) for finding in attempt.failures)
