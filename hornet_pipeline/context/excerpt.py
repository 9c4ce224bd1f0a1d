"""Files as a prompt shows them: whole when small, otherwise the parts that matter."""

import re
from dataclasses import dataclass

from hornet_pipeline.context.relevance import STRONG, Focus, scored
from hornet_pipeline.languages.table import language_of

SMALL = 2500
"""A file of this many characters is shown whole if there is room."""
_HELPER_CHARS = 1200
"""Room for what the named parts call, which is seldom what must change."""
_BLOCK_COST = 24


@dataclass(frozen=True)
class Block:
    path: str
    text: str
    lines: str = ""
    """`from-to`, unless it is the whole file."""

    @property
    def fence(self) -> str:
        return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.text))])

    @property
    def language(self) -> str:
        return language_of(self.path).fence_tag

    @property
    def takes_definitions(self) -> bool:
        return language_of(self.path).merges_definitions

    @property
    def size(self) -> int:
        return len(self.text) + len(self.path) + _BLOCK_COST


def show(path: str, text: str, focus: Focus, room: int, *, needed: bool) -> list[Block]:
    """A file that is not `needed` shows only what the goal or the failure names, which may be nothing."""
    whole = Block(path, text.removesuffix("\n"))
    if needed and whole.size <= min(room, SMALL):
        return [whole]
    candidates = scored(path, text, focus)
    named = bool(candidates) and candidates[0][1] >= STRONG
    if needed and not named and whole.size <= room:
        return [whole]
    lines = text.split("\n")
    chosen: set[int] = set()
    for part, score in candidates:
        if not needed and score < STRONG:
            break
        if named and score < STRONG - 1:  # not even used by a named part
            break
        if named and score < STRONG:
            room = min(room, _HELPER_CHARS)
        numbers = (part.header, *range(part.first, part.last + 1))
        wanted = [number for number in numbers if number and number not in chosen]
        overhead = (len(path) + _BLOCK_COST) * (2 if part.header else 1)
        if not chosen:  # the best part is shown even when only some of it fits
            centre = min(focus.lines.get(path, set()) & set(wanted), default=part.first)
            wanted = _nearest(wanted, centre, lines, room - overhead)
        cost = overhead + sum(len(lines[number - 1]) + 1 for number in wanted)
        if wanted and cost <= room:
            chosen.update(wanted)
            room -= cost
    return _blocks(path, lines, sorted(chosen))


def _nearest(numbers: list[int], centre: int, lines: list[str], room: int) -> list[int]:
    kept = []
    for number in sorted(numbers, key=lambda number: abs(number - centre)):
        room -= len(lines[number - 1]) + 1
        if room < 0:
            break
        kept.append(number)
    return kept


def _is_small_gap(between: list[str]) -> bool:
    return len(between) <= 3 and not "".join(between).strip()


def _blocks(path: str, lines: list[str], numbers: list[int]) -> list[Block]:
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and _is_small_gap(lines[ranges[-1][1] : number - 1]):
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return [Block(path, "\n".join(lines[first - 1 : last]), f"{first}-{last}") for first, last in ranges]
