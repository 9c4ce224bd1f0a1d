"""The parts of suspect functions that the model is asked to write afresh, in the order of trying."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice

from hornet_pipeline.coding.attempts import Hole
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.locating.places import Place
from hornet_pipeline.source.text import indent_of, join_lines, split_lines
from hornet_pipeline.source.tree import Tree

HOLES_A_VISIT = 8
"""Requests for one function in a row. They share a prompt, which the server reads once."""
_LONGEST_BODY = 40
_LINES_BETWEEN_BODIES = 7
_CONTINUES = ("else", "elif", "except", "finally", "catch", "}", ")", "]", "end")


def in_order(holes_by_place: Sequence[Sequence[Hole]]) -> Iterator[Hole]:
    """Without end. Each round comes back to the likeliest places, and takes in two more."""
    visits = [(cycle(holes), min(len(holes), HOLES_A_VISIT)) for holes in holes_by_place]
    for round_number in count(1):
        for holes, length in visits[: 2 * round_number]:
            yield from islice(holes, length)


def holes_of(tree: Tree, place: Place) -> list[Hole]:
    """Single lines come first, the most suspicious at the front. They are cheap, and most likely to do no harm."""
    lines = split_lines(tree.text(place.path) or "")
    language = language_of(place.path)
    head = language.head_lines(join_lines(lines[place.first - 1 : place.last]))
    if head is None:
        return []
    start = place.first + head

    def hole(kind: str, first: int, last: int) -> Hole:
        return Hole(kind, place.path, place.name, place.first, place.last, first, last)

    comments = language.comments(join_lines(lines))
    code = []
    for number in range(start, place.last + 1):
        text = lines[number - 1].strip()
        if text.strip("{}()[];,") and text != comments.get(number - 1, "").strip():
            code.append(number)
    chosen = [number for number in place.lines if number in code] or code
    holes = [hole("line", number, number) for number in chosen]
    # A statement of several lines, or one that is missing before this line.
    holes += [hole("block", number, statement_end(lines, number - 1)) for number in chosen]
    if start <= place.last < start + _LONGEST_BODY:
        for at in range(min(len(chosen), _LINES_BETWEEN_BODIES), len(holes) + 1, _LINES_BETWEEN_BODIES + 1):
            holes.insert(at, hole("body", start, place.last))
    return holes


def statement_end(lines: Sequence[str], start: int) -> int:
    """The index after the statement that begins at `start`, going by indentation."""
    depth = len(indent_of(lines[start]))
    end = start + 1
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if not line.strip():
            continue
        own = len(indent_of(line))
        word = line.strip().partition(" ")[0].rstrip(":;,(")
        if own < depth or (own == depth and word not in _CONTINUES and word[:1] not in _CONTINUES):
            break
        end = at + 1
    return end
