"""The import that a name probably needs. None of the project's code is imported to find out."""

import importlib
import posixpath
import re
import sys

from hornet_pipeline.languages.python.scopes import imported
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

_USUAL_MODULES = (
    "collections", "collections.abc", "functools", "itertools", "warnings", "decimal", "fractions", "pathlib",
    "datetime", "copy", "contextlib", "math",
)  # fmt: skip


def import_for(name: str, tree: Tree, path: str, text: str) -> str | None:
    """As the project's other code imports it, or else from the standard library."""
    for found in tree.store.grep(tree.id, "-E", "-e", rf"^(from|import) .*\b{re.escape(name)}\b"):
        other, _, line = found.decode(errors="replace").partition("\0")
        module = parse_python(line.strip())
        is_reachable = not line.startswith("from .") or posixpath.dirname(other) == posixpath.dirname(path)
        if module and is_reachable and not is_test(other) and name in imported(module.body[0]):
            return imported(module.body[0])[name]
    if name in sys.stdlib_module_names and f"{name}." in text:  # A bare `token` is more likely a variable.
        return f"import {name}"
    for usual in _USUAL_MODULES:
        if not name.startswith("_") and name in _public_names(usual):
            return f"from {usual} import {name}"
    return None


def _public_names(name: str) -> list[str]:
    module = importlib.import_module(name)
    return list(getattr(module, "__all__", dir(module)))
