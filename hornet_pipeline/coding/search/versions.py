"""The files that one reply can stand for: by a draw, or by a scan's tokens."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations, takewhile

from hornet_pipeline.coding.attempts import Exchange, Hole
from hornet_pipeline.coding.search.holes import statement_end
from hornet_pipeline.coding.search.scans import Doubt, doubts_of
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.elision import first_elision
from hornet_pipeline.languages.mutations import Mutation
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.source.text import (
    Unstorable,
    indent_of,
    join_lines,
    split_lines,
    stored,
    with_lf,
)
from hornet_pipeline.source.tree import Tree

MOST_STATEMENTS = 3
_MOST_FROM_A_SCAN, _MOST_PAIRED = 40, 4
_TOKENS_AROUND = 2
_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.S | re.M)
_NAME = re.compile(r"[^\W\d]\w*")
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
    file = SuspectFile(tree, hole)
    is_cut = reply.finish not in ("stop", "enough")
    changed = list(_changed(file.lines, hole, _drawn(file.lines, hole, opening, reply), is_cut))
    changed += [_everywhere(file.lines, version, hole) for version in changed]
    return [Version(data, hole.is_long_shot) for data in map(file.usable, changed) if data]


def from_edits(tree: Tree, hole: Hole, edits: Sequence[Mutation]) -> list[Version]:
    """The model has not chosen these, and such an edit often passes by accident."""
    file = SuspectFile(tree, hole)
    changed = [split_lines(join_lines(edit.applied_to(file.lines))) for edit in edits]
    return [Version(data, is_long_shot=True) for data in map(file.usable, changed) if data]


def from_scan(tree: Tree, scan: Hole, weights: Mapping[int, float], exchange: Exchange) -> list[Version]:
    """Each differs from the file by about one token, at one place or two, and costs no request."""
    file = SuspectFile(tree, scan)
    lines = file.lines
    own = Counter(_NAME.findall(join_lines(lines[scan.function_first - 1 : scan.function_last])))
    everywhere = Counter(_NAME.findall(join_lines(lines)))
    names = list(dict.fromkeys(name for counts in (own, everywhere) for name, _ in counts.most_common()))
    versions = []
    believed: dict[int, str] = {}
    for doubt in doubts_of(lines, scan, exchange, weights):
        if doubt.line > scan.function_last:
            continue
        for line in with_token(lines[doubt.line - 1], doubt, names):
            version = _with_lines(lines, {doubt.line: line})
            for data in filter(None, map(file.usable, (version, _everywhere(lines, version, scan)))):
                versions.append(Version(data, not doubt.is_preferred))
                if doubt.is_preferred:
                    believed.setdefault(doubt.line, line)
        if len(versions) >= _MOST_FROM_A_SCAN:
            break
    for pair in combinations(list(believed.items())[:_MOST_PAIRED], 2):
        if both := file.usable(_with_lines(lines, dict(pair))):
            versions.append(Version(both, is_long_shot=False))
    return versions


def _with_lines(lines: list[str], new: Mapping[int, str]) -> list[str]:
    return [new.get(number, line) for number, line in enumerate(lines, 1)]


def _everywhere(lines: list[str], version: list[str], hole: Hole) -> list[str]:
    """A change within one line, made wherever the function has the same few tokens. A slip is often copied."""
    changed = [at for at in range(len(lines)) if len(lines) == len(version) and lines[at] != version[at]]
    if len(changed) != 1:
        return version
    old, new = (_SPACED_TOKEN.findall(each[changed[0]].strip()) for each in (lines, version))
    before = _common_start(old, new)
    after = _common_start(old[before:][::-1], new[before:][::-1])
    start, kept = max(0, before - _TOKENS_AROUND), max(0, after - _TOKENS_AROUND)
    was, now = ("".join(tokens[start : len(tokens) - kept]).strip() for tokens in (old, new))
    if not was:
        return version
    numbers = range(hole.function_first + 1, hole.function_last + 1)
    return _with_lines(lines, {number: lines[number - 1].replace(was, now) for number in numbers})


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


class SuspectFile:
    """Where the hole's function parses by itself, the rest of the file is not parsed for each version."""

    def __init__(self, tree: Tree, hole: Hole) -> None:
        self.lines = split_lines(tree.text(hole.path) or "")
        self._tree = tree
        self._hole, self._data, self._language = hole, tree.read(hole.path) or b"", language_of(hole.path)
        self._parsed = (
            join_lines if self._language.syntax_error(self._function_in(self.lines)) else self._function_in
        )
        self._old = self._parsed(self.lines)
        self._old_slips = self._language.slips(self._old)
        self._old_names = {slip.subject for slip in self._old_slips.undefined_names()}
        self._seen = {self._old}

    def usable(self, version: list[str]) -> bytes | None:
        """None unless it is new, parses, and leaves no code pointless: that passes only where tests are thin."""
        language, path, old, new = self._language, self._hole.path, self._old, self._parsed(version)
        if new in self._seen:
            return None
        self._seen.add(new)
        if language.broken_by(path, old, new) or first_elision(language, path, old, new):
            return None
        slips = language.slips(new)
        if slips.has_more_dead_code(self._old_slips):
            return None
        names = {slip.subject for slip in slips.undefined_names()} - self._old_names
        try:
            text = join_lines(version)
            return stored(path, self._data, language.with_imports(self._tree, path, text, names))
        except (Unstorable, Refused):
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
        if drawn and not (hole.follows_scan or hole.is_addition):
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
    if hole.is_addition:
        for new in _added(hole, own, drawn, is_cut):
            yield [*above, *new, *below]
        return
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


def _added(hole: Hole, own: list[str], drawn: list[str], is_cut: bool) -> Iterator[list[str]]:
    """A wider line as drawn, and with its old ending. A guard's first branch, with a closing brace and without."""
    if hole.kind == "wider":
        yield drawn[:1]
        ending = own[0][_common_start(own[0], hole.start) :].strip()
        for at in range(len(hole.start), len(drawn[0])):
            if ending and drawn[0][at] == ending[0]:
                yield [drawn[0][:at] + ending]
        return
    indent = indent_of(hole.start)
    branch = [drawn[0], *takewhile(lambda line: len(indent_of(line)) > len(indent), drawn[1:])]
    if not (is_cut and branch == drawn):
        yield branch
        yield [*branch, indent + "}"]


def statement_ends(drawn: Sequence[str]) -> list[int]:
    """Of the statements that stand at the depth of the first."""
    ends, at = [], 0
    while at < len(drawn) and indent_of(drawn[at]) == indent_of(drawn[0]):
        ends.append(at := statement_end(drawn, at))
        while at < len(drawn) and not drawn[at].strip():
            at += 1
    return ends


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
