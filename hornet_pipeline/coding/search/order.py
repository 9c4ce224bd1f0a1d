"""Which hole a search asks about next. It follows from the requests so far, so a search resumes where it was."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, islice

from hornet_pipeline.coding.attempts import Attempt, Hole
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.prefill import leading_indent
from hornet_pipeline.coding.search import choice, scans
from hornet_pipeline.coding.search.holes import Suspect
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.coding.session import Session
from hornet_pipeline.source.text import split_lines

HOLES_A_VISIT = 8
"""Requests for one function in a row. They share a prompt, which the server reads once."""
_AFTER_A_SCAN, _DOUBTS_A_VISIT, _DRAWS_BESIDE_DOUBTS = 3, 5, 2
_ADDITIONS_A_VISIT = {"wider": 10, "guard": 3}
"""A guard takes several times as many tokens."""

_Scanned = Callable[[Hole], list[Hole]]
"""The holes that a finished scan points at, the likeliest first."""


def next_hole(session: Session, job: Job, targets: Targets, parent: Attempt | None) -> Hole:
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
        doubts = scans.doubts_of(lines, scan, asked[scan], targets.suspect_of(parent, scan).weights)
        return scans.holes_after(lines, scan, doubts)

    suspects = targets.suspects(parent)

    def chosen(question: Hole) -> list[Suspect]:
        return choice.reordered(suspects, asked.get(question))

    holes = _in_order(
        suspects, scanned if session.can_dictate() else None, chosen, session.can_start_replies()
    )
    return next(islice(holes, len(exchanges), None))


def _lines(job: Job, parent: Attempt | None, hole: Hole) -> list[str]:
    return split_lines(job.tree_of(parent).text(hole.path) or "")


def _for_second_opinion(job: Job, parent: Attempt | None, passed: Attempt) -> Hole | None:
    """It is sought where the first was found."""
    found = job.context_of(passed.outcome.reply).hole
    if found is None or not (found.kind == "scan" or found.follows_scan):
        return found
    old, new = _lines(job, parent, found), _lines(job, passed, found)
    top = found.function_first - 1
    if old[top] in new[top:]:  # An import may have come in above the function.
        new = [*old[:top], *new[new.index(old[top], top) :]]
    changed = next((at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), None)
    if changed is None:
        return found
    if len(old) != len(new):
        last = changed + max(0, len(old) - len(new))
        kind, indent = "block", leading_indent("".join(new[changed : changed + 1]))
    else:
        kind, last, indent = "line", changed + 1, leading_indent(old[changed])
    return replace(
        found, kind=kind, first=changed + 1, last=last, start=indent, follows_scan=False, is_long_shot=False
    )


def _in_order(
    suspects: Sequence[Suspect],
    scanned: _Scanned | None,
    chosen: Callable[[Hole], list[Suspect]],
    can_start_replies: bool,
) -> Iterator[Hole]:
    """Without end. Each round comes back to the likeliest functions, and takes in more.

    The first looks only for a slip, which is quickly found. `scanned` is None where nothing can be dictated.
    """
    visits = {suspect.holes[0]: _visits(suspect, scanned) for suspect in suspects}
    additions = {suspect.holes[0]: _additions(suspect) for suspect in suspects}
    for round_number in count(1):
        turns = suspects[: 2 * round_number]
        # With scans, visits are short, and the first function is at fault more often than all the others.
        if scanned:
            turns = [suspects[0], *suspects[: 2 * round_number + 1]]
        for suspect in turns:
            yield from next(visits[suspect.holes[0]])
        if round_number == 1 and len(suspects) > choice.KEPT_IN_FRONT + 1:
            question = replace(suspects[0].holes[0], kind="choice")
            yield question
            suspects = chosen(question)
        for suspect in suspects[: round_number + 2] if can_start_replies else ():
            yield from next(additions[suspect.holes[0]])


def _additions(suspect: Suspect) -> Iterator[list[Hole]]:
    """For each visit, without end."""
    of_kind = {kind: [hole for hole in suspect.additions if hole.kind == kind] for kind in _ADDITIONS_A_VISIT}
    turns = {kind: cycle(holes) for kind, holes in of_kind.items()}
    while True:
        visit: list[Hole] = []
        for kind, most in _ADDITIONS_A_VISIT.items():
            visit += _upwards(list(islice(turns[kind], min(most, len(of_kind[kind])))))
        yield visit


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
        yield islice(holes, min(len(suspect.holes), HOLES_A_VISIT))


def _upwards(holes: Sequence[Hole]) -> list[Hole]:
    """Each started reply is then a part of the last, which the server still has in its cache."""
    return sorted(holes, key=lambda hole: (hole.first, len(hole.start)), reverse=True)
