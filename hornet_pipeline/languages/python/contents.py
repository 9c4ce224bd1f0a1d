"""What a Python file holds: definitions, imports and exports, and the parts that a prompt shows."""

import ast
import re
from collections.abc import Iterator

from hornet_pipeline.languages.base import Item, ItemKind, Part, uncrowded
from hornet_pipeline.languages.elision import PLACEHOLDER
from hornet_pipeline.languages.python.scopes import (
    DefinitionNode,
    FunctionNode,
    bound,
    first_line,
    imported,
    is_main_guard,
)
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.source.text import split_lines

_EMPTY_VALUES = ("0", "0.0", "-1", "''", "[]", "{}", "()", "True", "False")
_LARGE_CLASS = 30
"""Lines from which a class is shown member by member."""


def contents(path: str, text: str) -> list[Item]:
    module = parse_python(text)
    if module is None:
        return []
    lines = split_lines(text)
    is_private_module = path == "setup.py" or bool(re.search(r"(?:^|/)_[a-z]\w*\.py", path))
    items = list(_items(module.body, lines, "", is_public=not is_private_module))
    exports: set[str] = set()
    for node in module.body:
        exports.update(_exports(path, node))
    return items + [Item(name, "export", name) for name in sorted(exports)]


def _items(body: list[ast.stmt], lines: list[str], owner: str, *, is_public: bool) -> Iterator[Item]:
    for node in body:
        if isinstance(node, DefinitionNode):
            kind: ItemKind = "type" if isinstance(node, ast.ClassDef) else "function"
            if any(ast.unparse(each).endswith("overload") for each in node.decorator_list):
                continue
            item = _item(node, node.name, kind, lines, owner, is_public)
            yield item
            if kind == "type":
                yield from _items(node.body, lines, item.full_name, is_public=item.is_public)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for name in sorted(bound(node) - {"__all__", "__slots__"}):
                yield _item(node, name, "value", lines, owner, is_public)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for name, statement in imported(node).items():
                yield Item(name, "import", "", statement, owner)
        elif isinstance(node, ast.If | ast.Try | ast.With) and not is_main_guard(node):
            for branch in (node, *getattr(node, "handlers", ())):
                inner = [*branch.body, *getattr(branch, "orelse", ())]
                # What is assigned under a condition is more often a working variable than a setting.
                for item in _items(inner, lines, owner, is_public=is_public):
                    if item.kind == "value" and item.owner == owner:
                        yield Item(item.name, "import", "", owner=owner)
                    else:
                        yield item


def _item(node: ast.stmt, name: str, kind: ItemKind, lines: list[str], owner: str, is_public: bool) -> Item:
    first = first_line(node)
    last = node.end_lineno or first
    text = "\n".join(lines[first - 1 : last])
    if name.startswith("_") and not (owner and name.endswith("__")):
        is_public = False
    if kind == "value" and "TypeVar(" in text:
        is_public = False
    is_stub = isinstance(node, FunctionNode) and _is_stub(node.body, text)
    return Item(name, kind, text, text.partition(name)[2], owner, is_public, is_stub, first, last)


def _is_stub(body: list[ast.stmt], text: str) -> bool:
    for node in body:
        match node:
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Return(value=None):
                continue
            case ast.Return(value=ast.Constant(value=None)):
                continue
            case ast.Raise(exc=ast.expr() as error) if "NotImplemented" in ast.unparse(error):
                continue
            case ast.Return(value=ast.expr() as value):
                if ast.unparse(value) in _EMPTY_VALUES and PLACEHOLDER.search(text):
                    continue
        return False
    return True


def _exports(path: str, node: ast.stmt) -> Iterator[str]:
    """The names in `__all__`, and those that a package takes from its own modules."""
    if isinstance(node, ast.ImportFrom) and node.level and path.endswith("__init__.py"):
        yield from (name for name in imported(node) if not name.startswith("_"))
    elif isinstance(node, ast.Assign | ast.AnnAssign) and "__all__" in bound(node):
        for inner in ast.walk(node):
            if isinstance(inner, ast.Constant) and isinstance(inner.value, str):
                yield inner.value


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
    return Part(first_line(node), node.end_lineno or node.lineno, _name_of(node), header)


def _name_of(node: ast.stmt) -> str:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return "import"
    if isinstance(node, DefinitionNode):
        return node.name
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return target.id if isinstance(target, ast.Name) else ""
