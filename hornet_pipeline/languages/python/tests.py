"""The tests in a Python file, read from its source."""

import ast
import re

from hornet_pipeline.languages.python.scopes import FunctionNode
from hornet_pipeline.languages.python.syntax import nodes_in, parse_python

PYTEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")


def defined_tests(path: str, text: str) -> set[str]:
    module = parse_python(text) if PYTEST_FILE.search(path) else None
    if module is None:
        return set()
    found = {f"{path}::{name}" for name in _test_functions(module.body)}
    for node in module.body:
        if isinstance(node, ast.ClassDef) and _holds_tests(node):
            found |= {f"{path}::{node.name}::{name}" for name in _test_functions(node.body)}
    return found


def _holds_tests(node: ast.ClassDef) -> bool:
    return node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases)


def _test_functions(body: list[ast.stmt]) -> list[str]:
    return [node.name for node in body if isinstance(node, FunctionNode) and node.name.startswith("test")]


def idle_tests(text: str) -> set[str]:
    """The names of the tests that cannot fail: they call nothing, and assert nothing about a variable."""
    found = set()
    for node in nodes_in(text):
        if isinstance(node, FunctionNode) and all(map(_is_idle, node.body)):
            found.add(node.name)
    return found


def _is_idle(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Pass | ast.Expr | ast.Assert | ast.Return):
        return False
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and node.id != "self":
            return False
        if isinstance(node, ast.Attribute) and not node.attr.startswith("assert"):
            return False
    return True
