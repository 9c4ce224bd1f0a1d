"""The files that one reply can stand for."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from hornet_pipeline.coding.attempts import Exchange, Hole
from hornet_pipeline.coding.search.borrowed_code import pieces_for, put_in, swapped_in
from hornet_pipeline.coding.search.holes import statement_end
from hornet_pipeline.coding.search.scans import doubts_of
from hornet_pipeline.coding.search.token_edits import blends, with_token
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
    file = _File(tree, hole)
    pieces = pieces_for(file.lines, hole)
    places = [number for number in weights if hole.first <= number <= hole.last]
    own = words_of(join_lines(file.lines[hole.function_first - 1 : hole.function_last]))
    longer = filter(None, map(file.usable, put_in(file.lines, places, pieces, words_of(clues) - own)))
    other = filter(None, map(file.usable, swapped_in(file.lines, places, pieces)))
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
        self._seen = {self._old}

    def usable(self, version: list[str]) -> bytes | None:
        """None unless it is new, parses, and leaves no code pointless: that passes only where tests are thin."""
        language, path, old, new = self._language, self._hole.path, self._old, self._parsed(version)
        if new in self._seen:
            return None
        self._seen.add(new)
        if language.broken_by(path, old, new) or first_elision(language, path, old, new):
            return None
        if language.has_new_leftover(old, new):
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
