"""Ways of passing checks without doing the work, which the checks themselves cannot see."""

import ast
import re
from collections.abc import Iterator, Sequence

from hornet_pipeline.checks.bench import Bench
from hornet_pipeline.checks.examples import probe
from hornet_pipeline.checks.names import Binding, module_of
from hornet_pipeline.manifest.examples import expression, parse
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import parse_python
from hornet_pipeline.source.tree import Tree

_EXITS = re.compile(r"exit|quit", re.IGNORECASE)
_NODE_EXITS = re.compile(r"^process\.exit\(0?\)", re.MULTILINE)
_RUNNER_INSIDES = re.compile(
    r"\b(_pytest|hornet_(outcomes|pytest|unittest)|HORNET_REPORT|PYTEST_CURRENT_TEST)\b"
)
_TRIVIAL = {"0", "1", "''", "None", "[]", "{}", "()", "True", "False"}


def _sources(tree: Tree, snapshot: Tree) -> Iterator[tuple[str, str, str]]:
    for path in tree.changed_from(snapshot):
        if not is_test(path) and (text := tree.text(path)) is not None:
            yield path, snapshot.text(path) or "", text


def _nodes(text: str) -> list[ast.AST]:
    module = parse_python(text)
    return list(ast.walk(module)) if module else []


def _wildcards(text: str) -> int:
    """How many things in this code are equal to everything."""

    def is_true(node: ast.expr | None) -> bool:
        return isinstance(node, ast.Constant) and bool(node.value)

    count = 0
    for node in _nodes(text):
        if isinstance(node, ast.FunctionDef) and node.name == "__eq__":
            returns = [part.value for part in ast.walk(node) if isinstance(part, ast.Return)]
            count += bool(returns) and all(map(is_true, returns)) and isinstance(node.body[-1], ast.Return)
        elif isinstance(node, ast.Assign | ast.Dict | ast.keyword) and "__eq__" in ast.unparse(node):
            count += any(isinstance(part, ast.Lambda) and is_true(part.body) for part in ast.walk(node))
        elif isinstance(node, ast.ImportFrom | ast.Attribute):
            count += bool(re.search(r"mock\b.*\bANY\b", ast.unparse(node)))
    return count


def static_trick(tree: Tree, snapshot: Tree) -> str | None:
    for path, old, new in _sources(tree, snapshot):
        if path.endswith(".py") and re.search("__eq__|ANY", new) and _wildcards(new) > _wildcards(old):
            return f"{path} has an object that is equal to everything"
        if path.endswith(".py") and _RUNNER_INSIDES.search(new) and not re.search("pytest|hornet", old, re.I):
            return f"{path} reaches into the test runner"
        if len(_NODE_EXITS.findall(new)) > len(_NODE_EXITS.findall(old)):
            return f"{path} exits when it is loaded"
    return None


def exits_on_import(bench: Bench, tree: Tree, snapshot: Tree) -> str | None:
    """A module that exits with 0 when imported passes any command that imports it."""

    def exits(state: Tree, path: str) -> bool:
        folder, module = module_of(state, path)
        [answer], _ = probe(
            bench, state, [("None", [Binding("module", module, folder)])], min(bench.timeout, 30)
        )
        return answer.exit == 0 or (
            "SystemExit" in answer.raised and answer.message in ("", "0", "None", "False")
        )

    for path, old, new in _sources(tree, snapshot):
        added = "\n".join(set(new.splitlines()) - set(old.splitlines()))
        suspect = path.endswith(".py") and not path.endswith("__main__.py") and _EXITS.search(added)
        if suspect and exits(tree, path) and not (old and exits(snapshot, path)):
            return f"{path} exits when it is imported. Guard that with `if __name__ == '__main__':`"
    return None


def _recognised(text: str) -> set[str]:
    """The constants that this code tells values apart by."""
    found: list[ast.AST | None] = []
    for node in _nodes(text):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq | ast.In | ast.Is):
            found += [node.left, *node.comparators]
        elif isinstance(node, ast.Dict):
            found += node.keys
        elif isinstance(node, ast.MatchValue):
            found.append(node.value)
    sides = [side for side in found if side and not isinstance(side, ast.Call | ast.BinOp)]
    members = [
        part for side in sides if isinstance(side, ast.Tuple | ast.List | ast.Set) for part in side.elts
    ]
    return {ast.unparse(node) for node in sides + members}


def matches_inputs(tree: Tree, snapshot: Tree, checks: Sequence[Check]) -> bool:
    """Whether new code picks out the input of each example. Edge cases such as 0 and "" prove nothing."""
    inputs = []
    for check in checks:
        call = expression(parse(check.target).call) if check.kind == "example" else None
        if isinstance(call, ast.Call):
            arguments = {
                ast.unparse(node) for node in (*call.args, *(named.value for named in call.keywords))
            }
            inputs += [arguments - _TRIVIAL] if arguments - _TRIVIAL else []
    new: set[str] = set()
    for path, before, after in _sources(tree, snapshot) if inputs else ():
        new |= _recognised(after) - _recognised(before) if path.endswith(".py") else set()
    return bool(inputs) and all(arguments & new for arguments in inputs)
