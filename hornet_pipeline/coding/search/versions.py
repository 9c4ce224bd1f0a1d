"""The files that one reply can stand for: by a draw, by a scan's tokens, or by other functions' code."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from hornet_pipeline.coding.attempts import Exchange, Hole
from hornet_pipeline.coding.search.holes import statement_end
from hornet_pipeline.coding.search.scans import Doubt, doubts_of
from hornet_pipeline.languages.elision import first_elision
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.source.text import (
    Unstorable,
    indent_of,
    join_lines,
    split_lines,
    stored,
    with_lf,
    words_of,
)
from hornet_pipeline.source.tree import Tree

MOST_STATEMENTS = 3
_MOST_FROM_A_SCAN = 40
_MOST_PUT_IN, _MOST_SWAPPED_IN = 15, 5
_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.S | re.M)
_NAME = re.compile(r"[^\W\d]\w*")
_NEAREST_FUNCTIONS = 200
_MOST_LINES = 5
_MOST_PIECES, _PLACES_EACH = 40, 3
_LEAST_LIKENESS = 0.5
_BOUND = re.compile(r"(?:\bfor|\bas) \w+|(?<![\w.])\w+(?= :?= |, .* = )|(?:\bdef|\bfunction) \w*\(.*")
_VARIABLE = re.compile(r"(?<![\w.])\w+")
_TOKEN = re.compile(r"\w+|[<>=!+\-*/%&|^~]+|\S")
_SPACED_TOKEN = re.compile(rf"\s*(?:{_TOKEN.pattern})")
_MOST_NAMES = 2
_MOST_SKIPPED = 2
_MOST_BLENDS = 3


@dataclass(frozen=True)
class Version:
    data: bytes
    is_long_shot: bool


def from_draw(tree: Tree, hole: Hole, opening: str, reply: Reply) -> list[Version]:
    file = _File(tree, hole)
    is_cut = reply.finish not in ("stop", "enough")
    changed = _changed(file.lines, hole, _drawn(file.lines, hole, opening, reply), is_cut)
    return [Version(data, hole.is_long_shot) for data in map(file.usable, changed) if data]


def from_other_functions(tree: Tree, hole: Hole, weights: Mapping[int, float], clues: str) -> list[Version]:
    """What one function lacks, a function like it often has."""
    file = _File(tree, hole)
    pieces = _pieces_for(file.lines, hole)
    places = [number for number in weights if hole.first <= number <= hole.last]
    own = words_of(join_lines(file.lines[hole.function_first - 1 : hole.function_last]))
    longer = filter(None, map(file.usable, _put_in(file.lines, places, pieces, words_of(clues) - own)))
    other = filter(None, map(file.usable, _swapped_in(file.lines, places, pieces)))
    chosen = [*islice(longer, _MOST_PUT_IN), *islice(other, _MOST_SWAPPED_IN)]
    return [Version(data, is_long_shot=True) for data in chosen]


def from_scan(tree: Tree, scan: Hole, weights: Mapping[int, float], exchange: Exchange) -> list[Version]:
    """Each differs from the file by about one token, and costs no request."""
    file = _File(tree, scan)
    lines = file.lines
    own = Counter(_NAME.findall(join_lines(lines[scan.function_first - 1 : scan.function_last])))
    everywhere = Counter(_NAME.findall(join_lines(lines)))
    names = list(dict.fromkeys(name for counts in (own, everywhere) for name, _ in counts.most_common()))
    versions = []
    for doubt in doubts_of(lines, scan, exchange, weights):
        if doubt.line > scan.function_last:
            continue
        for line in with_token(lines[doubt.line - 1], doubt, names):
            if data := file.usable([*lines[: doubt.line - 1], line, *lines[doubt.line :]]):
                versions.append(Version(data, not doubt.is_preferred))
        if len(versions) >= _MOST_FROM_A_SCAN:
            break
    return versions


class _File:
    """Where the hole's function parses by itself, the rest of the file is not parsed for each version."""

    def __init__(self, tree: Tree, hole: Hole) -> None:
        self.lines = split_lines(tree.text(hole.path) or "")
        self._hole, self._data, self._language = hole, tree.read(hole.path) or b"", language_of(hole.path)
        self._parsed = (
            join_lines if self._language.syntax_error(self._function_in(self.lines)) else self._function_in
        )
        self._old = self._parsed(self.lines)
        self._old_slips = self._language.slips(self._old)
        self._seen = {self._old}

    def usable(self, version: list[str]) -> bytes | None:
        """None unless it is new, parses, and leaves no code pointless: that passes only where tests are thin."""
        language, path, old, new = self._language, self._hole.path, self._old, self._parsed(version)
        if new in self._seen:
            return None
        self._seen.add(new)
        if language.broken_by(path, old, new) or first_elision(language, path, old, new):
            return None
        if language.slips(new).has_more_dead_code(self._old_slips):
            return None
        try:
            return stored(path, self._data, join_lines(version))
        except Unstorable:
            return None

    def _function_in(self, version: list[str]) -> str:
        last = self._hole.function_last + len(version) - len(self.lines)
        return textwrap.dedent(join_lines(version[self._hole.function_first - 1 : last]))


def _drawn(lines: list[str], hole: Hole, opening: str, reply: Reply) -> list[str]:
    """The code that the model wrote for the hole, from its first line on."""
    text = with_lf(reply.text)
    indent = indent_of(next((line for line in lines[hole.first - 1 :] if line.strip()), ""))
    if text.startswith(opening) or hole.follows_scan:
        written = re.split(r"(?m)^[ \t]*```", text.removeprefix(opening))[0]
        drawn = [line.rstrip() for line in split_lines(hole.start + written)]
        if drawn and not hole.follows_scan:
            drawn[0] = indent + drawn[0].lstrip()
        return drawn
    # Where no reply can be started, the model is asked for the missing code alone, and may send more.
    block = _FENCED.search(text)
    drawn = split_lines(textwrap.dedent(block[1] if block else text.strip("`\n")).strip("\n"))
    above = [line.strip() for line in lines[hole.function_first - 1 : hole.first - 1] if line.strip()]
    if drawn and above and drawn[0].strip() == above[0]:
        repeated = [at for at, line in enumerate(drawn) if line.strip() == above[-1]]
        drawn = split_lines(textwrap.dedent(join_lines(drawn[repeated[0] + 1 :]))) if repeated else []
    return [(indent + line).rstrip() for line in drawn]


def _changed(lines: list[str], hole: Hole, drawn: list[str], is_cut: bool) -> Iterator[list[str]]:
    while drawn and not drawn[0].strip():
        drawn = drawn[1:]
    if not drawn:
        return
    last = hole.first if hole.kind == "scan" else hole.last
    above, own, below = lines[: hole.first - 1], lines[hole.first - 1 : last], lines[last:]
    if hole.kind == "body":
        head = lines[hole.function_first - 1]
        end = statement_end([head, *drawn], 0) - 1
        body = drawn[:end]
        has_lost_brace = own[-1].strip() in ("}", "};", "end") and indent_of("".join(body[-1:])) != indent_of(
            head
        )
        if body and not (is_cut and end == len(drawn)):
            yield [*above, *body, *(own[-1:] if has_lost_brace else ()), *below]
        return
    if own and drawn[0] == next((line for line in below if line.strip()), None):
        yield [*above, *below]  # the model has gone on as if this were not there
        return
    ends = [1] if hole.kind == "line" else statement_ends(drawn)[:MOST_STATEMENTS]
    for end in ends:
        new = drawn[:end]
        if new == own or (is_cut and end == len(drawn)):
            return
        yield [*above, *new, *below]
        yield [*above, *new, *own, *below]
    if own:
        for line in (drawn[0], *blends(own[0], drawn[0])):
            yield [*above, line, *own[1:], *below]


def statement_ends(drawn: Sequence[str]) -> list[int]:
    """Of the statements that stand at the depth of the first."""
    ends, at = [], 0
    while at < len(drawn) and indent_of(drawn[at]) == indent_of(drawn[0]):
        ends.append(at := statement_end(drawn, at))
        while at < len(drawn) and not drawn[at].strip():
            at += 1
    return ends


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


def with_token(old: str, doubt: Doubt, names: Sequence[str]) -> Iterator[str]:
    """The model's token in place of the old one, before it, or moved up from further on.

    It may be only the start of a name. `names` are those that it could be, the likeliest first.
    """
    if doubt.ends_line:
        yield doubt.start
        return
    tokens = [token for token in _TOKEN.finditer(old) if token.end() > doubt.column]
    words = _TOKEN.findall(doubt.start)
    if not tokens or not doubt.start[doubt.column :].strip():
        return
    word, replaced = words[-1], tokens[0]
    head = doubt.start.rstrip().removesuffix(word)
    for name in _completed(word, names):
        yield head + name + old[replaced.end() :]
    if replaced.start() < doubt.column:
        return
    if word in names or not word.isidentifier():
        yield f"{doubt.start} {old[replaced.start() :]}"
    for later in tokens[1 : 1 + _MOST_SKIPPED]:
        if later[0].startswith(word):
            yield head + old[later.start() :]
    first, second, rest = _two_arguments(old[replaced.start() :])
    if second.startswith(word):
        yield f"{head}{second}, {first}{rest}"


def _completed(word: str, names: Sequence[str]) -> list[str]:
    if not word.isidentifier():
        return [word]
    return [name for name in names if name.startswith(word)][:_MOST_NAMES] or [word]


def _two_arguments(text: str) -> tuple[str, str, str]:
    """The two that the text begins with, and what follows them. All are empty if there are fewer."""
    depth, ends = 0, []
    for at, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (depth == 0 and character == ","):
            ends.append(at)
        if depth < 0:
            break
    if len(ends) < 2:
        return "", "", ""
    return text[: ends[0]], text[ends[0] + 1 : ends[1]].strip(), text[ends[1] :]


def blends(old: str, new: str) -> list[str]:
    """Where a drawn line differs from the old one in several places: each difference alone."""
    ours, theirs = _SPACED_TOKEN.findall(old), _SPACED_TOKEN.findall(new)
    matcher = SequenceMatcher(None, [*map(str.strip, ours)], [*map(str.strip, theirs)], autojunk=False)
    differences = [opcode[1:] for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    if len(differences) < 2 or matcher.ratio() < 0.5:
        return []
    found = []
    for start, end, new_start, new_end in differences[:_MOST_BLENDS]:
        found.append("".join([*ours[:start], *theirs[new_start:new_end], *ours[end:]]))
    return found
