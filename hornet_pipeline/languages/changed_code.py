"""A changed Python file: its new lines, the statements that stand on them, and their mutations."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from hornet_pipeline.languages.mutations import Mutation, in_turns, mutations
from hornet_pipeline.languages.python.scopes import first_line
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import join_lines, matching_lines, split_lines
from hornet_pipeline.source.tree import Tree

_WITHOUT_EFFECT = (ast.Pass, ast.Global, ast.Nonlocal, ast.Try, ast.TryStar)
_LONGEST_REVERT = 3


def own_lines(statement: ast.stmt) -> range:
    """A compound statement's are those of its header."""
    first = first_line(statement)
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
        text = tree.text(path) if path.endswith(".py") else None
        if text is not None and (module := parse_python(text)):
            found.append(ChangedCode(path, split_lines(snapshot.text(path) or ""), split_lines(text), module))
        else:
            others.append(path)
    return found, others


def changed_mutations(executed: Sequence[tuple[ChangedCode, Sequence[ast.stmt]]]) -> list[Mutation]:
    """On the changed lines of these statements."""
    by_line = []
    for code, statements in executed:
        lines = {line for statement in statements for line in own_lines(statement)}
        for statement in statements:
            lines.update(case.pattern.lineno for case in getattr(statement, "cases", ()))
        by_line += mutations(code.path, join_lines(code.new), sorted(lines - code.origins.keys()))
    found = list(in_turns(by_line))
    for code, statements in executed:
        found += _reverts(code, statements)
    return list(dict.fromkeys(found))


def _reverts(code: ChangedCode, ran: Sequence[ast.stmt]) -> Iterator[Mutation]:
    """A few rewritten lines, put back as they were: `return 0` has no other neighbour worth trying."""
    starts: dict[int, ast.stmt] = {}
    for statement in ran:
        starts |= dict.fromkeys(own_lines(statement), statement)
    edges = {0: 0, len(code.new) + 1: len(code.old) + 1} | code.origins
    for is_kept, group in groupby(range(1, len(code.new) + 1), code.origins.__contains__):
        lines = list(group)
        if is_kept or not any(isinstance(starts.get(line), ast.Return | ast.Assign) for line in lines):
            continue
        old = code.old[edges[lines[0] - 1] : max(edges[lines[-1] + 1] - 1, 0)]
        if "".join(old).strip() and max(len(old), len(lines)) <= _LONGEST_REVERT:
            yield Mutation(code.path, lines[0], "\n".join(code.new[lines[0] - 1 : lines[-1]]), "\n".join(old))
