"""Blocks and lines with which a model shows off its code, and which do not belong in a module."""

import ast
import builtins
import re
from pathlib import PurePosixPath

from hornet_pipeline.languages.file_types import file_type
from hornet_pipeline.languages.python.scopes import bound, is_main_guard, used
from hornet_pipeline.languages.python.statements import PythonStatement, bound_by
from hornet_pipeline.languages.python.syntax import parse_python

_DEFINITION = re.compile(r"^[ \t]*(?:(?:async )?def (\w+)(?= ?[(\[])|class (\w+)(?= ?[(\[:]))", re.M)
_CAPTION = re.compile(r"\s*#.*\b(?:examples?|usage|tests?|testing|outputs?|demo)\b", re.I)


def defined_names(text: str) -> set[str]:
    """Names of functions, classes and methods, read even from Python that does not parse."""
    return {function or cls for function, cls in _DEFINITION.findall(text)}


def is_illustration(path: str, text: str, body: str, tag: str) -> bool:
    names, existing = defined_names(body), defined_names(text)
    if names & existing:
        return False
    stem = PurePosixPath(path).stem
    if re.search(rf"^(?:from|import) (?:\w+\.)*{re.escape(stem)}(?![\w.])", body, re.M):
        return True
    if names:
        return "test" not in path and any(name.startswith("test_") for name in names)
    tree = parse_python(body)
    if tree is None:
        return file_type(tag) != "py"
    if all(isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call) for node in tree.body):
        return True
    read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return bool(read & existing) and not any(map(is_main_guard, tree.body))


def demo_lines(old: list[PythonStatement], new: list[PythonStatement], source: list[str]) -> set[int]:
    """The lines of `new` that only demonstrate it. None do if `old` is itself a script."""
    if not old or any(map(_shows, old)) or not any(each.is_named for each in new):
        return set()
    own = {each.name for each in (*old, *new) if each.is_named}
    demos = _demos(old, new, own)
    if not any(used(each.node) & own for each in demos) or not any(map(_shows, demos)):
        return set()
    lines: set[int] = set()
    for each in demos:
        lines.update(_lines_with_captions(each, new, source))
    return lines


def _demos(old: list[PythonStatement], new: list[PythonStatement], own: set[str]) -> list[PythonStatement]:
    """The new statements that show something, and the assignments that only they read."""
    existing = {each.key for each in old}
    definitions_end = max(each.lines.stop for each in new if each.is_named)
    loose = [each for each in new if each.can_be_cut_out and each.key not in existing]
    setup = [each for each in loose if each.lines.start >= definitions_end and _sets_variable(each)]
    props = bound_by(setup)
    harmless = own | props | set(dir(builtins))
    demos = []
    for each in loose:
        is_trial = each.lines.start >= definitions_end and _is_trial(each, props)
        if _callees(each) <= harmless and (_shows(each) or is_trial):
            demos.append(each)
    for each in reversed(setup):
        names = bound(each.node)
        readers = {other for other in (*old, *new) if other is not each and names & used(other.node)}
        if readers and readers.issubset(demos):
            demos.append(each)
    return demos


def _sets_variable(statement: PythonStatement) -> bool:
    return statement.kind == "value" and bool(bound(statement.node)) and not statement.name.isupper()


def _lines_with_captions(
    statement: PythonStatement, statements: list[PythonStatement], source: list[str]
) -> range:
    """From the end of the statement before, through the captions below this one."""
    start = max(
        (other.lines.stop for other in statements if other.lines.stop <= statement.lines.start), default=0
    )
    end = statement.lines.stop
    while end < len(source) and _CAPTION.match(source[end]):
        end += 1
    return range(start, end)


def _shows(statement: PythonStatement) -> bool:
    return isinstance(statement.node, ast.Assert) or statement.name.startswith("<print(")


def _is_trial(statement: PythonStatement, props: set[str]) -> bool:
    """A call on an object that was made only to be shown."""
    return isinstance(statement.node, ast.Expr) and statement.name[1:].partition(".")[0] in props


def _callees(statement: PythonStatement) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(statement.node):
        if isinstance(node, ast.Call):
            names |= used(node.func)
    return names
