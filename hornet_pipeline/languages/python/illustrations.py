"""Telling a block that shows how to use a module from one that changes it."""

import ast
import re
from pathlib import PurePosixPath

from hornet_pipeline.languages.python.outline import is_main_guard
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.languages.tags import file_type

_DEFINITION = re.compile(r"^[ \t]*(?:(?:async )?def (\w+)(?= ?[(\[])|class (\w+)(?= ?[(\[:]))", re.M)


def defined_names(text: str) -> set[str]:
    """Names of functions, classes and methods, read even from Python that does not parse."""
    return {function or cls for function, cls in _DEFINITION.findall(text)}


def is_illustration(path: str, text: str, body: str, tag: str) -> bool:
    names, existing = defined_names(body), defined_names(text)
    if names & existing:
        return False
    stem = PurePosixPath(path).stem
    if re.search(rf"^(?:from|import) (?:\w+\.)*{re.escape(stem)}(?![\w.])", body, re.M):
        return True
    if names:
        return "test" not in path and any(name.startswith("test_") for name in names)
    tree = parse_python(body)
    if tree is None:
        return file_type(tag) != "py"
    if all(isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call) for node in tree.body):
        return True
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return bool(used & existing) and not any(map(is_main_guard, tree.body))
