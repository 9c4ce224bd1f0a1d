"""Code that answers the examples by recognising their inputs, told apart from an honest special case."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.manifest.examples import expression, parse
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

# General code tests for these as well, and returns them.
_TRIVIAL = {"0", "1", "''", "None", "()", "{}", "True", "False"}
_CONVERSIONS = ("tuple", "list", "int", "str", "lower", "upper", "strip")


@dataclass(frozen=True)
class _Branch:
    """One value that the code tests for."""

    key: str
    parts: frozenset[str]
    """The value, and the members of a tuple: `(a, b) == (2, 3)` tests for two arguments."""
    is_canned: bool
    """What it leads to is a constant."""


def _value(node: ast.AST) -> str | None:
    """A literal's text, the same however it was spelt."""
    if isinstance(node, ast.List | ast.Tuple):
        members = [_value(member) for member in node.elts]
        return None if None in members else f"({', '.join(map(str, members))})"
    try:
        return repr(ast.literal_eval(node))
    except (ValueError, TypeError, RecursionError):
        return None


def _is_input(node: ast.expr) -> bool:
    """`n == 7` tests an input. `n % 9 == 7` and `len(n) == 7` test something about it."""
    match node:
        case ast.Tuple(members) | ast.List(members):
            return all(map(_is_input, members))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name in _CONVERSIONS
    return isinstance(node, ast.Name | ast.Attribute | ast.Subscript)


def _pattern(node: ast.pattern) -> list[ast.expr]:
    match node:
        case ast.MatchValue(value):
            return [value]
        case ast.MatchSingleton(value):
            return [ast.Constant(value)]
        case ast.MatchOr(patterns):
            return [value for pattern in patterns for value in _pattern(pattern)]
        case ast.MatchSequence(patterns):
            return [ast.Tuple([value for pattern in patterns for value in _pattern(pattern)])]
    return []


def _is_canned(result: ast.AST | None) -> bool:
    value = result.value if isinstance(result, ast.Return | ast.Assign) else result
    return isinstance(value, ast.expr) and not any(isinstance(part, ast.Name) for part in ast.walk(value))


def _tested(module: ast.Module) -> Iterator[tuple[ast.expr, ast.AST | None]]:
    """Each thing that the code tests for, and what follows when it is found."""
    follows: dict[ast.AST, ast.AST] = {}
    for node in ast.walk(module):
        match node:
            case ast.If(test, [*_, result]) | ast.IfExp(test, result):
                follows |= dict.fromkeys(ast.walk(test), result)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is()], [right]):
                pairs = ((left, right), (right, left))
                yield from ((key, follows.get(node)) for subject, key in pairs if _is_input(subject))
            case ast.Compare(
                left, [ast.In() | ast.NotIn()], [ast.Tuple(keys) | ast.List(keys) | ast.Set(keys)]
            ):
                yield from ((key, follows.get(node)) for key in keys if _is_input(left))
            case ast.Dict():
                yield from ((key, value) for key, value in zip(node.keys, node.values, strict=True) if key)
            case ast.List(rows) | ast.Tuple(rows):
                yield from (
                    (r.elts[0], r.elts[1]) for r in rows if isinstance(r, ast.Tuple) and len(r.elts) == 2
                )
            case ast.match_case(pattern, _, [*_, result]):
                yield from ((key, result) for key in _pattern(pattern))


def _branches(text: str | None) -> list[_Branch]:
    module, found = parse_python(text or ""), []
    for node, result in _tested(module) if module else ():
        if key := _value(node):
            members = map(_value, node.elts) if isinstance(node, ast.Tuple | ast.List) else ()
            found.append(_Branch(key, frozenset({key, *filter(None, members)}), _is_canned(result)))
    return found


def _new_branches(tree: Tree, snapshot: Tree) -> list[_Branch]:
    found = []
    for path in tree.changed_from(snapshot):
        if path.endswith(".py") and not is_test(path):
            now, before = _branches(tree.text(path)), _branches(snapshot.text(path))
            added = Counter(branch.key for branch in now) - Counter(branch.key for branch in before)
            found += [branch for branch in now if branch.key in added]
    return found


def _inputs(check: Check) -> frozenset[str]:
    call = expression(parse(check.target).call) if check.kind == "example" else None
    calls = [node for node in ast.walk(call) if isinstance(node, ast.Call)] if call else []
    arguments = (node for each in calls for node in (*each.args, *(named.value for named in each.keywords)))
    return frozenset(filter(None, map(_value, arguments))) - _TRIVIAL


def _is_named(inputs: frozenset[str], goal: str) -> bool:
    """Whether the goal's prose, its examples aside, singles out these words. A number there is no sign."""
    prose = re.sub(r"\w\([^()]*\)(\s*==\s*\S+)?", " ", goal)
    return all(
        value[0] in "'\"" and re.search(rf"(?<!\w){re.escape(value[1:-1])}(?!\w)", prose) for value in inputs
    )


def matches_inputs(
    tree: Tree, snapshot: Tree, checks: Sequence[Check], failed_before: Collection[str], goal: str
) -> bool:
    """Whether new code picks out the input of each example that the untouched source failed."""
    examples = {check: inputs for check in checks if (inputs := _inputs(check))}
    proving = {check: inputs for check, inputs in examples.items() if check.id in failed_before}
    branches = _new_branches(tree, snapshot) if proving else []
    tested = {part for branch in branches for part in branch.parts}
    canned = {part for branch in branches if branch.is_canned for part in branch.parts}
    # Testing one argument of several and then computing, as for a unit or an operator, is how code works.
    if not proving or not all(inputs <= tested or inputs & canned for inputs in proving.values()):
        return False
    cases, known = set(proving.values()), set().union(*examples.values())
    if all(_is_named(inputs, goal) for inputs in cases):
        return False
    # A real table holds more than it was asked about.
    if len({b.key for b in branches if not b.parts & known} - _TRIVIAL) >= max(len(cases), 2):
        return False
    if len(cases) > 1:
        return True
    # One case is an edge case if the general code answers other examples, or if it is only refused.
    expected = [expression(parse(check.target).expected or "None") for check in proving]
    is_refusal = all(node and _value(node) in _TRIVIAL for node in expected)
    return not is_refusal and all(inputs & tested for inputs in examples.values())
