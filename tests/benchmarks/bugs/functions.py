"""Reading, swapping and removing the functions of a Python file, without the code that is being measured."""

import ast
import copy
import warnings
from collections import Counter

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def parse(data):
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(data)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _walk(owner, prefix):
    for node in owner.body:
        if isinstance(node, FUNCTIONS):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _walk(node, f"{prefix}{node.name}.")


def functions_in(data):
    """Functions and methods by qualified name. A name that is defined twice is left out."""
    found = list(_walk(parse(data), ""))
    times = Counter(name for name, _ in found)
    return {name: node for name, node in found if times[name] == 1}


def span(node):
    """Its lines as a slice, with its decorators."""
    return slice(min(each.lineno for each in (node, *node.decorator_list)) - 1, node.end_lineno)


def behaviour(node):
    """A form of the function that its docstring, annotations and layout do not change."""
    node = copy.deepcopy(node)
    if ast.get_docstring(node) is not None:
        node.body = node.body[1:]
    for part in ast.walk(node):
        for field in ("annotation", "returns", "kind"):
            if hasattr(part, field):
                setattr(part, field, None)
    return ast.dump(node)


def parameters(node):
    return [part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)]


def put_back(name, old, new):
    """The new file, with this one function as the old file had it."""
    lines = new.splitlines(keepends=True)
    earlier = b"".join(old.splitlines(keepends=True)[span(functions_in(old)[name])])
    lines[span(functions_in(new)[name])] = [earlier.rstrip(b"\n") + b"\n"]
    return b"".join(lines)


def family_of(test):
    """A test's id without its parameters."""
    return test.partition("[")[0]


def without_tests(files, tests):
    """The files without these test functions and test files. A test that a class inherits stays."""
    files = dict(files)
    names_by_path = {}
    for test in tests:
        path, _, name = family_of(test).partition("::")
        names_by_path.setdefault(path, set()).add(name.replace("::", "."))
    for path, names in names_by_path.items():
        if "" in names:
            files.pop(path, None)
        elif path in files:
            files[path] = _without(files[path], names)
    return files


def _without(data, names):
    module, lines = parse(data), data.splitlines(keepends=True)
    leaving = [node for name, node in _walk(module, "") if name in names]
    last_of_their_class = []
    for owner in ast.walk(module):
        if isinstance(owner, ast.ClassDef) and all(node in leaving for node in owner.body):
            last_of_their_class.append(owner.body[0])
    for node in reversed(leaving):
        filler = b" " * node.col_offset + b"pass\n"
        lines[span(node)] = [filler] if node in last_of_their_class else []
    return b"".join(lines)
