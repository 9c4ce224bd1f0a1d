"""The part of Jinja that a manifest may use, on a budget.

A manifest may come from a stranger's repository, and Jinja's sandbox bounds neither time nor memory.
So only operations whose cost follows their operands are allowed, and every operand is paid for.
"""

import shlex
from pathlib import PurePosixPath
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from hornet_pipeline.manifest.reader import MAX_BYTES

_WORK, _PER_VALUE, _PER_TOKEN = 16 * MAX_BYTES, 200, 1000
_NODES = (
    *(nodes.Template, nodes.Output, nodes.If, nodes.For, nodes.Assign, nodes.Keyword, nodes.Operand),
    *(nodes.Literal, nodes.Pair, nodes.Name, nodes.Getattr, nodes.Getitem, nodes.Slice, nodes.CondExpr),
    *(nodes.Filter, nodes.Test, nodes.Call, nodes.Compare, nodes.Concat),
    *(nodes.And, nodes.Or, nodes.Not, nodes.Add, nodes.Sub, nodes.Neg),
)
_FILTERS = "capitalize d default first int items last length list lower reverse sort string title trim upper"
_METHODS = (
    "endswith items join keys lower removeprefix removesuffix replace split startswith strip upper values"
)


class TooLarge(Exception):
    pass


def size_of(value: Any) -> int:
    if isinstance(value, dict):
        return size_of(list(value.items()))
    if isinstance(value, list | tuple):
        return 1 + sum(map(size_of, value))
    return len(value) + 1 if isinstance(value, str) else 1


def _each(values: Any, key: str, **terms: Any) -> list[dict[str, Any]]:
    """`tests | each("test")` is one check for each of the tests."""
    if isinstance(values, str):
        values = [values] if values else []
    if len(values) * size_of([key, terms]) > MAX_BYTES:
        raise TooLarge
    return [{key: value} | {name: term for name, term in terms.items() if term} for value in values]


def _join(values: Any, separator: str = "") -> str:
    values = list(values)
    if len(values) * len(separator) > MAX_BYTES:
        raise TooLarge
    return separator.join(map(str, values))


def _replace(text: Any, old: str, new: str, count: int = -1) -> str:
    if str(text).count(old) * len(new) > MAX_BYTES:
        raise TooLarge
    return str(text).replace(old, new, count)


_FOR_PATHS = {
    "quote": lambda text: shlex.quote(str(text)),
    "stem": lambda path: PurePosixPath(str(path)).stem,
    "dotted": lambda path: ".".join(PurePosixPath(str(path).removeprefix("src/")).with_suffix("").parts),
}


def _as_text(value: Any) -> Any:
    if callable(value) and not isinstance(value, Undefined):
        raise ValueError("a method is named but not called")
    return ", ".join(map(str, value)) if isinstance(value, list) else value


class _Metering(NodeTransformer):
    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if not isinstance(node, _NODES) or getattr(node, "recursive", False):
            raise ValueError(f"a manifest cannot use {type(node).__name__}")
        if getattr(node, "ctx", "load") != "load":
            return node
        self.generic_visit(node)
        if isinstance(node, nodes.Expr) and not isinstance(node, nodes.Slice):
            return nodes.Filter(node, "_paid", [], [], None, None, lineno=node.lineno)
        return node


class Expander(SandboxedEnvironment):
    """One for each document: all its values share the budget."""

    def __init__(self) -> None:
        super().__init__(
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            optimized=False,
            finalize=_as_text,
        )
        self.left = _WORK
        self.globals = {}
        self.tests = {name: self.tests[name] for name in ("defined", "undefined", "string", "mapping", "in")}
        self.filters = {name: self.filters[name] for name in _FILTERS.split()}
        self.filters |= _FOR_PATHS | {"each": _each, "join": _join, "replace": _replace, "_paid": self._paid}

    def _spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise TooLarge

    def _paid(self, value: Any) -> Any:
        # By size, as a loop or a filter takes a step for each character or item.
        self._spend(_PER_VALUE + size_of(value))
        return value

    def call(self, context: Context, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(method, Undefined):
            return method()  # raises, naming what is missing
        owner, name = getattr(method, "__self__", None), getattr(method, "__name__", "this")
        if not isinstance(owner, str | dict) or name not in _METHODS.split():
            raise ValueError(f"a manifest cannot call {name}")
        if name == "join":
            return _join(args[0], str(owner))
        return _replace(owner, *args) if name == "replace" else method(*args, **kwargs)

    def parsed(self, text: str) -> nodes.Template:
        for _ in self.lex(text):
            self._spend(_PER_TOKEN)
        return self.parse(text)

    def expand(self, text: str, variables: dict[str, Any]) -> Any:
        """Text, unless the whole of it is one expression that gives a list or a mapping."""
        tree = self.parsed(text)
        _Metering().visit(tree)
        match tree.body:
            case [nodes.Output(nodes=[only])]:
                tree.body = [nodes.Assign(nodes.Name("value", "store"), only, lineno=1)]
                value = vars(self._compiled(tree).make_module(variables))["value"]
                return value if isinstance(value, list | dict) else str(_as_text(value))
        return self._compiled(tree).render(variables)

    def _compiled(self, tree: nodes.Template) -> Template:
        tree.set_environment(self)
        return self.from_string(tree)
