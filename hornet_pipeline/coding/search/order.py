"""Which hole is next. It follows from the requests so far, so a search resumes where it was."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, cycle, islice

from hornet_pipeline.coding.attempts import Hole, Suspect

HOLES_A_VISIT = 8
"""Requests for one function in a row. They share a prompt, which the server reads once."""
_AFTER_A_SCAN, _DOUBTS_A_VISIT, _DRAWS_BESIDE_DOUBTS = 3, 5, 2

Scanned = Callable[[Hole], list[Hole]]
"""The holes that a finished scan points at, the likeliest first."""


def in_order(suspects: Sequence[Suspect], scanned: Scanned | None) -> Iterator[Hole]:
    """Without end. Each round comes back to the likeliest functions, and takes in two more.

    `scanned` is None where nothing can be dictated.
    """
    visits = [_visits(suspect, scanned) for suspect in suspects]
    for round_number in count(1):
        turns = visits[: 2 * round_number]
        if (
            scanned
        ):  # Visits are short then, and the first function is at fault more often than all the others.
            turns = [visits[0], *visits[: 2 * round_number + 1]]
        for visit in turns:
            yield from next(visit)


def _visits(suspect: Suspect, scanned: Scanned | None) -> Iterator[Iterator[Hole]]:
    """Scans come first, then the doubts that they raised. Draws of several samples cost most, and come last."""
    holes, doubted = cycle(suspect.holes), list[Hole]()

    def scan_and_follow(scan: Hole, scanned: Scanned) -> Iterator[Hole]:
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
