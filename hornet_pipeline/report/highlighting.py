"""A change as rows of coloured tokens. No markup is made here: the template escapes every token."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hornet_pipeline.source.store import Change
from hornet_pipeline.source.text import shown, split_lines
from hornet_pipeline.source.tree import Tree

MAX_ROWS, MAX_LINE_CHARS, MAX_LEXED_CHARS = 3000, 2000, 200_000
_HUNK = re.compile(rb"@@ -(\d+)\S* \+(\d+)")
_CLASSES = {
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    "Token.Name.Builtin": "number",
    "Token.Name.Function": "name",
    "Token.Name.Class": "name",
    "Token.Name.Decorator": "name",
    "Token.Name.Tag": "name",
}
Tokens = list[tuple[str, str]]
"""Pairs of a CSS class and a text."""


@dataclass(frozen=True)
class Row:
    kind: Literal["kept", "added", "removed", "gap"]
    old: int | None
    new: int | None
    tokens: Tokens


@dataclass(frozen=True)
class FileDiff:
    path: str
    note: str
    rows: list[Row]
    added: int
    removed: int
    left_out: int
    """Rows beyond what a page should hold."""


def _lines(path: str, text: str) -> list[Tokens]:
    """The whole file is read, since a hunk may begin inside a string."""
    from pygments.lexers import find_lexer_class_for_filename

    lines = split_lines(text)
    plain = [[("", line[:MAX_LINE_CHARS] + "…" * (len(line) > MAX_LINE_CHARS))] for line in lines]
    lexer = find_lexer_class_for_filename(path)
    if lexer is None or len(text) > MAX_LEXED_CHARS or any(len(line) > MAX_LINE_CHARS for line in lines):
        return plain
    found: list[Tokens] = [[]]
    for token, value in lexer(stripnl=False).get_tokens(text):
        name = next((name for start, name in _CLASSES.items() if str(token).startswith(start)), "")
        for index, part in enumerate(value.split("\n")):
            found += [[]] if index else []
            found[-1] += [(name, part)] if part else []
    # A lexer may drop or tidy characters, and a reviewer must see them all.
    is_exact = ["".join(part for _, part in tokens) for tokens in found[: len(lines)]] == lines
    return found if is_exact else plain


def _text(tree: Tree, path: str) -> str | None:
    content = tree.content(path)
    # To git, whose line numbers these are, a carriage return alone ends no line.
    return shown(path, re.sub(rb"\r(?!\n)", rb"\\r", content.data)) if content else ""


def _rows(patch: bytes, old: list[Tokens], new: list[Tokens]) -> Iterator[Row]:
    here = there = None
    old, new = [*old, []], [*new, []]  # a file that is only a byte-order mark has a line for git
    for line in patch.split(b"\n"):
        if hunk := _HUNK.match(line):
            there, here = int(hunk[1]), int(hunk[2])
            yield from [Row("gap", None, None, [])] if min(here, there) > 1 else []
        elif line.startswith(b"diff ") or here is None or there is None:
            here = there = None
        elif line.startswith(b"+"):
            yield Row("added", None, here, new[here - 1])
            here += 1
        elif line.startswith(b"-"):
            yield Row("removed", there, None, old[there - 1])
            there += 1
        elif line.startswith(b" "):
            yield Row("kept", there, here, new[here - 1])
            here, there = here + 1, there + 1


def _note(change: Change) -> str:
    if not change.before or not change.after:
        return "deleted" if change.before else "new"
    return "" if change.before.mode == change.after.mode else f"mode {change.after.mode}"


def diffs(before: Tree, after: Tree) -> list[FileDiff]:
    found, room = [], MAX_ROWS
    for change in after.changes_from(before):
        path = change.path
        old, new = _text(before, path), _text(after, path)
        if old is None or new is None:
            found.append(FileDiff(path, f"binary {_note(change)}".strip(), [], 0, 0, 0))
            continue
        language = path if room else ""
        rows = list(
            _rows(after.store.patch(before.id, after.id, path), _lines(language, old), _lines(language, new))
        )
        added, removed = (sum(row.kind == kind for row in rows) for kind in ("added", "removed"))
        found.append(FileDiff(path, _note(change), rows[:room], added, removed, len(rows[room:])))
        room = max(room - len(rows), 0)
    return found
