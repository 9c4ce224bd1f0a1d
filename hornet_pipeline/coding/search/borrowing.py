"""Versions made of other functions' code, which cost no request."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from hornet_pipeline.coding.attempts import Hole
from hornet_pipeline.coding.search.holes import statement_end
from hornet_pipeline.coding.search.versions import MOST_STATEMENTS, SuspectFile, Version, blends
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import (
    indent_of,
    join_lines,
    words_of,
)
from hornet_pipeline.source.tree import Tree

_MOST_PUT_IN, _MOST_SWAPPED_IN = 15, 5
_NEAREST_FUNCTIONS = 200
_MOST_LINES = 5
_MOST_PIECES, _PLACES_EACH = 40, 3
_LEAST_LIKENESS = 0.5
_BOUND = re.compile(r"(?:\bfor|\bas) \w+|(?<![\w.])\w+(?= :?= |, .* = )|(?:\bdef|\bfunction) \w*\(.*")
_VARIABLE = re.compile(r"(?<![\w.])\w+")


def from_other_functions(tree: Tree, hole: Hole, weights: Mapping[int, float], clues: str) -> list[Version]:
    """What one function lacks, a function like it often has."""
    file = SuspectFile(tree, hole)
    pieces = _pieces_for(file.lines, hole)
    places = [number for number in weights if hole.first <= number <= hole.last]
    own = words_of(join_lines(file.lines[hole.function_first - 1 : hole.function_last]))
    longer = filter(None, map(file.usable, _put_in(file.lines, places, pieces, words_of(clues) - own)))
    other = filter(None, map(file.usable, _swapped_in(file.lines, places, pieces)))
    chosen = [*islice(longer, _MOST_PUT_IN), *islice(other, _MOST_SWAPPED_IN)]
    return [Version(data, is_long_shot=True) for data in chosen]


@dataclass(frozen=True)
class _Piece:
    """A statement or a few, without their indent, and the lines that stood above and below them."""

    code: tuple[str, ...]
    above: str
    below: str


def _pieces_for(lines: list[str], hole: Hole) -> list[_Piece]:
    """Those that the hole's function does not hold yet, and that need no variable which it lacks."""
    others = []
    for definition in language_of(hole.path).definitions(join_lines(lines)):
        if definition.kind == "function" and not definition.first <= hole.function_first <= definition.last:
            others.append(definition)
    others.sort(key=lambda definition: abs(definition.first - hole.function_first))
    own, found = lines[hole.function_first - 1 : hole.function_last], list[_Piece]()
    for other in others[:_NEAREST_FUNCTIONS]:
        found += _pieces_of(hole.path, lines[other.first - 1 : other.last], own)
    return found


def _pieces_of(path: str, function: list[str], own: list[str]) -> Iterator[_Piece]:
    language = language_of(path)
    head = language.head_lines(join_lines(function))
    if head is None:
        return
    comments = language.comments(join_lines(function))
    body = [
        function[at]
        for at in range(head, len(function))
        if function[at].strip() != comments.get(at, "").strip()
    ]
    signature = join_lines(function[:head]).partition(")")[0]
    lacking = (words_of(signature) | _bound_in(body)) - words_of(join_lines(own))
    present = {line.strip() for line in own}
    for start, first in enumerate(body):
        end, indent = start, indent_of(first)
        for _ in range(MOST_STATEMENTS):
            if end == len(body) or indent_of(body[end]) != indent or body[end].strip() in present:
                break
            end = statement_end(body, end)
            code = body[start:end]
            needed = set(_VARIABLE.findall(join_lines(code))) - _bound_in(code)
            if len(code) > _MOST_LINES or needed & lacking:
                break
            above, below = "".join(body[start - 1 : start]), "".join(body[end : end + 1])
            yield _Piece(tuple(line.removeprefix(indent) for line in code), above.strip(), below.strip())


def _bound_in(lines: list[str]) -> set[str]:
    return words_of(" ".join(_BOUND.findall(join_lines(lines))))


def _put_in(
    lines: list[str], places: Sequence[int], pieces: Sequence[_Piece], clues: set[str]
) -> Iterator[list[str]]:
    """The file with a piece before one of the places, the likeliest first.

    A piece is likely if it has a rare word of the clues, is a block that several functions have,
    or stood beside the same lines.
    """
    copies = Counter(piece.code for piece in pieces)
    spread = Counter(word for code in copies for word in words_of(code[0]))
    neighbours = {}
    for at in places:
        above = next((line for line in reversed(lines[: at - 1]) if line.strip()), "")
        neighbours[at] = above.strip(), lines[at - 1].strip()
    scores: dict[tuple[str, ...], dict[int, float]] = {}
    for piece in pieces:
        score = sum(1 / max(1, spread[word]) for word in sorted(clues & words_of(join_lines(piece.code))))
        if len(piece.code) > 1 and copies[piece.code] > 1:
            score += 1
        by_place = scores.setdefault(piece.code, dict.fromkeys(places, 0))
        for at, (above, below) in neighbours.items():
            by_place[at] = max(by_place[at], score + (piece.above == above) + (piece.below == below))
    for code in sorted(scores, key=lambda code: -max(scores[code].values(), default=0))[:_MOST_PIECES]:
        for at, score in sorted(scores[code].items(), key=lambda pair: -pair[1])[:_PLACES_EACH]:
            if score:
                indent = indent_of(lines[at - 1])
                yield [*lines[: at - 1], *(indent + line for line in code), *lines[at - 1 :]]


def _swapped_in(lines: list[str], places: Sequence[int], pieces: Sequence[_Piece]) -> Iterator[list[str]]:
    """The file with a line in place of one that is much like it, whole and by each of their differences."""
    others = {piece.code[0]: words_of(piece.code[0]) for piece in pieces}
    pairs = []
    for at in places:
        own = words_of(lines[at - 1])
        for other, words in others.items():
            likeness = len(own & words) / max(1, len(own | words))
            if likeness >= _LEAST_LIKENESS:
                pairs.append((likeness, at, other))
    for _, at, other in sorted(pairs, key=lambda pair: -pair[0])[:_MOST_PIECES]:
        old = lines[at - 1]
        new = indent_of(old) + other
        for line in (new, *blends(old, new)):
            yield [*lines[: at - 1], line, *lines[at:]]
