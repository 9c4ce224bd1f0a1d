"""Slips in Python. pyflakes finds the undefined names, and vulture the code that cannot be reached."""

import ast
from collections.abc import Iterator
from typing import Any

from hornet_pipeline.languages.python.scopes import FunctionNode, bound
from hornet_pipeline.languages.python.syntax import parse_afresh, type_parameters
from hornet_pipeline.languages.slips import BREAKPOINT, PRINT, Annotation, Slip, Slips

_DEBUGGING = {"print": PRINT, "pprint": PRINT, "breakpoint": BREAKPOINT, "set_trace": BREAKPOINT}
_DEBUGGING_MODULES = ("pprint", "pdb", "ipdb")
_ONLY_FOR_SHOW = (ast.Yield, ast.YieldFrom, ast.Import, ast.ImportFrom, ast.Pass)
"""Out of reach on purpose: to make a function a generator, or for a type checker to read."""


class PythonSlips(Slips):
    def __init__(self, text: str) -> None:
        self._text = text
        module = parse_afresh(text)  # pyflakes may write on the nodes
        self.parses = module is not None
        self._module = module or ast.Module([], [])
        self._nodes = list(ast.walk(self._module))

    def undefined_names(self) -> Iterator[Slip]:
        from pyflakes import checker, messages

        try:
            # Whether a name may come before its definition depends on the project's version of Python.
            known = bound(self._module) | type_parameters(self._module)
            found = checker.Checker(self._module, withDoctest=False).messages
        except RecursionError:
            return
        for message in found:
            is_undefined = (
                isinstance(message, messages.UndefinedName) and message.message_args[0] not in known
            )
            if is_undefined or isinstance(message, messages.UndefinedLocal):
                yield Slip(message.message_args[0], message.lineno)

    def unread_names(self) -> set[str]:
        given, read = set(), set()
        for node in self._nodes:
            if isinstance(node, ast.arg):
                given.add(node.arg)
            elif isinstance(node, ast.Assign):
                given.update(target.id for target in node.targets if isinstance(target, ast.Name))
            elif isinstance(node, ast.Global | ast.Nonlocal):
                read.update(node.names)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                read.add(node.id)
        return given - read - {"self", "cls", "_"}

    def unreachable(self) -> Iterator[Slip]:
        from vulture.reachability import Reachability

        found: list[ast.stmt | ast.expr] = []

        def report(first_node: Any, last_node: Any = None, **_: object) -> None:
            # Without a last node it is only a needless condition, such as `if True:`.
            if last_node and not isinstance(getattr(last_node, "value", None) or last_node, _ONLY_FOR_SHOW):
                found.append(first_node)

        reachability = Reachability(report)
        for node in reversed(self._nodes):  # children first
            reachability.visit(node)
        lines = self._text.split("\n")
        for line in sorted(node.lineno for node in found):
            yield Slip("".join(lines[line - 1 : line]).strip(), line)

    def debugging(self) -> Iterator[Slip]:
        for node in self._nodes:
            if not isinstance(node, ast.Call) or any(
                each.arg in ("file", "stream") for each in node.keywords
            ):
                continue
            called = node.func
            is_plain = not isinstance(called, ast.Attribute) or _name(called.value) in _DEBUGGING_MODULES
            if is_plain and _name(called) in _DEBUGGING:
                yield Slip(_DEBUGGING[_name(called)], node.lineno)

    def annotations(self) -> Iterator[Annotation]:
        for name, node in self._annotated():
            if node and not (isinstance(node, ast.Constant) and node.value is None):
                yield Annotation(name, _name(node) or ast.unparse(node), node.lineno, _name(node) == "Any")

    def _annotated(self) -> Iterator[tuple[str, ast.expr | None]]:
        """Not `*args` and `**kwargs`, which often take anything."""
        for node in self._nodes:
            if isinstance(node, FunctionNode):
                for parameter in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs):
                    yield f"{node.name}({parameter.arg})", parameter.annotation
                yield node.name, node.returns
            elif isinstance(node, ast.AnnAssign):
                yield _name(node.target), node.annotation
            elif isinstance(node, ast.Call) and _name(node.func) == "cast" and node.args:
                yield "", node.args[0]


def _name(node: ast.expr) -> str:
    """Without what stands before its last dot, and without quotes."""
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Constant):
        return str(node.value)
    return node.id if isinstance(node, ast.Name) else ""
