"""A change as rows of coloured tokens. No markup is made here: the template escapes every token."""

import re
from collections.abc import Iterable, Iterator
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
    plain = [[("", _shortened(line))] for line in lines]
    lexer = find_lexer_class_for_filename(path)
    if lexer is None or len(text) > MAX_LEXED_CHARS or any(len(line) > MAX_LINE_CHARS for line in lines):
        return plain
    found: list[Tokens] = [[]]
    for token, value in lexer(stripnl=False).get_tokens(text):
        css_class = _css_class(str(token))
        for index, part in enumerate(value.split("\n")):
            if index > 0:
                found.append([])
            if part:
                found[-1].append((css_class, part))
    # A lexer may drop or tidy characters, and a reviewer must see them all.
    lexed = ["".join(part for _, part in tokens) for tokens in found[: len(lines)]]
    if lexed != lines:
        return plain
    return found


def _shortened(line: str) -> str:
    if len(line) > MAX_LINE_CHARS:
        return line[:MAX_LINE_CHARS] + "…"
    return line


def _css_class(token_type: str) -> str:
    for prefix, css_class in _CLASSES.items():
        if token_type.startswith(prefix):
            return css_class
    return ""


def _text(tree: Tree, path: str) -> str | None:
    content = tree.content(path)
    if not content:
        return ""
    # To git, whose line numbers these are, a carriage return alone ends no line.
    return shown(path, re.sub(rb"\r(?!\n)", rb"\\r", content.data))


def _rows(patch: bytes, old: list[Tokens], new: list[Tokens]) -> Iterator[Row]:
    new_number = old_number = None
    old, new = [*old, []], [*new, []]  # a file that is only a byte-order mark has a line for git
    for line in patch.split(b"\n"):
        if hunk := _HUNK.match(line):
            old_number, new_number = int(hunk[1]), int(hunk[2])
            if min(new_number, old_number) > 1:
                yield Row("gap", None, None, [])
        elif line.startswith(b"diff ") or new_number is None or old_number is None:
            new_number = old_number = None
        elif line.startswith(b"+"):
            yield Row("added", None, new_number, new[new_number - 1])
            new_number += 1
        elif line.startswith(b"-"):
            yield Row("removed", old_number, None, old[old_number - 1])
            old_number += 1
        elif line.startswith(b" "):
            yield Row("kept", old_number, new_number, new[new_number - 1])
            new_number, old_number = new_number + 1, old_number + 1


def _note(change: Change) -> str:
    if not change.before:
        return "new"
    if not change.after:
        return "deleted"
    if change.before.mode != change.after.mode:
        return f"mode {change.after.mode}"
    return ""


def diffs(files: Iterable[tuple[Tree, Tree, Change]]) -> list[FileDiff]:
    """Each change comes with the trees before and after it."""
    found = []
    room = MAX_ROWS
    for before, after, change in files:
        path = change.path
        old, new = _text(before, path), _text(after, path)
        if old is None or new is None:
            found.append(FileDiff(path, f"binary {_note(change)}".strip(), [], 0, 0, 0))
            continue
        language = path if room else ""
        patch = after.store.patch(before.id, after.id, path)
        rows = list(_rows(patch, _lines(language, old), _lines(language, new)))
        kinds = [row.kind for row in rows]
        added = kinds.count("added")
        removed = kinds.count("removed")
        found.append(FileDiff(path, _note(change), rows[:room], added, removed, len(rows[room:])))
        room = max(room - len(rows), 0)
    return found
