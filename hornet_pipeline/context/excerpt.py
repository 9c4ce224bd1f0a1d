"""Files as a prompt shows them: whole when small, otherwise the parts that matter."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hornet_pipeline.context.relevance import STRONG, Focus, part_around, scored
from hornet_pipeline.languages.base import Part
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import split_lines

SMALL = 2500
"""A file of this many characters is shown whole if there is room."""
_HELPER_CHARS = 1200
"""Room for what the named parts call, which is seldom what must change."""
_HEAD_CHARS, _TAIL_CHARS = 1500, 600
_MOST_WINDOWS = 4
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

    def holds(self, first: int, last: int) -> bool:
        start, _, end = self.lines.partition("-")
        return not self.lines or int(start) <= first <= last <= int(end)


def size_of(blocks: Sequence[Block]) -> int:
    return sum(block.size for block in blocks)


def show(
    path: str,
    text: str,
    focus: Focus,
    room: int,
    *,
    needed: bool,
    small: int = SMALL,
    with_ends: bool = False,
) -> list[Block]:
    """A file that is not `needed` shows only what the goal or the failure names, which may be nothing.

    `with_ends` adds the file's first and last lines, where something new is most likely to go.
    """
    whole = Block(path, text.removesuffix("\n"))
    if needed and whole.size <= min(room, small):
        return [whole]
    candidates = scored(path, text, focus)
    named = bool(candidates) and candidates[0][1] >= STRONG
    if needed and not named and whole.size <= room:
        return [whole]
    excerpt = _Excerpt(path, text, room)
    if with_ends:
        excerpt.add_ends()
    lines = [*focus.lines.get(path, ()), *focus.changed.get(path, ())]
    for line in focus.changed.get(path, ()):
        changed = part_around(line, [part for part, _ in candidates]) or Part(line, line)
        candidates.insert(1, (changed, STRONG))
    for part, score in candidates:
        if not needed and score < STRONG:
            break
        if named and score < STRONG - 1:  # not even used by a named part
            break
        if named and score < STRONG:
            excerpt.room = min(excerpt.room, _HELPER_CHARS)
        excerpt.add_part(part, lines)
    return _blocks(path, excerpt.lines, sorted(excerpt.chosen))


def needs_sections(text: str, blocks: Sequence[Block], focus: Focus) -> bool:
    """Whether these blocks of one file show a faulted line that cannot be mended by retyping a function."""
    if not blocks or not focus.lines.get(blocks[0].path):
        return False
    parts = language_of(blocks[0].path).parts(text)
    for line in focus.lines[blocks[0].path]:
        part = part_around(line, parts)
        if part is None or not any(block.holds(line, line) for block in blocks):
            continue
        if part.name == "import" or not any(block.holds(part.first, part.last) for block in blocks):
            return True
    return False


class _Excerpt:
    """The lines of one file that are chosen so far."""

    def __init__(self, path: str, text: str, room: int) -> None:
        self.lines = split_lines(text)
        self.chosen: set[int] = set()
        self.room = room
        self.block_cost = len(path) + _BLOCK_COST

    def add_ends(self) -> None:
        numbers = range(1, len(self.lines) + 1)
        head, tail = min(self.room // 2, _HEAD_CHARS), min(self.room // 5, _TAIL_CHARS)
        self._add(self._fitting(numbers, head))
        self._add(self._fitting(reversed(numbers), tail))

    def add_part(self, part: Part, pointed_to: Sequence[int]) -> None:
        """All of it, or else the lines around those that are pointed to."""
        numbers = range(part.first, min(part.last, len(self.lines)) + 1)
        if self._add(numbers, part.header):
            return
        centres = [line for line in pointed_to if line in numbers]
        if not centres and not self.chosen:  # the best part is shown even when only some of it fits
            centres = [part.first]
        for index, centre in enumerate(centres):
            share = self.room // min(len(centres) - index, _MOST_WINDOWS)
            if part.header:
                share -= self.block_cost + len(self.lines[part.header - 1]) + 1
            nearest_first = sorted(numbers, key=lambda number: abs(number - centre))
            self._add(self._fitting(nearest_first, share), part.header)

    def _fitting(self, numbers: Iterable[int], room: int) -> list[int]:
        kept = []
        room -= self.block_cost
        for number in numbers:
            room -= len(self.lines[number - 1]) + 1
            if room < 0:
                break
            kept.append(number)
        return kept

    def _add(self, numbers: Iterable[int], header: int | None = None) -> bool:
        """False if they do not fit."""
        wanted = set(numbers) - self.chosen
        if not wanted:
            return True
        cost = self.block_cost
        if header and header not in self.chosen:
            wanted.add(header)
            cost += self.block_cost
        cost += sum(len(self.lines[number - 1]) + 1 for number in wanted)
        if cost > self.room:
            return False
        self.chosen |= wanted
        self.room -= cost
        return True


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
