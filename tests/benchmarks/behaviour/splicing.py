"""Taking some definitions from one release of a file into another."""

import ast
import builtins

from benchmarks.bugs.functions import FUNCTIONS, functions_in, parse, put_back, span

_FUTURE = b"from __future__ import annotations\n"


def with_functions(names, source, target):
    """`target` with these functions as `source` has them, and the imports and helpers that they need."""
    wanted = functions_in(source)
    for name in names:
        target = put_back(name, source, target)
    for name in names:
        target = _with_methods(name, source, target)
    target = _with_globals([wanted[name] for name in names], source, target)
    if _FUTURE in source and _FUTURE not in target:
        module = parse(target)
        first = module.body[ast.get_docstring(module) is not None]
        target = _inserted(target, _start(first), _FUTURE)
    return target


def without_function(name, data):
    lines = data.splitlines(keepends=True)
    del lines[span(functions_in(data)[name])]
    return b"".join(lines)


def _start(node):
    return span(node).start if hasattr(node, "decorator_list") else node.lineno - 1


def _text(data, node):
    return b"".join(data.splitlines(keepends=True)[_start(node) : node.end_lineno]).rstrip(b"\n") + b"\n"


def _inserted(data, at, text):
    lines = data.splitlines(keepends=True)
    return b"".join([*lines[:at], text, *lines[at:]])


def _with_methods(name, source, target):
    owner, defined = name.rpartition(".")[0], functions_in(source)
    for node in ast.walk(defined[name]) if owner else ():
        if not isinstance(node, ast.Attribute) or not node.attr.startswith("_"):
            continue
        helper = f"{owner}.{node.attr}"
        if helper in defined and f"def {node.attr}(".encode() not in target:
            at = _start(functions_in(target)[name])
            target = _inserted(target, at, _text(source, defined[helper]) + b"\n")
    return target


def _bound(statement):
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Name) and isinstance(statement.ctx, ast.Store):
        return {statement.id}
    return set().union(*map(_bound, ast.iter_child_nodes(statement)))


def _with_globals(nodes, source, target):
    """Imports go after the file's own, and the rest just before the first definition that uses it."""
    offered, body = parse(source).body, parse(target).body
    known, taken, waiting = set(dir(builtins)).union(*map(_bound, body)), [], list(nodes)
    while waiting:
        used = {node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)} - known
        for statement in offered:
            if statement not in taken and used & _bound(statement):
                taken.append(statement)
                waiting.append(statement)
    taken.sort(key=_start)
    imports = [each for each in taken if isinstance(each, ast.Import | ast.ImportFrom)]
    others = [each for each in taken if each not in imports]
    if others:
        names = set().union(*map(_bound, others))
        users = (each for each in body if any(getattr(node, "id", "") in names for node in ast.walk(each)))
        target = _inserted(
            target, _start(next(users)), b"".join(_text(source, each) + b"\n\n" for each in others)
        )
    after_imports = next(
        each for each in body if not isinstance(each, ast.Import | ast.ImportFrom | ast.Expr)
    )
    at = body.index(after_imports)
    text = b"".join(_text(source, each) for each in imports)
    return _inserted(target, body[at - 1].end_lineno if at else 0, text)
