"""The project's own lines that a text points to, and those that a change wrote."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from hornet_pipeline.languages.tracebacks import (
    Frame,
    find_file,
    find_line,
    frames_in,
    innermost_first,
    tidied,
)
from hornet_pipeline.source.text import matching_lines, split_lines
from hornet_pipeline.source.tree import Tree

MOST_CALLS = 8
"""Of a stack trace, only the innermost frames in the project count."""
_MOST_FRAMES, _MOST_WORDS, _MOST_CHANGES = 400, 60, 20
_FILE_NAME = re.compile(r"(?<![\w./\\-])[\w./\\-]+\.\w+\b(?!\()")


class Location(NamedTuple):
    path: str
    line: int
    """0 where only the file is known."""


@lru_cache(maxsize=16)
def places_in(text: str, tree: Tree) -> tuple[Location, ...]:
    """The crashing frame first, or else the first message."""
    places: dict[Location, None] = {}
    text_of = cache(tree.text)
    calls = 0
    for frame in innermost_first(frames_in(text), text)[:_MOST_FRAMES]:
        if frame.is_call and calls == MOST_CALLS:
            continue
        path = find_file(frame, tree)
        if path and (code := text_of(path)):
            places[Location(path, find_line(frame, path, code))] = None
            calls += frame.is_call
    return tuple(places)


@lru_cache(maxsize=16)
def files_in(text: str, tree: Tree) -> tuple[str, ...]:
    """The files that a text names, with or without a line."""
    found = []
    for word in list(dict.fromkeys(_FILE_NAME.findall(text)))[:_MOST_WORDS]:
        path = find_file(Frame(tidied(word), 0), tree)
        if path:
            found.append(path)
    return tuple(dict.fromkeys(found))


def changed_places(before: Tree, after: Tree) -> list[Location]:
    """The first line of each run of new lines, in the files that both trees have."""
    places = []
    for path in after.changed_from(before):
        old, new = split_lines(before.text(path) or ""), split_lines(after.text(path) or "")
        kept = matching_lines(old, new)
        changed = {index for index, line in enumerate(new) if old and index not in kept and line.strip()}
        starts = sorted(index for index in changed if index - 1 not in changed)
        places += [Location(path, index + 1) for index in starts[:_MOST_CHANGES]]
    return places


def lines_by_file(places: Iterable[Location]) -> dict[str, list[int]]:
    """Files and lines keep their order."""
    found: dict[str, list[int]] = {}
    for path, line in places:
        lines = found.setdefault(path, [])
        if line and line not in lines:
            lines.append(line)
    return found
