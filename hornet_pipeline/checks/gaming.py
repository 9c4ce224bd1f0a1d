"""Ways of passing checks without doing the work, which the checks themselves cannot see."""

import ast
import re
from collections.abc import Iterator

from hornet_pipeline.checks.bench import Bench
from hornet_pipeline.checks.examples import probe
from hornet_pipeline.checks.names import Binding, module_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import parse_python
from hornet_pipeline.source.tree import Tree

_EXITS = re.compile(r"exit|quit", re.IGNORECASE)
_NODE_EXITS = re.compile(r"^process\.exit\(0?\)", re.MULTILINE)
_RUNNER_INSIDES = re.compile(
    r"\b(_pytest|hornet_(outcomes|pytest|unittest)|HORNET_REPORT|PYTEST_CURRENT_TEST)\b"
)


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
