"""The smallest call that shows the same difference."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .comparing import Trial, Versions
from .values import CALLS, COLLECTIONS, NUMBERS, TEXTS, Value, replaced, size, walk

_ROUNDS, _CALLS_A_ROUND = 14, 24


def shrunk(versions: Versions, trial: Trial, is_alike: Callable[[Trial], bool]) -> Trial:
    """To take something away from a call keeps its cause. Another number may bring another, so it must be alike."""
    if trial.new.state == "hangs":  # each try would take long
        return trial
    tried = {trial.call}
    for _ in range(_ROUNDS):
        changes_a_number = dict(smaller_calls(trial.call))
        calls = [call for call in changes_a_number if call not in tried and size(call) < size(trial.call)]
        calls = sorted(calls, key=size)[:_CALLS_A_ROUND]
        if not calls:
            break
        tried.update(calls)
        for other in versions.trials(calls, within=0.15):
            is_same_kind = other.transition == trial.transition or not (
                trial.old.is_whole and trial.new.is_whole
            )
            if other.paths and is_same_kind and (not changes_a_number[other.call] or is_alike(other)):
                trial = other
                break
    return trial


def smaller_calls(call: Value) -> Iterator[tuple[Value, bool]]:
    for path, value in walk(call):
        if path and value.kind in CALLS:
            yield value._replace(kind="method") if value.kind == "after" else value, False
        for smaller in _smaller(value):
            yield replaced(call, path, smaller), value.kind in NUMBERS


def _smaller(value: Value) -> Iterator[Value]:
    kind, data, parts = value
    if kind in NUMBERS:
        for number in (0, 1, -1, 2, int(data / 10), int(data)) if abs(data) < 1e300 else ():
            yield Value(kind, type(data)(number))
    elif kind in TEXTS:
        for start, end in _stretches(len(data)):
            yield Value(kind, data[:start] + data[end:])
    elif kind in COLLECTIONS:
        for start, end in _stretches(len(parts)):
            yield value.with_parts(parts[:start] + parts[end:])
    elif kind == "then":
        for start, end in _stretches(len(parts) - 1):
            yield value.with_parts(parts[:start] + parts[end:])
    elif kind == "after":
        yield parts[0]
    for at, part in enumerate(parts):
        if part.kind == "keyword" or (part.kind == "argument" and part.data == "*"):
            yield value.with_part(at)


def _stretches(length: int) -> Iterator[tuple[int, int]]:
    """The whole, its halves, and so on down to sixteenths."""
    for count in (1, 2, 4, 8, 16):
        width = max(-(-length // count), 1)
        for start in range(0, length, width):
            yield start, min(start + width, length)
        if width == 1:
            return
