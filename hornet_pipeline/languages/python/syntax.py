"""Parsing and compiling Python source without running it, also where it is written for a newer Python.

Type parameters, `type` statements, freer f-strings, t-strings and `except A, B:` are read through older stand-ins
of the same size. Whether the project's own Python takes them is for the verdict to say.
"""

import ast
import re
import threading
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from hornet_pipeline.languages.base import SyntaxProblem, remembered
from hornet_pipeline.languages.grammar import Grammar

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# Warning filters belong to the whole process.
_FILTERS = threading.Lock()
_OLDEST = (3, 7)
# `feature_version` does not see what later versions allow in f-strings, starred values and decorators.
_LOOSENED = re.compile(r"""\b[rR]?[fFtT][rR]?["']|(?:[\[,]|\b(?:return|yield|in)) *\*\w|^\s*@.*[\[ ]""", re.M)
_GRAMMAR = Grammar("tree_sitter_python:language")
_HEAD = re.compile(
    rb"(?:^|(?<=[;:]))[ \t]*(?:async +)?(?P<word>def|class|type) +(?P<name>[\w\x80-\xff]+) *", re.M
)
_HANDLER = re.compile(rb"^[ \t]*except\*? +[\w.]+(?: *, *[\w.]+)+ *:", re.M)
_TEMPLATE = re.compile(rb"[rR]?[fFtT]")


@remembered(1)
def parse_python(text: str) -> ast.Module | None:
    return parse_afresh(text)


def nodes_in(text: str) -> list[ast.AST]:
    """Empty if it does not parse."""
    module = parse_python(text)
    return list(ast.walk(module)) if module else []


def parse_afresh(text: str) -> ast.Module | None:
    """For a caller that changes the tree."""
    module = _parse(text)
    if module is None and (changes := _stand_ins(text)):
        module = _parse(_in_older_syntax(text, changes))
        if module:
            _keep_originals(module, text, changes)
    return module


def type_parameters(module: ast.Module) -> set[str]:
    """The words of those that stand-ins have replaced, and that the tree therefore does not bind."""
    kept = []
    for node in ast.walk(module):
        if isinstance(node, ast.keyword) and node.arg == "type_params":
            kept.append(ast.unparse(node.value))
        kept.append(getattr(node, "type_comment", None) or "")
    return set(re.findall(r"\w+", " ".join(kept)))


def _parse(text: str, version: tuple[int, int] | None = None) -> ast.Module | None:
    try:
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            return ast.parse(text, feature_version=version)
    except _UNPARSABLE:
        return None


@remembered(2)
def syntax_error(text: str) -> SyntaxProblem | None:
    """What no version of Python would take."""
    problem = _compile_error(text)
    if problem and (changes := _stand_ins(text)):
        return _compile_error(_in_older_syntax(text, changes))
    return problem


def depends_on_version(text: str) -> bool:
    """Whether one version of Python may take it, and another not."""
    if _LOOSENED.search(text) or _parse(text, _OLDEST) is None:
        return syntax_error(text) is None
    return False


def _compile_error(text: str) -> SyntaxProblem | None:
    """Compiles, because a `return` outside a function gets past the parser."""
    try:
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            compile(text, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return SyntaxProblem(error.lineno or 1, error.msg)
    except _UNPARSABLE as error:
        return SyntaxProblem(1, str(error) or type(error).__name__)
    return None


@dataclass(frozen=True)
class _StandIn:
    start: int
    """In bytes."""
    original: bytes
    older: bytes


def _stand_ins(text: str) -> list[_StandIn]:
    """In order."""
    data = text.encode(errors="replace")
    quoted = list(_strings_and_comments(text))
    masked = bytearray(data)
    found = []
    for start, end in quoted:
        masked[start:end] = re.sub(rb"[^\n]", b"?", data[start:end])
        if _TEMPLATE.match(data, start):
            found.append(_StandIn(start, data[start:end], _plain_string(data[start:end])))
    code = bytes(masked)
    found += _heads(data, code)
    for handler in _HANDLER.finditer(code):
        found.append(_StandIn(handler.start(), handler[0], handler[0].replace(b",", b"|")))
    return sorted(found, key=lambda each: each.start)


def _in_older_syntax(text: str, changes: list[_StandIn]) -> str:
    """Every line and column stays where it is."""
    data = bytearray(text.encode(errors="replace"))
    for change in reversed(changes):
        data[change.start : change.start + len(change.original)] = change.older
    return data.decode(errors="replace")


def _keep_originals(module: ast.Module, text: str, changes: list[_StandIn]) -> None:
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


def _heads(data: bytes, code: bytes) -> Iterator[_StandIn]:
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
        yield _StandIn(start, data[start:end], name + re.sub(rb" ?\n", b"\\\\\n", blank))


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
