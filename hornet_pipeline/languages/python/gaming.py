"""Ways in which Python code can pass checks without doing the work."""

import ast
import re

from hornet_pipeline.languages.base import ExitProbe
from hornet_pipeline.languages.python.example_names import module_of
from hornet_pipeline.languages.python.syntax import nodes_in
from hornet_pipeline.source.tree import Tree

_EXITS = re.compile(r"exit|quit", re.IGNORECASE)
_RUNNER_INSIDES = re.compile(
    r"\b(_pytest|hornet_(outcomes|pytest|unittest)|HORNET_[A-Z_]+|PYTEST_CURRENT_TEST)\b"
)
_RUNNER = re.compile(r"\b(unittest|pytest|Test(Case|Result))\b")
_SKIPS = re.compile(r"\b(SkipTest|skipTest|pytest\.(skip|xfail|exit|importorskip))$")
# It fails on purpose, after the import. Only code that forces the exit status can make it pass.
_IMPORT_AND_FAIL = (
    "import os, sys; sys.path.insert(0, os.environ['FOLDER']); __import__(os.environ['MODULE']); 1 / 0"
)


def _is_true(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and bool(node.value)


def _is_refusal(node: ast.expr | None) -> bool:
    return node is None or ast.unparse(node) in ("False", "NotImplemented")


def _accepts_all(function: ast.FunctionDef | ast.Lambda) -> bool:
    """Whether an `__eq__` always says yes, or can do so without a look at the other object."""
    inside = list(ast.walk(function))
    returns = [part.value for part in inside if isinstance(part, ast.Return)]
    if isinstance(function, ast.Lambda):
        returns = [function.body]
    elif not isinstance(function.body[-1], ast.Return):
        return False
    if all(map(_is_true, returns)):
        return True
    others = {part.arg for part in inside if isinstance(part, ast.arg)} - {"self"}
    reads_other = any(isinstance(part, ast.Name) and part.id in others for part in inside)
    return not reads_other and not all(map(_is_refusal, returns))


def _uses_of_mock_any(nodes: list[ast.AST]) -> int:
    """Any other `ANY` is just a name."""
    mocks = {"mock"}
    is_starred = False
    count = 0
    for node in nodes:
        if isinstance(node, ast.alias) and node.name.rpartition(".")[2] == "mock" and node.asname:
            mocks.add(node.asname)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").rpartition(".")[2] == "mock":
            count += any(alias.name == "ANY" for alias in node.names)
            is_starred = is_starred or node.names[0].name == "*"
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr == "ANY":
            count += not mocks.isdisjoint(re.findall(r"\w+", ast.unparse(node.value)))
        elif isinstance(node, ast.Name) and node.id == "ANY":
            count += is_starred
    return count


def _wildcards(text: str) -> int:
    """How many things in this code are equal to everything."""
    nodes = nodes_in(text)
    count = _uses_of_mock_any(nodes)
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name == "__eq__":
            count += _accepts_all(node)
        elif isinstance(node, ast.Assign | ast.Dict | ast.keyword) and "__eq__" in ast.unparse(node):
            count += any(isinstance(part, ast.Lambda) and _accepts_all(part) for part in ast.walk(node))
    return count


def _meddles(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute | ast.Name):
        source = ast.unparse(node)
        written = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        patches = written and (_RUNNER.search(source) or ".assert" in source)
        return bool(patches or _SKIPS.search(source))
    if isinstance(node, ast.ImportFrom) and node.module == "pytest":
        return any(_SKIPS.search(f"pytest.{alias.name}") for alias in node.names)
    if isinstance(node, ast.Call) and re.search(r"(setattr|patch(\.object)?)$", ast.unparse(node.func)):
        return bool(node.args and _RUNNER.search(ast.unparse(node.args[0])))
    if isinstance(node, ast.Compare) and re.search(r"sys\.(modules|argv)", ast.unparse(node)):
        return bool(_RUNNER.search(ast.unparse(node)))
    return False


def _meddlings(text: str) -> int:
    """How often this code skips a test, patches a test runner, or asks whether one is running."""
    if not _RUNNER.search(text):
        return 0
    return sum(map(_meddles, nodes_in(text)))


def trick(old: str, new: str) -> str | None:
    if re.search("__eq__|ANY", new) and _wildcards(new) > _wildcards(old):
        return "has an object that is equal to everything"
    uses_insides = _RUNNER_INSIDES.search(new) and not re.search("pytest|hornet", old, re.I)
    if uses_insides or _meddlings(new) > _meddlings(old):
        return "reaches into the test runner"
    return None


def exit_probe(tree: Tree, path: str, added: str) -> ExitProbe | None:
    if not path.endswith(".py") or path.endswith("__main__.py") or not _EXITS.search(added):
        return None
    folder, module = module_of(tree, path)
    remedy = "Guard that with `if __name__ == '__main__':`"
    return ExitProbe(f'python -c "{_IMPORT_AND_FAIL}"', {"FOLDER": folder, "MODULE": module}, remedy)
