"""Many cheap draws at ranked places. Of those that pass, the smallest is kept."""

from functools import cached_property

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, PromptContext, SavedReply
from hornet_pipeline.coding.search import choice, second_opinion
from hornet_pipeline.coding.search.order import HOLES_A_VISIT, next_hole
from hornet_pipeline.coding.search.prompt import compose
from hornet_pipeline.coding.search.replies import SearchReplies
from hornet_pipeline.coding.search.screening import Screen
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.coding.strategies.direct import Direct
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, Judge, NextStep, Strategy

SAMPLES, TEMPERATURE = 4, 0.9
SECOND_OPINION_REQUESTS = 2
MOST_PASSING = 3
"""Where tests are thin, a scan has dozens of versions that pass, and each verdict takes a run of the suite."""
AFTER_UNSOUND_REQUESTS = 24


class Search(Strategy):
    @cached_property
    def targets(self) -> Targets:
        return Targets(self.session.checker, self.job.assignment)

    def next_step(self, tree: AttemptTree, conditions: Conditions) -> NextStep:
        waiting = [attempt for attempt in tree.attempts if attempt.awaits_verdict]
        sound = sum(attempt.passed and not attempt.is_unsound for attempt in tree.attempts)
        if waiting and sound < MOST_PASSING:
            return Judge(min(waiting, key=_preference))
        if tree.unapplied:
            return Apply(tree.unapplied[0])
        passing = [attempt for attempt in tree.attempts if attempt.passed]
        found = [attempt for attempt in passing if attempt.outcome.strategy == "search"]
        if found:
            if conditions.has_turn and _wants_another(found, tree):
                return _ask(found[0].outcome.parent, "second opinion")
            return Accept(min(passing, key=_preference))
        if passing or not self.targets.suspects():  # nothing fails in a function that could be redrawn
            return Direct.next_step(tree, conditions)
        return _ask(_parent(tree), "search")

    def prompt(self, step: Ask, limit: int) -> Prompt:
        session, job = self.session, self.job
        parent = job.attempt(step.parent)
        hole = next_hole(session, job, self.targets, parent)
        if hole.kind == "choice":
            return choice.compose(job, self.targets, parent, hole, limit)
        return compose(session, job, self.targets, parent, hole, limit)

    def has_asked(self, context: PromptContext) -> bool:
        return context.hole is not None

    def apply(self, reply: SavedReply) -> None:
        label = f"{reply.origin}:{reply.sample}"
        context = self.job.context_of(reply)
        assert context.hole
        users = self.targets.suspect_of(self.job.attempt(context.parent), context.hole).passing_tests
        screen = Screen(self.session.checker, self.targets, users, label, self.budget.limits.check_timeout)
        SearchReplies(self.session, self.job, self.targets, screen).apply(reply)

    def record_doubts(self, accepted: Attempt) -> None:
        second_opinion.compare(self.session, self.job, accepted, is_sample=False)

    def describe_progress(self) -> str:
        tried = sum(len(attempt.outcome.tried) for attempt in self.job.attempts)
        return f"The search has used its turns. None of {tried} versions passed."


def _ask(parent: int | None, purpose: str) -> Ask:
    return Ask(purpose, parent, TEMPERATURE, SAMPLES, strategy="search")


def _requests(attempts: tuple[Attempt, ...]) -> int:
    return len({attempt.outcome.origin for attempt in attempts if attempt.outcome.strategy == "search"})


def _parent(tree: AttemptTree) -> int | None:
    """Partial progress can be a dead end, so visits to it and to the starting tree take turns."""
    advanced = [attempt for attempt in tree.attempts if attempt.outcome.kind == "advanced"]
    if not advanced:
        return None
    visits = (_requests(tree.attempts[advanced[-1].id - 1 :]) - 1) // HOLES_A_VISIT
    return None if visits % 2 else advanced[-1].id


def _wants_another(found: list[Attempt], tree: AttemptTree) -> bool:
    sound = [attempt for attempt in found if not attempt.is_unsound]
    since = _requests(tree.attempts[(sound or found)[0].id - 1 :]) - 1
    if not sound:
        return since < AFTER_UNSOUND_REQUESTS
    return since < SECOND_OPINION_REQUESTS and len({attempt.outcome.reply for attempt in sound}) < 2


def _preference(attempt: Attempt) -> tuple[bool, int, bool, float, int]:
    """Of those with the fewest doubts, the one that changes least: in behaviour, and then in text."""
    behaviour, outcome = attempt.verdict and attempt.verdict.behaviour, attempt.outcome
    changed = round(behaviour.differing / behaviour.calls, 1) if behaviour and behaviour.calls else 0
    return attempt.is_unsound, len(attempt.concerns), outcome.is_long_shot, changed, outcome.size
