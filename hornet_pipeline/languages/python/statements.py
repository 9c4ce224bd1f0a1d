"""Python source as the splicer's statements.

They are read with `ast`, which has parsed the file already, and knows syntax that the grammar does not.
"""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from types import EllipsisType

from hornet_pipeline.languages.python.scopes import DefinitionNode, FunctionNode, bound, is_main_guard
from hornet_pipeline.languages.python.syntax import parse_afresh, parse_python
from hornet_pipeline.languages.splicing.splicer import Kind, Statement
from hornet_pipeline.source.text import indent_of


@dataclass(eq=False, kw_only=True)
class PythonStatement(Statement):
    node: ast.stmt
    lines: range
    """Counted from 0. Like its bytes, they take in the comments that follow it or are indented under it."""

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.variant

    @property
    def is_named(self) -> bool:
        """Whether it is a function or a class."""
        return self.kind in ("function", "type")

    @property
    def lead(self) -> int:
        return self.top

    def lines_of_data(self, start: int, end: int) -> set[int]:
        """A docstring is no data."""
        first = self.source.count(b"\n", 0, start)
        nodes = list(ast.walk(self.node))
        documentation = {node.value for node in nodes if isinstance(node, ast.Expr)}
        lines: set[int] = set()
        for node in nodes:
            if isinstance(node, ast.Constant | ast.JoinedStr) and node not in documentation:
                lines.update(range(node.lineno - first, (node.end_lineno or 0) - first))
        return lines


def statements_of(text: str, *, indented: bool = False) -> list[PythonStatement] | None:
    """None if it does not parse. `indented` also takes a method as it stands in its class."""
    if (module := parse_python(text)) is not None:
        return _Reader(text).statements(module.body)
    module = parse_afresh("if 1:\n" + text) if indented else None
    if module is None:
        return None
    wrapper, *rest = ast.increment_lineno(module, -1).body
    if not isinstance(wrapper, ast.If) or wrapper.orelse:
        return None
    return _Reader(text).statements([*wrapper.body, *rest])


def bound_by(statements: Iterable[PythonStatement]) -> set[str]:
    return {name for each in statements for name in bound(each.node)}


class _Reader:
    def __init__(self, text: str) -> None:
        self.source = text.encode(errors="replace")
        self.lines = text.split("\n")
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.source.split(b"\n"))]

    def statements(self, body: Sequence[ast.stmt]) -> list[PythonStatement]:
        found: list[PythonStatement] = []
        for at, node in enumerate(body):
            lines = self._lines_of(node)
            top, floor = lines.start, found[-1].lines.stop if found else 0
            while top > floor and self._is_comment(top - 1):
                top -= 1
            head = self.offsets[node.lineno - 1] + node.col_offset
            ends_line = at + 1 == len(body) or body[at + 1].lineno != node.end_lineno
            kind, name = _identity(node, is_first=not at)
            statement = PythonStatement(
                node=node,
                lines=lines,
                kind=kind,
                names=[name],
                source=self.source,
                top=self._start_of(top),
                start=self._start_of(lines.start),
                head=head,
                end=self.offsets[lines.stop] - 1,
                can_be_cut_out=ends_line and head == self._start_of(node.lineno - 1),
            )
            if isinstance(node, ast.ClassDef):
                statement.members = self.statements(node.body)
                statement.body = statement.members[0].top
            elif isinstance(node, FunctionNode):
                statement.variant, statement.takes_self = _variant(node), _takes_self(node)
            found.append(statement)
        return found

    def _lines_of(self, node: ast.stmt) -> range:
        start = node.lineno - 1
        if isinstance(node, DefinitionNode) and node.decorator_list:
            start = node.decorator_list[0].lineno - 1
            while start and not self.lines[start].lstrip().startswith("@"):
                start -= 1
        end, depth = node.end_lineno or node.lineno, len(indent_of(self.lines[start]))
        while end < len(self.lines) and self._is_comment(end) and len(indent_of(self.lines[end])) > depth:
            end += 1
        return range(start, end)

    def _start_of(self, line: int) -> int:
        return self.offsets[line] + len(self.lines[line]) - len(self.lines[line].lstrip())

    def _is_comment(self, at: int) -> bool:
        line = self.lines[at].lstrip()
        # A shebang or a coding cookie must stay at the top, so it belongs to no statement.
        return line.startswith("#") and not (at < 2 and (line.startswith("#!") or "coding" in line))


def _identity(node: ast.stmt, *, is_first: bool) -> tuple[Kind, str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return "function", node.name
        case ast.ClassDef():
            return "type", node.name
        case ast.Import() | ast.ImportFrom():
            return "import", ast.unparse(node)
        case ast.Assign(targets=targets):
            return "value", " = ".join(map(ast.unparse, targets))
        case ast.AnnAssign(target=target):
            return "value", ast.unparse(target)
        case ast.Expr(value=ast.Constant(value=str())) if is_first:
            return "docstring", "<docstring>"
        case ast.Pass() | ast.Expr(value=ast.Constant(value=EllipsisType())):
            return "filler", "<filler>"
    if is_main_guard(node):
        return "main", "<main>"
    return "other", f"<{ast.unparse(node)}>"


def _variant(node: FunctionNode) -> str:
    """Setters, overloads and dispatch cases share a name, yet do not replace each other."""
    roles = [ast.unparse(decorator) for decorator in node.decorator_list]
    if node.name == "_" or any(role.endswith("overload") for role in roles):
        return " ".join([*roles, ast.unparse(node.args)])
    return " ".join(role for role in roles if role.endswith((".setter", ".deleter")))


def _takes_self(node: FunctionNode) -> bool:
    parameters = node.args.posonlyargs + node.args.args
    if parameters and parameters[0].arg == "self":
        return True
    return any(ast.unparse(each) in ("staticmethod", "classmethod") for each in node.decorator_list)
