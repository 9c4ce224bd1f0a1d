"""A change to one file, line by line, and whether a later text still has it."""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from enum import Enum, auto
from typing import AnyStr

_MOST_LINES = 20_000
"""A longer stretch counts as one edit, since comparing it can take minutes."""
_TRAILING_COMMENT = re.compile(rb"[ \t](#|//|/\*|<!--).*")


class Presence(Enum):
    PRESENT = auto()
    EDITED = auto()
    """Its lines are neither the old nor the new ones, so the text alone cannot tell."""
    ABSENT = auto()


@dataclass(frozen=True)
class Hunk:
    old: range
    new: range


def presence(before: bytes, after: bytes, now: bytes) -> Presence:
    """Whether the change from `before` to `after` is in `now`."""
    found = _presence(before.splitlines(), after.splitlines(), now.splitlines())
    # An old line with a remark on it is still the old line.
    if found is Presence.EDITED and _presence(_bare(before), _bare(after), _bare(now)) is Presence.ABSENT:
        return Presence.ABSENT
    return found


def _bare(text: bytes) -> list[bytes]:
    return [_TRAILING_COMMENT.sub(b"", line).strip() for line in text.splitlines()]


def _presence(old: list[bytes], new: list[bytes], current: list[bytes]) -> Presence:
    old_places, new_places = _places(old, current), _places(new, current)
    gained = Counter(current) - Counter(old)
    found = set()
    for hunk in hunks(old, new):
        removed = [number for number in hunk.old if old[number].strip()]
        added = [number for number in hunk.new if new[number].strip()]
        has_old = bool(removed) and all(number in old_places for number in removed)
        has_new = bool(added) and all(number in new_places for number in added)
        if has_old and has_new:
            found.add(Presence.EDITED)
        elif has_old:
            found.add(Presence.ABSENT)
        elif has_new:
            found.add(Presence.PRESENT)
        elif removed:
            is_gone = not added and _is_untouched(hunk.new, new_places)
            found.add(Presence.PRESENT if is_gone else Presence.EDITED)
        elif added:
            has_traces = _resembles([new[number] for number in added], list(gained))
            found.add(Presence.EDITED if has_traces else Presence.ABSENT)
    if found == {Presence.PRESENT}:
        return Presence.PRESENT
    if Presence.ABSENT in found and Presence.PRESENT not in found:
        return Presence.ABSENT
    return Presence.EDITED


def hunks(old: list[AnyStr], new: list[AnyStr]) -> list[Hunk]:
    found = []
    old_start = new_start = 0
    for old_stop, new_stop in _places(old, new).items():
        if old_stop > old_start or new_stop > new_start:
            found.append(Hunk(range(old_start, old_stop), range(new_start, new_stop)))
        old_start, new_start = old_stop + 1, new_stop + 1
    return found


def _places(old: list[AnyStr], new: list[AnyStr]) -> dict[int, int]:
    """In order, where each line that stayed is now. The places before and after the text count as lines."""
    shortest = min(len(old), len(new))
    head = tail = 0
    while head < shortest and old[head] == new[head]:
        head += 1
    while head + tail < shortest and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    places = {number: number for number in range(-1, head)}
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old_middle), len(new_middle)) <= _MOST_LINES:
        for block in SequenceMatcher(None, old_middle, new_middle).get_matching_blocks():
            for offset in range(head, head + block.size):
                places[block.a + offset] = block.b + offset
    for back in range(tail, -1, -1):
        places[len(old) - back] = len(new) - back
    return places


def _is_untouched(lines: range, places: dict[int, int]) -> bool:
    above, below = lines.start - 1, lines.stop
    return above in places and places.get(below) == places[above] + below - above


def _resembles(added: list[bytes], gained: list[bytes]) -> bool:
    """Whether added lines seem to have been moved or reworded."""
    if not set(added).isdisjoint(gained):
        return True
    candidates = [line.strip()[:100] for line in gained[:200]]
    return any(get_close_matches(line.strip()[:100], candidates, 1) for line in added[:20])
