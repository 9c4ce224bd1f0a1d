"""The head of a function: its signature and docstring."""

import ast
import re

from hornet_pipeline.languages.python.scopes import DefinitionNode
from hornet_pipeline.languages.python.statements import PythonStatement, statements_of
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.source.text import split_lines

WORTHWHILE = 120
"""Characters of signature and docstring."""
_NO_CODE = re.compile(r"(pass|\.\.\.)$|raise NotImplementedError\b")


def is_stub(text: str, name: str) -> bool:
    """Whether the function has a docstring and no code yet."""
    bodies = [each.node.body[1:] for each in _named(text, name) if isinstance(each.node, DefinitionNode)]
    return bool(bodies) and all(_NO_CODE.match(ast.unparse(node)) for body in bodies for node in body)


def _named(text: str, name: str) -> list[PythonStatement]:
    return [each for each in statements_of(text) or () if each.is_named and each.name == name]


def function_head(text: str, name: str) -> str | None:
    named = _named(text, name)
    if len(named) != 1:
        return None
    node = named[0].node
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or ast.get_docstring(node) is None:
        return None
    docstring, *body = node.body
    shares_a_line = docstring.lineno == node.lineno or (body and body[0].lineno == docstring.end_lineno)
    head = "\n".join(split_lines(text)[named[0].lines.start : docstring.end_lineno]).rstrip()
    return None if shares_a_line or len(head) < WORTHWHILE else head


def without_head(text: str, name: str) -> str:
    """A stub is left out whole, since a small model that has seen one tends to write it again."""
    named, lines = _named(text, name)[0], split_lines(text)
    assert isinstance(named.node, DefinitionNode)
    first, last = named.node.body[0].lineno - 1, named.node.body[0].end_lineno
    if is_stub(text, name):
        first, last = named.lines.start, named.node.end_lineno
    return "\n".join([*lines[:first], *lines[last:]]).strip("\n")


def head_lines(function: str) -> int | None:
    """Decorators, the signature and the docstring."""
    is_indented = function[:1].isspace()
    module = parse_python(f"if 1:\n{function}" if is_indented else function)
    if module is None or not module.body:
        return None
    node = module.body[0]
    if is_indented and isinstance(node, ast.If):
        node = node.body[0]
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    if not body or body[0].lineno == node.lineno:
        return None
    decorators = getattr(body[0], "decorator_list", ())
    return min([body[0].lineno, *(each.lineno for each in decorators)]) - 1 - is_indented
