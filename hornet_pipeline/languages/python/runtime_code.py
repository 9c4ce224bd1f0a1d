"""What a Python module does when it runs: its statements without annotations, comments and docstrings."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hornet_pipeline.languages.python.scopes import DefinitionNode, FunctionNode, bound, first_line
from hornet_pipeline.languages.python.syntax import parse_afresh

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_FOR_TYPES = ("object", "Generic", "final", "override", "runtime_checkable", "no_type_check")
"""Bases and decorators that only a type checker heeds."""
_PLAIN_DECORATORS = (
    *("property", "setter", "deleter", "staticmethod", "classmethod", "abstractmethod", "wraps"),
    *("cache", "lru_cache", "cached_property", "contextmanager", "asynccontextmanager"),
)
"""Any other may read the function's annotations."""
_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


@dataclass(frozen=True)
class Statement:
    """A compound one stands for its header."""

    key: str
    """Equal for two that do the same, in the same kind of place."""
    lines: range
    nodes: tuple[ast.AST, ...]
    line: int
    """The one to name."""

    @cached_property
    def reads(self) -> frozenset[str]:
        """Names, and attributes as `.name`."""
        names = set()
        for node in self._walk():
            if isinstance(node, ast.Name):
                names.add(node.id)
            elif isinstance(node, ast.Attribute):
                names.add(f".{node.attr}")
        return frozenset(names)

    @property
    def literals(self) -> list[object]:
        return [node.value for node in self._walk() if isinstance(node, ast.Constant)]

    def _walk(self) -> Iterator[ast.AST]:
        for node in self.nodes:
            yield from ast.walk(node)


class RuntimeCode:
    """Names come with their classes, as in `Class.method`."""

    def __init__(self, module: ast.Module, package: str) -> None:
        self._package = package
        self.functions: dict[str, list[Statement]] = defaultdict(list)
        self.spans: dict[str, list[range]] = defaultdict(list)
        """Of the functions."""
        self.classes: set[str] = set()
        self.bindings: dict[str, list[Statement]] = defaultdict(list)
        """What runs on import, by the name that it binds or changes. Under the empty name is all the rest."""
        self.imports: dict[str, str] = {}
        """Each as `module:name`, or `module`."""
        self._read(_WithoutTypes().visit(module).body, "", "")

    @classmethod
    def parse(cls, text: str, package: str) -> "RuntimeCode | None":
        """`package` is what a relative import starts from."""
        module = parse_afresh(text)
        return cls(module, package) if module else None

    def _read(self, body: list[ast.stmt], owner: str, conditions: str) -> None:
        for node in body:
            if isinstance(node, FunctionNode):
                span = range(first_line(node), (node.end_lineno or 0) + 1)
                self.spans[owner + node.name].append(span)
                self.functions[owner + node.name] += _statements(node, "", range(node.lineno + 1, span.stop))
            elif isinstance(node, ast.ClassDef):
                self.classes.add(owner + node.name)
                self.bindings[owner + node.name].append(_statement(node, conditions))
                self._read(node.body, f"{owner}{node.name}.", conditions)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._read_import(node, owner, conditions)
            elif isinstance(node, ast.If | ast.Try):
                header = conditions + _statement(node, "").key
                self._read(node.body, owner, header)
                self._read(node.orelse + getattr(node, "finalbody", []), owner, f"{header} else")
                for handler in getattr(node, "handlers", ()):
                    self._read(handler.body, owner, header + _statement(handler, "").key)
            else:
                statements = list(_statements(node, conditions, range(0)))
                for name in [owner + name for name in bound(node)] or self._changed_by(statements):
                    self.bindings[name] += statements

    def _changed_by(self, statements: list[Statement]) -> list[str]:
        names = {name for statement in statements for name in statement.reads}
        return sorted(name for name in names if name in self.bindings and name not in self.imports) or [""]

    def _read_import(self, node: ast.Import | ast.ImportFrom, owner: str, conditions: str) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.asname or alias.name.partition(".")[0]
                source = alias.name if alias.asname else name
            else:
                above = self._package.rsplit(".", node.level - 1)[0] if node.level else ""
                module = ".".join(filter(None, [above, node.module]))
                name, source = (alias.asname or alias.name).replace("*", ""), f"{module}:{alias.name}"
            if name and not conditions and not owner:
                self.imports[name] = source
            else:
                lines = range(node.lineno, node.lineno + 1)
                self.bindings[owner + name].append(Statement(conditions + source, lines, (), node.lineno))


def _statement(node: ast.AST, place: str) -> Statement:
    parts, nodes = [place, type(node).__name__], []
    for field, value in ast.iter_fields(node):
        if field in _BLOCKS or field == "type_comment":
            continue
        for each in value if isinstance(value, list) else [value]:
            parts.append(f"{field}={ast.dump(each) if isinstance(each, ast.AST) else each}")
            if isinstance(each, ast.AST):
                nodes.append(each)
    located = [each for top in nodes for each in ast.walk(top) if hasattr(each, "lineno")]
    first = getattr(node, "lineno", None) or located[0].lineno
    last = max([first, *(each.end_lineno for each in located)])  # type: ignore[attr-defined]
    return Statement(" ".join(parts), range(first, last + 1), tuple(nodes), first)


def _statements(node: ast.AST, place: str, function: range) -> Iterator[Statement]:
    """A function's header and its declarations have no line that runs with it, so any of its lines stands for them."""
    statement = _statement(node, place)
    if isinstance(node, ast.Global | ast.Nonlocal) or (isinstance(node, FunctionNode) and not place):
        lines = function or statement.lines
        statement = Statement(statement.key, lines, statement.nodes, statement.line)
    yield statement
    for field in _BLOCKS:
        for inner in getattr(node, field, ()):
            yield from _statements(inner, f"{place}{type(node).__name__}.{field} ", function)


def _last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    if isinstance(node, ast.Subscript):
        return _last_name(node.value)
    return getattr(node, "id", None) or getattr(node, "attr", "")


class _WithoutTypes(ast.NodeTransformer):
    """It also drops what does nothing, and an `else` after a branch that always leaves."""

    def __init__(self) -> None:
        self._keeps_fields = False

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> None:
        return None

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        node.kind = None
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_cast = (
            ast.unparse(node.func) in ("cast", "typing.cast", "t.cast")
            if _last_name(node) == "cast"
            else False
        )
        return node.args[1] if is_cast and len(node.args) == 2 else node

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self.generic_visit(node)
        if isinstance(node.test, ast.Name | ast.Attribute) and _last_name(node.test) == "TYPE_CHECKING":
            return node.orelse
        if node.body and isinstance(node.body[-1], _EXITS):
            rest, node.orelse = node.orelse, []
            return [node, *rest]
        return [node]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if self._keeps_fields:
            return node
        if node.value is None:
            return None
        return ast.copy_location(ast.Assign([node.target], self.visit(node.value)), node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        node.bases = [base for base in node.bases if _last_name(base) not in _FOR_TYPES]
        node.decorator_list = [each for each in node.decorator_list if _last_name(each) not in _FOR_TYPES]
        # A decorator or a base may make the constructor from the annotated fields.
        has_own = any(isinstance(each, FunctionNode) and each.name == "__init__" for each in node.body)
        return self._visit_inside(node, bool(node.decorator_list or (node.bases and not has_own)))

    def visit_FunctionDef(self, node: FunctionNode) -> ast.AST | None:
        names = [_last_name(each) for each in node.decorator_list]
        if "overload" in names:
            return None
        node.decorator_list = [each for each in node.decorator_list if _last_name(each) not in _FOR_TYPES]
        if all(name in (*_PLAIN_DECORATORS, *_FOR_TYPES) for name in names):
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        return self._visit_inside(node, keeps_fields=False)

    visit_AsyncFunctionDef = visit_FunctionDef

    def _visit_inside(self, node: DefinitionNode, keeps_fields: bool) -> ast.AST:
        outer, self._keeps_fields = self._keeps_fields, keeps_fields
        self.generic_visit(node)
        self._keeps_fields = outer
        return node
