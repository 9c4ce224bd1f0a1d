"""Slips of the kind that programmers make, each within one line."""

import ast
import copy
from collections import defaultdict

from benchmarks.bugs.functions import parameters

_OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Div,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}


def _changed(node, **fields):
    node = copy.copy(node)
    for field, value in fields.items():
        setattr(node, field, value)
    return ast.unparse(node)


def _slips(node, names):
    """Pairs of a kind and the text that takes the node's place."""
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in _OPERATORS:
            yield "operator", _changed(node, op=_OPERATORS[type(op)]())
        case ast.Compare(ops=[op]):
            yield "comparison", _changed(node, ops=[_OPERATORS[type(op)]()])
        case ast.UnaryOp(ast.Not(), ast.Name() | ast.Call() | ast.Attribute() as operand):
            yield "negation", ast.unparse(operand)
        case ast.Constant(bool(value)):
            yield "constant", str(not value)
        case ast.Constant(int(value)):
            yield "constant", str(value + 1)
        case ast.Name(name, ast.Load()) if name in names:
            for other in names:
                if other != name:
                    yield "variable", other
        case ast.Call(args=[first, second]) if ast.dump(first) != ast.dump(second):
            yield "arguments", _changed(node, args=[second, first])


def _removable(function):
    """Statements whose block can do without them."""
    for owner in ast.walk(function):
        for block in (getattr(owner, "body", None), getattr(owner, "orelse", None)):
            if not isinstance(block, list) or len(block) < 2:
                continue
            for node in block:
                is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
                if node.lineno == node.end_lineno and (is_call or isinstance(node, ast.AugAssign)):
                    yield node


def planted(data, function, chance):
    """The file with one slip in this function, or None. Each kind that the function allows is as likely."""
    names = [name for name in parameters(function) if name not in ("self", "cls")]
    by_kind = defaultdict(list)
    for statement in function.body:
        strings = [node for node in ast.walk(statement) if isinstance(node, ast.JoinedStr)]
        # Before Python 3.12, the parts of an f-string have no places of their own.
        unplaced = {part for string in strings for part in ast.walk(string)}
        for node in ast.walk(statement):
            for kind, text in _slips(node, names):
                if node.lineno == node.end_lineno and node not in unplaced:
                    by_kind[kind].append((node, text))
    for node in _removable(function):
        by_kind["omission"].append((node, ""))
    if not by_kind:
        return None
    node, text = chance.choice(by_kind[chance.choice(sorted(by_kind))])
    lines = data.splitlines(keepends=True)
    line = lines[node.lineno - 1]
    lines[node.lineno - 1] = (
        line[: node.col_offset] + text.encode() + line[node.end_col_offset :] if text else b""
    )
    return b"".join(lines)
