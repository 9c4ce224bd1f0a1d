"""Many cheap draws at ranked places. Of those that pass, the smallest is kept."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, cycle, islice

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, Hole, PromptContext, SavedReply
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.prefill import leading_indent
from hornet_pipeline.coding.search import scans, second_opinion
from hornet_pipeline.coding.search.holes import Suspect
from hornet_pipeline.coding.search.prompt import compose
from hornet_pipeline.coding.search.replies import SearchReplies
from hornet_pipeline.coding.search.screening import Screen
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.coding.strategies.direct import Direct
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, Judge, NextStep, Strategy
from hornet_pipeline.source.text import split_lines

SAMPLES, TEMPERATURE = 4, 0.9
SECOND_OPINION_REQUESTS = 2
MOST_PASSING = 3
"""Where tests are thin, a scan has dozens of versions that pass, and each verdict takes a run of the suite."""
AFTER_UNSOUND_REQUESTS = 24
_HOLES_A_VISIT = 8
"""Requests for one function in a row. They share a prompt, which the server reads once."""
_AFTER_A_SCAN, _DOUBTS_A_VISIT, _DRAWS_BESIDE_DOUBTS = 3, 5, 2

_Scanned = Callable[[Hole], list[Hole]]
"""The holes that a finished scan points at, the likeliest first."""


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
        hole = _next_hole(job, self.targets, parent, session.can_dictate())
        return compose(session, job, self.targets, parent, hole, limit)

    def has_asked(self, context: PromptContext) -> bool:
        return context.hole is not None

    def apply(self, reply: SavedReply) -> None:
        label = f"{reply.origin}:{reply.sample}"
        screen = Screen(self.session.checker, self.targets, label, self.budget.limits.check_timeout)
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
    visits = (_requests(tree.attempts[advanced[-1].id - 1 :]) - 1) // _HOLES_A_VISIT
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


def _next_hole(job: Job, targets: Targets, parent: Attempt | None, can_dictate: bool) -> Hole:
    """It follows from the requests so far, so a search resumes where it was."""
    parent_id = parent.id if parent else None
    searches = [attempt for attempt in job.attempts if attempt.outcome.strategy == "search"]
    searches = [attempt for attempt in searches if attempt.outcome.parent == parent_id]
    exchanges = [job.exchange(origin) for origin in dict.fromkeys(each.outcome.origin for each in searches)]
    for attempt in searches:
        if attempt.passed and not attempt.is_unsound and (hole := _for_second_opinion(job, parent, attempt)):
            return hole
    asked = {exchange.context.hole: exchange for exchange in exchanges if exchange.context}

    def scanned(scan: Hole) -> list[Hole]:
        if scan not in asked or not scans.was_followed(asked[scan]):
            return []
        lines = _lines(job, parent, scan)
        doubts = scans.doubts_of(lines, scan, asked[scan], targets.line_weights(parent, scan))
        return scans.holes_after(lines, scan, doubts)

    holes = _in_order(targets.suspects(parent), scanned if can_dictate else None)
    return next(islice(holes, len(exchanges), None))


def _lines(job: Job, parent: Attempt | None, hole: Hole) -> list[str]:
    return split_lines(job.tree_of(parent).text(hole.path) or "")


def _for_second_opinion(job: Job, parent: Attempt | None, passed: Attempt) -> Hole | None:
    """It is sought where the first was found."""
    found = job.context_of(passed.outcome.reply).hole
    if found is None or not (found.kind == "scan" or found.follows_scan):
        return found
    old, new = _lines(job, parent, found), _lines(job, passed, found)
    changed = next((at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), len(old))
    if len(old) != len(new):
        last = changed + max(0, len(old) - len(new))
        kind, indent = "block", leading_indent("".join(new[changed : changed + 1]))
    else:
        kind, last, indent = "line", changed + 1, leading_indent(old[changed])
    return replace(
        found, kind=kind, first=changed + 1, last=last, start=indent, follows_scan=False, is_long_shot=False
    )


def _in_order(suspects: Sequence[Suspect], scanned: _Scanned | None) -> Iterator[Hole]:
    """Without end. Each round comes back to the likeliest functions, and takes in two more.

    `scanned` is None where nothing can be dictated.
    """
    visits = [_visits(suspect, scanned) for suspect in suspects]
    for round_number in count(1):
        turns = visits[: 2 * round_number]
        # With scans, visits are short, and the first function is at fault more often than all the others.
        if scanned:
            turns = [visits[0], *visits[: 2 * round_number + 1]]
        for visit in turns:
            yield from next(visit)


def _visits(suspect: Suspect, scanned: _Scanned | None) -> Iterator[Iterator[Hole]]:
    """Scans come first, then the doubts that they raised. Draws of several samples cost most, and come last."""
    holes, doubted = cycle(suspect.holes), list[Hole]()

    def scan_and_follow(scan: Hole, scanned: _Scanned) -> Iterator[Hole]:
        yield scan
        found = scanned(scan)
        yield from _upwards(found[:_AFTER_A_SCAN])
        doubted.extend(found[_AFTER_A_SCAN:])

    if scanned:
        for scan in suspect.scans:
            yield scan_and_follow(scan, scanned)
    for start in range(0, len(doubted), _DOUBTS_A_VISIT):
        draws = islice(holes, _DRAWS_BESIDE_DOUBTS if start else 0)
        yield iter([*_upwards(doubted[start : start + _DOUBTS_A_VISIT]), *draws])
    while True:
        yield islice(holes, min(len(suspect.holes), _HOLES_A_VISIT))


def _upwards(holes: Sequence[Hole]) -> list[Hole]:
    """Each started reply is then a part of the last, which the server still has in its cache."""
    return sorted(holes, key=lambda hole: (hole.first, len(hole.start)), reverse=True)
