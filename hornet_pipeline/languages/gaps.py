"""The runs of old lines that a retyped file lacks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.losses import FileChange, Loss
from hornet_pipeline.source.text import matching_lines, split_lines

_FEW_LINES = 8


@dataclass(frozen=True)
class Gap:
    """Its lines are stripped. Those without a word, such as closing brackets, do not count."""

    lost: dict[int, str]
    """By their place in the old text, counted from 0."""
    replacement: list[str]
    """The new lines that stand in their place."""

    @property
    def end(self) -> int:
        return max(self.lost) + 1


def has_words(line: str) -> bool:
    return bool(re.search(r"\w", line))


def gaps_in(change: FileChange) -> Iterator[Gap]:
    old = [(at, line.strip()) for at, line in enumerate(split_lines(change.old)) if has_words(line)]
    new = [line.strip() for line in split_lines(change.new) if has_words(line)]
    origins = matching_lines([line for _, line in old], new)
    kept = {there: here for here, there in origins.items()}
    start = 0
    for there in [*sorted(kept), len(old)]:
        if there > start:
            # The lines around the gap may have moved apart, so new lines are sought beside each.
            below = kept[start - 1] + 1 if start else 0
            above = kept.get(there, len(new)) - 1
            places = set()
            while below < len(new) and below not in origins:
                places.add(below)
                below += 1
            while above >= 0 and above not in origins:
                places.add(above)
                above -= 1
            yield Gap(dict(old[start:there]), [new[at] for at in sorted(places)])
        start = there + 1


def loss_of(path: str, lines: list[str]) -> Loss:
    return Loss(path, "lines", Item(lines[0], "section", "\n".join(lines)))


def omission_of(change: FileChange, gap: Gap, lines: list[str]) -> Loss:
    """It is certain where the file just stops, or where much goes."""
    old = split_lines(change.old)
    is_small = len(lines) <= _FEW_LINES and 4 * len(lines) <= len(old)
    is_doubtful = is_small and any(map(has_words, old[gap.end :]))
    first = next(at for at, line in gap.lost.items() if line == lines[0]) + 1
    item = Item(lines[0], "section", "\n".join(lines), first=first)
    return Loss(change.path, "lines", item, is_doubtful=is_doubtful)
