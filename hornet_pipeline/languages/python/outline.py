"""Python source as a list of statements, each with its lines and what makes another its namesake."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Literal

from hornet_pipeline.languages.python.syntax import parse_afresh, parse_python
from hornet_pipeline.source.text import indent_of, split_lines

Kind = Literal["docstring", "import", "assignment", "definition", "main", "filler", "other"]
DefinitionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True, eq=False)
class Piece:
    node: ast.stmt
    kind: Kind
    key: str
    source: Sequence[str]
    """All the lines of the text that it came from."""
    top: int
    """Where the comments directly above it begin. Lines count from 0."""
    start: int
    end: int
    alone: bool
    """False when it shares a line, so that it cannot be cut out by lines."""

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, DefinitionNode) else ""

    @property
    def lines(self) -> list[str]:
        return list(self.source[self.start : self.end])

    @property
    def comments(self) -> list[str]:
        return list(self.source[self.top : self.start])

    @property
    def indent(self) -> str:
        return indent_of(self.source[self.start])

    def members(self) -> "list[Piece]":
        return _pieces(self.node.body, self.source) if isinstance(self.node, ast.ClassDef) else []

    def moved(self, indent: str, start: int, end: int) -> list[str]:
        """Its lines at another depth. Those inside a string are data, unless it is a docstring."""
        fixed = _lines_inside_strings(self.node)
        lines = []
        for at, line in enumerate(self.source[start:end], start):
            if line.strip() and at not in fixed and line.startswith(self.indent):
                lines.append(indent + line.removeprefix(self.indent))
            else:
                lines.append(line)
        return lines


def _lines_inside_strings(statement: ast.stmt) -> set[int]:
    nodes = list(ast.walk(statement))
    documentation = {node.value for node in nodes if isinstance(node, ast.Expr)}
    lines: set[int] = set()
    for node in nodes:
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in documentation:
            lines.update(range(node.lineno, node.end_lineno or 0))
    return lines


def outline(text: str, *, indented: bool = False) -> list[Piece] | None:
    """None if it does not parse. `indented` also takes a method as it stands in its class."""
    if (tree := parse_python(text)) is not None:
        return _pieces(tree.body, split_lines(text))
    if not indented:
        return None
    tree = parse_afresh("if 1:\n" + text)
    if tree is None:
        return None
    wrapper = tree.body[0]
    if not isinstance(wrapper, ast.If) or wrapper.orelse:
        return None
    ast.increment_lineno(tree, -1)
    return _pieces([*wrapper.body, *tree.body[1:]], split_lines(text))


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) in (
        "__name__ == '__main__'",
        "'__main__' == __name__",
    )


def qualified(pieces: Iterable[Piece]) -> set[str]:
    """Every `function`, `Class` and `Class.method`."""
    names = set()
    for piece in pieces:
        if piece.name:
            names.add(piece.name)
            for inner in qualified(piece.members()):
                names.add(f"{piece.name}.{inner}")
    return names


def imported(node: ast.AST) -> dict[str, str]:
    """Each name that an import binds, with a statement that imports it alone."""
    if isinstance(node, ast.Import):
        return {alias.asname or alias.name: ast.unparse(ast.Import([alias])) for alias in node.names}
    statements = {}
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            name = (alias.asname or alias.name).replace("*", f"*{node.module}")
            statements[name] = ast.unparse(ast.ImportFrom(node.module, [alias], node.level))
    return statements


def bound(node: ast.AST) -> set[str]:
    """The names that a statement binds in its own scope."""
    if isinstance(node, DefinitionNode):
        return {node.name}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, ast.comprehension | ast.AugAssign):
        return set()
    names = {name.partition(".")[0] for name in imported(node)}
    return names.union(*map(bound, ast.iter_child_nodes(node)))


def bound_by(pieces: Iterable[Piece]) -> set[str]:
    """The names that any of these statements binds."""
    names: set[str] = set()
    for piece in pieces:
        names |= bound(piece.node)
    return names


def used(node: ast.AST, *, at_once: bool = False) -> set[str]:
    """The names that it reads from outside; `at_once` leaves out those read only when it is called."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        return {node.target.id} | used(node.value)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return _used_by(children, at_once=at_once)
    outside_body = children[:1] + children[1 + len(node.body) :]
    names = _used_by(outside_body)
    if at_once:
        return names
    for inner in ast.walk(node):
        if isinstance(inner, ast.Global):
            names.update(inner.names)
    parameters = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
    local = parameters.union(*map(bound, node.body))
    return names | (_used_by(node.body) - local)


def _used_by(nodes: Iterable[ast.AST], *, at_once: bool = False) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        names |= used(node, at_once=at_once)
    return names


def _pieces(body: Sequence[ast.stmt], lines: Sequence[str]) -> list[Piece]:
    pieces: list[Piece] = []
    for at, node in enumerate(body):
        floor = pieces[-1].end if pieces else 0
        start = _first_line(node, lines)
        end = node.end_lineno or node.lineno
        starts_line = not lines[node.lineno - 1].encode()[: node.col_offset].strip()
        ends_line = at + 1 == len(body) or body[at + 1].lineno != end
        alone = starts_line and ends_line
        depth = len(indent_of(lines[start]))
        while end < len(lines) and _is_comment(lines, end) and len(indent_of(lines[end])) > depth:
            end += 1
        top = start
        while top > floor and _is_comment(lines, top - 1):
            top -= 1
        pieces.append(Piece(node, *_identity(node, first=not at), lines, top, start, end, alone))
    return pieces


def _first_line(node: ast.stmt, lines: Sequence[str]) -> int:
    """Where a statement starts, with its decorators."""
    if not isinstance(node, DefinitionNode) or not node.decorator_list:
        return node.lineno - 1
    start = node.decorator_list[0].lineno - 1
    while start and not lines[start].lstrip().startswith("@"):
        start -= 1
    return start


def _is_comment(lines: Sequence[str], at: int) -> bool:
    line = lines[at].lstrip()
    # A shebang or a coding cookie must stay at the top, so it belongs to no statement.
    return line.startswith("#") and not (at < 2 and (line.startswith("#!") or "coding" in line))


def _identity(node: ast.stmt, *, first: bool) -> tuple[Kind, str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return "definition", _definition_key(node)
        case ast.Import() | ast.ImportFrom():
            return "import", ast.unparse(node)
        case ast.Assign(targets=targets):
            return "assignment", " = ".join(map(ast.unparse, targets))
        case ast.AnnAssign(target=target):
            return "assignment", ast.unparse(target)
        case ast.Expr(value=ast.Constant(value=str())) if first:
            return "docstring", "<docstring>"
        case ast.Pass() | ast.Expr(value=ast.Constant(value=EllipsisType())):
            return "filler", "<filler>"
    if is_main_guard(node):
        return "main", "<main>"
    return "other", f"<{ast.unparse(node)}>"


def _definition_key(node: DefinitionNode) -> str:
    # Setters, overloads and dispatch cases share a name, yet do not replace each other.
    roles = [ast.unparse(decorator) for decorator in node.decorator_list]
    accessors = [role for role in roles if role.endswith((".setter", ".deleter"))]
    key = [node.name, *accessors]
    is_variant = node.name == "_" or any(role.endswith("overload") for role in roles)
    if is_variant and not isinstance(node, ast.ClassDef):
        key += [*roles, ast.unparse(node.args)]
    return " ".join(key)
