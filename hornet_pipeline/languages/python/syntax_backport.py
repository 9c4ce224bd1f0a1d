"""Syntax that is newer than the Python which runs Hornet, read through older stand-ins of the same size.

That is type parameters, `type` statements, freer f-strings, t-strings and `except A, B:`.
Whether the project's own Python takes them is for the verdict to say.
"""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from hornet_pipeline.languages.grammar import Grammar

_GRAMMAR = Grammar("tree_sitter_python:language")
_HEAD = re.compile(
    rb"(?:^|(?<=[;:]))[ \t]*(?:async +)?(?P<word>def|class|type) +(?P<name>[\w\x80-\xff]+) *", re.M
)
_HANDLER = re.compile(rb"^[ \t]*except\*? +[\w.]+(?: *, *[\w.]+)+ *:", re.M)
_TEMPLATE = re.compile(rb"[rR]?[fFtT]")


@dataclass(frozen=True)
class StandIn:
    start: int
    """In bytes."""
    original: bytes
    older: bytes


def stand_ins(text: str) -> list[StandIn]:
    """In order."""
    data = text.encode(errors="replace")
    quoted = list(_strings_and_comments(text))
    masked = bytearray(data)
    found = []
    for start, end in quoted:
        masked[start:end] = re.sub(rb"[^\n]", b"?", data[start:end])
        if _TEMPLATE.match(data, start):
            found.append(StandIn(start, data[start:end], _plain_string(data[start:end])))
    code = bytes(masked)
    found += _heads(data, code)
    for handler in _HANDLER.finditer(code):
        found.append(StandIn(handler.start(), handler[0], handler[0].replace(b",", b"|")))
    return sorted(found, key=lambda each: each.start)


def in_older_syntax(text: str, changes: list[StandIn]) -> str:
    """Every line and column stays where it is."""
    data = bytearray(text.encode(errors="replace"))
    for change in reversed(changes):
        data[change.start : change.start + len(change.original)] = change.older
    return data.decode(errors="replace")


def keep_originals(module: ast.Module, text: str, changes: list[StandIn]) -> None:
    """Writes what was replaced into the tree, so that two trees differ wherever their texts do."""
    starts = [0, *(found.end() for found in re.finditer(rb"\n", text.encode(errors="replace")))]
    by_line: dict[int, str] = {}
    for change in changes:
        line = bisect_right(starts, change.start)
        by_line[line] = by_line.get(line, "") + change.original.decode(errors="replace")
    for node in list(ast.walk(module)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            lines = range(node.lineno, (node.end_lineno or 0) + 1)
            node.value += "".join(by_line.get(line, "") for line in lines)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign):
            node.type_comment = by_line.get(node.lineno)
        elif isinstance(node, ast.ClassDef) and node.lineno in by_line:
            note = ast.keyword("type_params", ast.Constant(by_line[node.lineno]))
            node.keywords.append(ast.fix_missing_locations(ast.copy_location(note, node)))


def _strings_and_comments(text: str) -> Iterator[tuple[int, int]]:
    pending = [_GRAMMAR.parse(text)]
    while pending:
        node = pending.pop()
        if node.type == "comment" or (node.type == "string" and not node.has_error):
            yield node.start_byte, node.end_byte
        else:
            pending += node.children


def _plain_string(original: bytes) -> bytes:
    blank = re.sub(rb"[^\n]", b" ", original)
    if b"\n" not in blank:
        return b'"' + blank[2:] + b'"'
    first, *middle, last = blank.split(b"\n")
    return b"\n".join([b'"""' + first[3:], *middle, last[3:] + b'"""'])


def _heads(data: bytes, code: bytes) -> Iterator[StandIn]:
    """`code` is `data` without its strings and comments."""
    for head in _HEAD.finditer(code):
        end = _after_brackets(code, head.end())
        if head["word"] == b"type" and re.match(rb" *=(?!=)", code[end : end + 80]):
            start, name = head.start("word"), head["name"]
        elif head["word"] != b"type" and end > head.end():
            start, name = head.end(), b""
        else:
            continue
        blank = re.sub(rb"[^\n]", b" ", data[start + len(name) : end])
        yield StandIn(start, data[start:end], name + re.sub(rb" ?\n", b"\\\\\n", blank))


def _after_brackets(code: bytes, start: int) -> int:
    """`start`, unless square brackets open there and close again."""
    if code[start : start + 1] != b"[":
        return start
    depth = 0
    for bracket in re.compile(rb"[][]").finditer(code, start):
        depth += 1 if bracket[0] == b"[" else -1
        if not depth:
            return bracket.end()
    return start
