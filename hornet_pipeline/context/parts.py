"""The pieces of a file from which an excerpt is chosen."""

from collections.abc import Container, Sequence
from functools import lru_cache

from hornet_pipeline.languages.base import Definition, Language, Part
from hornet_pipeline.languages.table import language_of

_LONGEST_TYPE = 60
"""Lines up to which a type is shown in one piece."""
_LINES_AROUND = 2


@lru_cache(maxsize=16)
def definitions(path: str, text: str) -> tuple[Definition, ...]:
    return tuple(language_of(path).definitions(text))


def parts_of(path: str, text: str, names: Container[str], lines: Sequence[int]) -> list[Part]:
    """The language's own parts, and more where those would cut or miss one of `names` or `lines`."""
    language = language_of(path)
    parts = language.parts(text)
    # A model that is asked for whole definitions gets a small class in one piece.
    if not language.merges_definitions or not any(part.name for part in parts):
        parts = _with_long_ones_split(parts, text, names)
        had = {(part.name, part.last) for part in parts}
        wanted = _wanted_definitions(path, text, names, lines)
        parts = [*parts, *(part for part in wanted if (part.name, part.last) not in had)]
    line_count = text.count("\n") + 1
    for line in lines:
        if line <= line_count and part_around(line, parts) is None:  # such as a comment between functions
            parts = [*parts, Part(max(1, line - _LINES_AROUND), min(line_count, line + _LINES_AROUND))]
    return parts


def part_around(line: int, parts: Sequence[Part]) -> Part | None:
    """The smallest definition that holds the line, or else its paragraph."""
    around = [part for part in parts if part.first <= line <= part.last]
    return min(around, key=lambda part: (not part.name, part.last - part.first), default=None)


def _with_long_ones_split(parts: Sequence[Part], text: str, names: Container[str]) -> list[Part]:
    """In a long table or function that is not named itself, the goal's words lead to a paragraph."""
    lines, found = text.split("\n"), []
    for part in parts:
        if part.last - part.first <= _LONGEST_TYPE or part.name in names:
            found.append(part)
            continue
        above = part.first - 1
        for paragraph in Language().parts("\n".join(lines[above : part.last])):
            found.append(Part(above + paragraph.first, above + paragraph.last))
    return found


def _wanted_definitions(path: str, text: str, names: Container[str], lines: Sequence[int]) -> list[Part]:
    found = []
    for definition in definitions(path, text):
        name, first, last = definition.name.rpartition(".")[2], definition.first, definition.last
        if definition.kind == "type" and last - first > _LONGEST_TYPE:
            last = first + _LONGEST_TYPE if name in names else first
        if name in names or any(first <= line <= last for line in lines):
            found.append(Part(first, last, name))
    return found
