"""A changed Python file: its new lines, and the statements that stand on them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import matching_lines, split_lines
from hornet_pipeline.source.tree import Tree

_WITHOUT_EFFECT = (ast.Pass, ast.Global, ast.Nonlocal, ast.Try, ast.TryStar)


def own_lines(statement: ast.stmt) -> range:
    """A compound statement's are those of its header."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    if isinstance(statement, ast.Match):
        return range(first, (statement.subject.end_lineno or first) + 1)
    if body := getattr(statement, "body", None):
        return range(first, max(own_lines(body[0]).start, statement.lineno + 1))
    return range(first, (statement.end_lineno or first) + 1)


def _runs(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return False
    return not isinstance(statement, _WITHOUT_EFFECT)


def _statements(module: ast.Module) -> Iterator[ast.stmt]:
    pending: list[ast.AST] = [module]
    while pending:
        match node := pending.pop():
            case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                pending += node.orelse
                continue
            case ast.stmt() if _runs(node):
                yield node
        pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))


@dataclass(frozen=True)
class ChangedCode:
    path: str
    old: list[str]
    new: list[str]
    module: ast.Module

    @cached_property
    def origins(self) -> dict[int, int]:
        """Where each unchanged line stood before. Lines count from 1."""
        return {here + 1: there + 1 for here, there in matching_lines(self.old, self.new).items()}

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Those that do something when they run, and have a changed line."""

        def is_changed(line: int) -> bool:
            return line not in self.origins and self.new[line - 1].strip()[:1] not in ("", "#")

        found = (node for node in _statements(self.module) if any(map(is_changed, own_lines(node))))
        return sorted(found, key=lambda node: (node.lineno, node.col_offset))


def changed_code(tree: Tree, snapshot: Tree) -> tuple[list[ChangedCode], list[str]]:
    """The change's Python, and the paths of its other files. Tests and deleted files are in neither."""
    found, others = [], []
    for path in tree.changed_from(snapshot):
        if is_test(path) or not tree.entry(path):
            continue
        if code := _parsed_change(tree, snapshot, path):
            found.append(code)
        else:
            others.append(path)
    return found, others


def whole_file(tree: Tree, path: str) -> ChangedCode | None:
    """A file with every line taken as new. None unless it is Python that parses."""
    text = tree.text(path) if path.endswith(".py") else None
    module = parse_python(text) if text else None
    return ChangedCode(path, [], split_lines(text), module) if text and module else None


def _parsed_change(tree: Tree, snapshot: Tree, path: str) -> ChangedCode | None:
    """None unless the file is Python that parses."""
    if not path.endswith(".py"):
        return None
    text = tree.text(path)
    if text is None:
        return None
    module = parse_python(text)
    if module is None:
        return None
    return ChangedCode(path, split_lines(snapshot.text(path) or ""), split_lines(text), module)
