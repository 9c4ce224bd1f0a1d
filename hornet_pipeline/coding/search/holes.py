"""The parts of a suspect function that the model is asked about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hornet_pipeline.coding.attempts import Hole
from hornet_pipeline.coding.prefill import leading_indent
from hornet_pipeline.languages.base import Layout
from hornet_pipeline.languages.mutations import Mutation
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.locating.place import Place
from hornet_pipeline.source.text import indent_of, join_lines, split_lines
from hornet_pipeline.source.tree import Tree

_LONGEST_BODY = 40
_LINES_BETWEEN_BODIES = 7
_SCAN_CHARS = 450
_CONTRAST = 3
"""Lines of one function differ little in their scores, and yet the first are far likelier."""
_LINES_ABOVE_A_SCAN = 8
_MOST_ARGUMENTS = 3
_CONTINUES = ("else", "elif", "except", "finally", "catch", "}", ")", "]", "end")


@dataclass(frozen=True)
class Suspect:
    """A function that a search may change."""

    weights: dict[int, float]
    """For its lines of code that a failing test ran. The most suspicious has 1."""
    scans: tuple[Hole, ...]
    """Stretches that together hold those lines."""
    holes: tuple[Hole, ...]
    """Single lines come first. They are cheap, and least likely to do harm."""
    additions: tuple[Hole, ...]
    """For a case that the function misses. Each has a start from which the model cannot write the old code."""
    passing_tests: tuple[str, ...]
    mending_edits: tuple[Mutation, ...]

    @property
    def name(self) -> str:
        return self.holes[0].name


def suspect_at(tree: Tree, place: Place) -> Suspect | None:
    """None unless the place is a function with code on lines of its own."""
    lines = split_lines(tree.text(place.path) or "")
    language = language_of(place.path)
    head = language.head_lines(join_lines(lines[place.first - 1 : place.last]))
    if head is None:
        return None
    body = place.first + head
    comments = language.comments(join_lines(lines))
    code = []
    for number in range(body, place.last + 1):
        text = lines[number - 1].strip()
        if text.strip("{}()[];,") and text != comments.get(number - 1, "").strip():
            code.append(number)
    chosen = [number for number in place.lines if number in code] or code
    if not chosen:
        return None
    scores = dict(zip(place.lines, place.line_scores, strict=False))
    weights = {number: (scores.get(number, 1) / scores.get(chosen[0], 1)) ** _CONTRAST for number in chosen}
    stretches = _stretches(lines, chosen)

    layout = language.layout(join_lines(lines))

    def hole(kind: str, first: int, last: int, start: str = "") -> Hole:
        top = next((top for top, bottom in stretches if top <= first <= bottom), first)
        shown_from = max(body, top - _LINES_ABOVE_A_SCAN)
        start = start or leading_indent(lines[first - 1])
        return Hole(kind, place.path, place.name, place.first, place.last, first, last, start, shown_from)

    holes = [hole("line", number, number) for number in chosen]
    # A statement of several lines, or one that is missing before this line.
    holes += [hole("block", number, last_line_of(layout, lines, number)) for number in chosen]
    holes = [replace(each, is_gap=True) for each in holes]
    if place.last < body + _LONGEST_BODY:
        for at in range(min(len(chosen), _LINES_BETWEEN_BODIES), len(holes) + 1, _LINES_BETWEEN_BODIES + 1):
            holes.insert(at, hole("body", body, place.last))
    scans = tuple(hole("scan", *stretch) for stretch in stretches)
    case = ", ".join(place.odd_arguments[:_MOST_ARGUMENTS])
    additions = [
        replace(hole(*each), case=case) for each in dict.fromkeys(_additions(layout, lines, code[0], chosen))
    ]
    return Suspect(weights, scans, tuple(holes), tuple(additions), place.passing_tests, place.mending_edits)


def _additions(
    layout: Layout, lines: Sequence[str], first: int, chosen: Sequence[int]
) -> Iterator[tuple[str, int, int, str]]:
    """Each with its kind, lines and start: a guard at the top, and then what the likeliest lines allow."""

    def guard(number: int, start: str = "") -> tuple[str, int, int, str]:
        return "guard", number, number - 1, start or f"{indent_of(lines[number - 1])}if"

    yield guard(first)
    for number in chosen:
        line = lines[number - 1]
        for end in layout.open_ends:
            if end.line == number and not line[end.column :].startswith(","):
                yield from (("wider", number, number, line[: end.column] + join) for join in end.joins)
        if number in layout.branches:
            yield guard(*layout.branches[number])
        elif number in layout.statements:
            yield guard(number)


def _stretches(lines: Sequence[str], chosen: Sequence[int]) -> list[tuple[int, int]]:
    """Each grows from the most suspicious line that is left, towards the next most suspicious."""
    left, stretches = list(chosen), list[tuple[int, int]]()
    while left:
        first = last = left[0]
        for number in left:
            top, bottom = min(first, number), max(last, number)
            overlaps = any(top <= start <= bottom for start, _ in stretches)
            if (
                not overlaps
                and len(join_lines([line.strip() for line in lines[top - 1 : bottom]])) <= _SCAN_CHARS
            ):
                first, last = top, bottom
        stretches.append((first, last))
        left = [number for number in left if not first <= number <= last]
    return stretches


def last_line_of(layout: Layout, lines: Sequence[str], number: int) -> int:
    """Of the statement that begins on this line. For a part of one, such as a branch, indentation must tell."""
    return layout.statements.get(number) or statement_end(lines, number - 1)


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
