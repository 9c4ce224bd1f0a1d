"""A Python file's parts, comments and imports."""

import ast
import io
import posixpath
import re
import tokenize
from collections.abc import Iterator

from hornet_pipeline.languages.base import Part, uncrowded
from hornet_pipeline.languages.python.scopes import DefinitionNode

_IMPORT = re.compile(r"^\s*(?:from (\.*)([\w.]*) import ([\w, ]*)|import ([\w.]+))", re.M)
_LARGE_CLASS = 30
"""Lines from which a class is shown member by member."""


def parts(module: ast.Module) -> list[Part]:
    found = []
    for node in module.body:
        whole = _part(node)
        if isinstance(node, ast.ClassDef) and whole.last - whole.first > _LARGE_CLASS:
            found += [_part(member, node.lineno) for member in node.body]
        else:
            found.append(whole)
    return uncrowded(found)


def _part(node: ast.stmt, header: int | None = None) -> Part:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return Part(first, node.end_lineno or first, _name_of(node), header)


def _name_of(node: ast.stmt) -> str:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return "import"
    if isinstance(node, DefinitionNode):
        return node.name
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return target.id if isinstance(target, ast.Name) else ""


def comments(text: str) -> dict[int, str] | None:
    """None if the text cannot be split into tokens."""
    if "#" not in text:
        return {}
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    except (tokenize.TokenError, SyntaxError, ValueError, SystemError):
        return None
    return {token.start[0] - 1: token.string for token in tokens if token.type == tokenize.COMMENT}


def imports(path: str, text: str) -> Iterator[str]:
    folder = posixpath.dirname(path) or "."
    for dots, package, names, module in _IMPORT.findall(text):
        stem = (package or module).replace(".", "/")
        bases = [folder + "/.." * (len(dots) - 1)] if dots else [".", "src", folder]
        endings = [".py", "/__init__.py", *(f"/{name.strip()}.py" for name in names.split(","))]
        for base in bases:
            yield from (posixpath.normpath(f"{base}/{stem}{ending}") for ending in endings)
