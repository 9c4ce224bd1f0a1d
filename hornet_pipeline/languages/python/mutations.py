"""Small edits to changed lines that ought to make some check fail.

An edit that cannot change behaviour would be reported as a weak spot for ever, so those that often
cannot are never made: messages, logging, annotations, tuning numbers, and the boundary of a clamp.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from hornet_pipeline.languages.python.changed import ChangedCode, own_lines

_SWAPS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "+"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "*"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.LShift: ("<<", ">>"),
    ast.RShift: (">>", "<<"),
    ast.BitAnd: ("&", "|"),
    ast.BitOr: ("|", "&"),
    ast.BitXor: ("^", "&"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Lt: ("<", "<="),
    ast.LtE: ("<=", "<"),
    ast.Gt: (">", ">="),
    ast.GtE: (">=", ">"),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
}
# `n + 0` is `n - 0`.
_NEUTRAL = (("+", 0), ("-", 0), ("<<", 0), (">>", 0), ("/", 1), ("//", 1), ("**", 1))
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_BOUNDARIES = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_LOGGING = re.compile(r"(^|\.)(debug|info|warn|warning|error|exception|critical|sleep)$")
_TUNING = re.compile(r"timeout|size|buffer|workers|help|description|prog|metavar|flush|encoding|^__", re.I)
_NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list", "type_params", "msg", "exc", "cause", "bases")
_LONGEST_REVERT = 3

Place = tuple[int, int]
"""A line, and an offset into its UTF-8 bytes, as `ast` counts."""
Edit = tuple[Place, Place, str]


@dataclass(frozen=True)
class Mutation:
    path: str
    line: int
    before: str
    """Whole lines, from `line` on."""
    after: str

    @property
    def span(self) -> range:
        return range(self.line, self.line + self.before.count("\n") + 1)

    def applied_to(self, lines: Sequence[str]) -> list[str]:
        return [*lines[: self.line - 1], self.after, *lines[self.span.stop - 1 :]]


def _start(node: ast.expr | ast.stmt) -> Place:
    return node.lineno, node.col_offset


def _end(node: ast.expr | ast.stmt) -> Place:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def _cut(code: ChangedCode, start: Place, end: Place) -> tuple[str, str, str]:
    """The lines that hold a span: before it, in it, and after it."""
    data = "\n".join(code.new[start[0] - 1 : end[0]]).encode()
    stop = len(data) - len(code.new[end[0] - 1].encode()) + end[1]
    return data[: start[1]].decode(), data[start[1] : stop].decode(), data[stop:].decode()


def _is_incidental(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="strip" | "lstrip" | "rstrip", value=ast.Name())):
            return True  # one more character to strip is seldom a change
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)):
            return bool(_LOGGING.search(name))
        case ast.keyword(arg=str(name)) | ast.Assign(targets=[ast.Name(name)]):
            return bool(_TUNING.search(name))
        case ast.If(ast.Compare(ast.Name("__name__"))):
            return True
    # Before Python 3.12, the parts of an f-string have no places of their own.
    return isinstance(node, ast.JoinedStr | ast.Assert)


def _parts(statement: ast.stmt) -> Iterator[ast.AST]:
    """The statement and its own expressions, outermost first."""
    pending: list[ast.AST] = [statement]
    for node in pending:
        if _is_incidental(node) or (isinstance(node, ast.Expr) and _is_incidental(node.value)):
            continue
        yield node
        pending += _own_children(node)


def _own_children(node: ast.AST) -> Iterator[ast.AST]:
    """Without nested statements, and without the fields that are not behaviour."""
    for field, value in ast.iter_fields(node):
        if field in _NOT_BEHAVIOUR:
            continue
        children = value if isinstance(value, list) else [value]
        for child in children:
            if isinstance(child, ast.AST) and not isinstance(child, ast.stmt):
                yield child


def _is_clamp(node: ast.If | ast.IfExp) -> bool:
    """As in `if x < low: return low`, where both branches agree at the boundary."""
    result = node.body if isinstance(node, ast.IfExp) else getattr(node.body[0], "value", None)
    if isinstance(result, ast.UnaryOp):
        result = result.operand
    return (
        isinstance(node.test, ast.Compare)
        and isinstance(node.test.ops[0], _BOUNDARIES)
        and result is not None
        and ast.dump(result) in map(ast.dump, (node.test.left, *node.test.comparators))
    )


def _swapped(code: ChangedCode, left: ast.expr, operator: ast.AST, right: ast.expr) -> Iterator[Edit]:
    old, new = _SWAPS.get(type(operator), ("", ""))
    gap = _cut(code, _end(left), _start(right))[1]
    is_neutral = isinstance(right, ast.Constant) and (old, right.value) in _NEUTRAL
    if old and old in gap and "#" not in gap and not is_neutral:
        yield _end(left), _start(right), gap.replace(old, new, 1)


def _edits(code: ChangedCode, node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            yield from _swapped(code, left, operator, right)
        case ast.BoolOp(operator, [left, right, *_]):
            yield from _swapped(code, left, operator, right)
        case ast.Compare(first, operators, others):
            for left, comparison, right in zip((first, *others), operators, others, strict=False):
                yield from _swapped(code, left, comparison, right)
        case ast.UnaryOp(ast.Not() | ast.USub(), operand) if not isinstance(operand, ast.Constant):
            text = _cut(code, _start(node), _end(node))[1]
            yield _start(node), _end(node), re.sub(r"^(not|-)\s*", "", text)
        case ast.Constant(bool(value)):
            yield _start(node), _end(node), str(not value)
        case ast.Constant(int(value) | float(value)):
            yield _start(node), _end(node), repr(value + 1) if abs(value) < 1e15 else "0"
        case ast.Constant(str(value)):
            text = _cut(code, _start(node), _end(node))[1]
            yield _start(node), _end(node), re.sub(r"""("{3}|'{3}|"|')""", r"\1XX", text, count=1)
        case ast.Call(ast.Name(name) as func) if name in _OPPOSITES:
            yield _start(func), _end(func), _OPPOSITES[name]
        case ast.Raise() | ast.Delete() | ast.Expr(ast.Call() | ast.Await()):
            yield _start(node), _end(node), "pass"


def _statement_edits(code: ChangedCode, statement: ast.stmt) -> Iterator[Edit]:
    clamps = []
    for node in _parts(statement):
        if isinstance(node, ast.If | ast.IfExp):
            if _is_clamp(node):
                clamps.append(node.test)
            if node.test in clamps or not isinstance(node.test, ast.Compare | ast.UnaryOp):
                span = _start(node.test), _end(node.test)
                yield *span, f"not ({_cut(code, *span)[1]})"
        if not any(node is test or node in ast.iter_child_nodes(test) for test in clamps):
            yield from _edits(code, node)
    # None is as false as False, so a truth value is left to the edits above.
    if not isinstance(statement, ast.Return):
        return
    value = statement.value
    if value and not isinstance(value, ast.Constant | ast.Compare | ast.BoolOp):
        yield _start(value), _end(value), "None"


def _reverts(code: ChangedCode, ran: Sequence[ast.stmt]) -> Iterator[Mutation]:
    """A few rewritten lines, put back as they were: `return 0` has no other neighbour worth trying."""
    starts: dict[int, ast.stmt] = {}
    for statement in ran:
        starts |= dict.fromkeys(own_lines(statement), statement)
    edges = {0: 0, len(code.new) + 1: len(code.old) + 1} | code.origins
    for is_kept, group in groupby(range(1, len(code.new) + 1), code.origins.__contains__):
        lines = list(group)
        if is_kept or not any(isinstance(starts.get(line), ast.Return | ast.Assign) for line in lines):
            continue
        old = code.old[edges[lines[0] - 1] : max(edges[lines[-1] + 1] - 1, 0)]
        if "".join(old).strip() and max(len(old), len(lines)) <= _LONGEST_REVERT:
            yield Mutation(code.path, lines[0], "\n".join(code.new[lines[0] - 1 : lines[-1]]), "\n".join(old))


def _on_changed_lines(code: ChangedCode, statement: ast.stmt) -> Iterator[Mutation]:
    for start, end, text in _statement_edits(code, statement):
        if any(line not in code.origins for line in range(start[0], end[0] + 1)):
            head, old, tail = _cut(code, start, end)
            yield Mutation(code.path, start[0], head + old + tail, head + text + tail)


def mutations(executed: Sequence[tuple[ChangedCode, Sequence[ast.stmt]]]) -> list[Mutation]:
    """Every line's first comes before any line's second, so that a short list still goes round."""
    by_line: dict[tuple[str, int], list[Mutation]] = defaultdict(list)
    for code, statements in executed:
        for statement in statements:
            for mutation in _on_changed_lines(code, statement):
                by_line[code.path, mutation.line].append(mutation)
    found: list[Mutation] = []
    for turn in zip_longest(*by_line.values()):
        found += filter(None, turn)
    for code, statements in executed:
        found += _reverts(code, statements)
    return list(dict.fromkeys(found))
