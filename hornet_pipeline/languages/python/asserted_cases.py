"""Cases from Python's examples and tests, and other calls that are like them."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import islice

from hornet_pipeline.languages.lexical.cases import MOST_CASES, Case
from hornet_pipeline.languages.lexical.tokens import Value, tokens, values_in
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.manifest.examples import expression

_Names = dict[str, ast.expr]
_DOCTEST = re.compile(r"^ *>>> (.+)\n *(?!>>>)(\S.*)", re.M)
_TRUTHS = {"assertTrue": "True", "assertFalse": "False", "assertIsNone": "None"}
_LONGEST = 2000


def case_of(call: str, expected: str | None, lookup: tuple[str, ...] = ()) -> Case | None:
    """None for a call that has no arguments."""
    node = expression(call)
    arguments = _literal_arguments(node) if node and len(call) < _LONGEST else []
    if not arguments:
        if isinstance(node, ast.Call) and (node.args or node.keywords):
            return Case(ast.unparse(node.func).rpartition(".")[2], (), values_of(expected or ""))
        return None
    inputs = tuple(values_of(ast.unparse(argument)) for _, argument in arguments)
    function = ast.unparse(arguments[0][0].func).rpartition(".")[2]
    return Case(function, inputs, values_of(expected or ""), call, lookup)


def values_of(source: str) -> tuple[Value, ...]:
    return values_in(tokens(".py", source))


def _is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return False
    return True


def _literal_arguments(node: ast.expr) -> list[tuple[ast.Call, ast.expr]]:
    found = []
    for call in ast.walk(node):
        if isinstance(call, ast.Call):
            for argument in (*call.args, *(named.value for named in call.keywords)):
                if _is_literal(argument):
                    found.append((call, argument))
    return found


# Reading tests


def asserted_cases(text: str, tests: Collection[str] = ()) -> list[Case]:
    """What a file asserts. If `tests` names some of its functions, the others are passed over."""
    module = parse_python(text)
    if module is None:
        return []
    pairs = _DOCTEST.findall(text)
    try:
        pairs += islice(_asserted(module.body, {}, tests), MOST_CASES)
    except RecursionError:
        return []
    return [case for call, expected in pairs if (case := case_of(call, expected))]


def _asserted(body: list[ast.stmt], outer: _Names, tests: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each call and its expected value, with variables and the rows of tables written out."""
    names = dict(outer)
    for node in body:
        match node:
            case ast.Assign([ast.Name(name)], value):
                names[name] = _filled(value, names)
            case ast.FunctionDef() | ast.AsyncFunctionDef() if not tests or node.name in tests:
                for row in _parameters(node, names):
                    yield from _asserted(node.body, names | row, ())
            case ast.For(target, rows, inner):
                for row in _rows(re.findall(r"\w+", ast.unparse(target)), rows, names):
                    yield from _asserted(inner, names | row, tests)
            case ast.ClassDef() | ast.With() | ast.If() | ast.Try():
                yield from _asserted(node.body, names, tests)
            case ast.Assert(test) | ast.Expr(test):
                sides = [_filled(side, names) for side in _sides(test, isinstance(node, ast.Assert))]
                sides.sort(key=_is_literal)
                if sides and _is_literal(sides[1]):
                    yield ast.unparse(sides[0]), ast.unparse(sides[1])


def _sides(test: ast.expr, is_asserted: bool) -> list[ast.expr]:
    """The two things that an assertion says are equal, or none."""
    match test:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [ast.Call(ast.Attribute(attr="approx"), [right, *_])]):
            return [left, right]
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return [left, right]
        case ast.Call(ast.Attribute(attr=name), [left, right, *_]) if re.match(
            "assert(?!Not).*Equal|assertIs$", name
        ):
            return [left, right]
        case ast.Call(ast.Attribute(attr=name), [left, *_]) if name in _TRUTHS:
            return [left, ast.parse(_TRUTHS[name], mode="eval").body]
        case ast.UnaryOp(ast.Not(), operand):
            return [operand, ast.Constant(False)]
        case ast.Call() if is_asserted:
            return [test, ast.Constant(True)]
    return []


def _parameters(function: ast.FunctionDef | ast.AsyncFunctionDef, names: _Names) -> list[_Names]:
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(attr="parametrize"), [header, rows, *_]):
                return _rows(re.findall(r"\w+", ast.unparse(header)), rows, names)
    return [{}]


def _rows(header: list[str], table: ast.expr, names: _Names) -> list[_Names]:
    rows: list[ast.expr] = []
    match _filled(table, names):
        case ast.List(members) | ast.Tuple(members):
            rows = members
        case ast.Call(ast.Attribute(ast.Dict(keys, values), "items")):
            rows = [ast.Tuple([key, value]) for key, value in zip(keys, values, strict=True) if key]
    found = []
    for row in rows[:MOST_CASES]:
        cells = [row]
        if isinstance(row, ast.Call):  # pytest.param
            cells = row.args
        elif isinstance(row, ast.Tuple | ast.List) and len(header) > 1:
            cells = row.elts
        found.append(dict(zip(header, cells, strict=False)))
    return found


def _filled(node: ast.expr, names: _Names) -> ast.expr:
    """A copy with the variables replaced by their values, unless that grows too long."""

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return names.get(node.id, node)

        def visit_Await(self, node: ast.Await) -> ast.AST:
            inner: ast.AST = self.visit(node.value)
            return inner

    copy = expression(ast.unparse(node))
    try:
        filled = expression(ast.unparse(Filling().visit(copy))) if copy else None
    except ValueError:  # Before Python 3.12, a text with a backslash cannot stand in an f-string's braces.
        filled = None
    return filled or ast.Name("unknown")


# Varying a call


def varied_calls(call: str, answer: tuple[Value, ...]) -> list[str]:
    """The call with one argument changed at a time, to values near it and far from it."""
    node = expression(call)
    if node is None:
        return []
    source = ast.unparse(node)
    data = source.encode()  # columns count bytes
    found = []
    for _, argument in _literal_arguments(ast.parse(source, mode="eval").body)[:3]:
        head, tail = data[: argument.col_offset].decode(), data[argument.end_col_offset :].decode()
        for other in _others(ast.literal_eval(argument), answer):
            found.append(f"{head}{other!r}{tail}")
    return [other for other in dict.fromkeys(found) if other != source]


def _others(value: object, answer: tuple[Value, ...] = ()) -> list[object]:
    match value:
        case bool():
            return [not value]
        case int() | float():
            others = [
                value + 1,
                value - 1,
                value + 2,
                value + 10,
                value * 2,
                value * 3 + 1,
                -value,
                value // 2,
            ]
            if len(answer) == 1 and isinstance(answer[0], float):  # shows a clamp
                others += [type(value)(answer[0]) + step for step in (-1, 1)]
            return list(others)
        case str():
            shifted = re.sub("[a-yA-Y]", lambda letter: chr(ord(letter[0]) + 1), value)
            renumbered = [re.sub("[0-9]", digit, value, count=1) for digit in "237"]
            known_words = [word for word in answer if isinstance(word, str)]  # it may take no others
            return [
                shifted,
                *renumbered,
                value + value[-1:],
                value[1:],
                value[:-1],
                value[::-1],
                f"{value} {shifted}",
                "Zq x",
                *known_words[:3],
            ]
        case list() | tuple() if value:
            members = list(value)
            changed = [[other, *members[1:]] for other in _others(members[0])[:2]]
            changed += [[*members[:-1], other] for other in _others(members[-1])[:2]]
            return [type(value)(each) for each in (*changed, members[1:], members[::-1], members * 2)]
        case dict():
            return [value | {key: other} for key in list(value)[:3] for other in _others(value[key])[:2]]
    return []
