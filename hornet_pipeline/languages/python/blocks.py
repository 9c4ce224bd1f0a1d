"""A block of Python as the whole file or as some definitions, less what only stands for code or shows it off."""

import ast
import builtins
import re
from collections.abc import Set
from pathlib import PurePosixPath

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages import elision
from hornet_pipeline.languages.base import Language, SyntaxProblem, broken
from hornet_pipeline.languages.file_types import file_type
from hornet_pipeline.languages.python.scopes import FunctionNode, bound, is_main_guard, used
from hornet_pipeline.languages.python.splicer import PythonSplicer, Statements
from hornet_pipeline.languages.python.statements import PythonStatement, bound_by, statements_of
from hornet_pipeline.languages.python.syntax import parse_python, syntax_error
from hornet_pipeline.languages.splicing.splicer import namesakes, walk
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_TOP_LEVEL = re.compile(r"^(?:async def|def|class) +(\w+)", re.M)
_DEFINITION = re.compile(r"^[ \t]*(?:(?:async )?def (\w+)(?= ?[(\[])|class (\w+)(?= ?[(\[:]))", re.M)
_CAPTION = re.compile(r"\s*#.*\b(?:examples?|usage|tests?|testing|outputs?|demo)\b", re.I)


def written(python: Language, path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]) -> str:
    old = statements_of(text)
    if old is None:
        if excerpted or set(_TOP_LEVEL.findall(text)) - set(_TOP_LEVEL.findall(block)) - leaving:
            raise Refused("unmergeable", path=path)
        return block
    new = _block_statements(python, path, text, block)
    lines = split_lines(block)
    elided = _elisions(python, path, text, block, new)
    if unwanted := elided | _demo_lines(old, new, lines):
        block = join_lines([line for at, line in enumerate(lines) if at not in unwanted]).rstrip("\n") + "\n"
        new = _block_statements(python, path, text, block)
    _refuse_stubs(path, old, new)
    is_partial = excerpted or bool(elided)
    if not old:
        comments = [line for line in split_lines(text) if is_partial and line not in lines]
        return join_lines(comments) + block
    if not is_partial and _is_whole(old, new, leaving):
        return block
    splicer = PythonSplicer(path)
    # Indented statements without a definition beside them could belong anywhere.
    if new and new[0].indent and not any(each.is_named for each in new):
        raise splicer.unplaced(new[0])
    return splicer.merged(old, new)


def _block_statements(python: Language, path: str, text: str, block: str) -> Statements:
    statements = statements_of(block, indented=True)
    if statements is not None:
        return statements
    elision.refuse_elision(python, path, text, block)
    raise broken(path, block, syntax_error(block) or SyntaxProblem(1, ""))


def _elisions(python: Language, path: str, text: str, block: str, new: Statements) -> set[int]:
    """The lines between definitions that stand for the rest of the file."""
    lines, known = split_lines(block), set(split_lines(text))
    found = set()
    for each in new:
        is_dots = each.kind == "filler" and "..." in each.text
        if is_dots and each.can_be_cut_out and lines[each.lines.start] not in known:
            found.add(each.lines.start)
    leaves = [each for _, each in walk(new) if not each.members]
    for at, comment in elision.new_comments(python, text, block, elision.hints_at_elision).items():
        above = next((each for each in reversed(leaves) if each.lines.start <= at), None)
        if above and above.kind == "filler" and at == above.lines.start:
            if above in new:
                found.add(at)
        elif above and _is_inside(above, at, lines[at]):
            if elision.is_elision(comment):
                raise Refused("elision", path=path, text=comment)
        else:
            found.add(at)
    return found


def _is_inside(above: PythonStatement, at: int, line: str) -> bool:
    """Whether a line is part of the statement above, or is indented under that definition."""
    return at in above.lines or (above.is_named and len(indent_of(line)) > len(above.indent))


def _refuse_stubs(path: str, old: Statements, new: Statements) -> None:
    """`...` in place of a function's code is an elision without the comment."""
    for given, had in namesakes(old, new).items():
        if had.is_named and _has_dots(given.node) and not _has_dots(had.node):
            raise Refused("elision", path=path, text="...")
        _refuse_stubs(path, had.members, given.members)


def _has_dots(node: ast.stmt) -> bool:
    if not isinstance(node, FunctionNode):
        return False
    return any(isinstance(inner, ast.Expr) and ast.unparse(inner) == "..." for inner in node.body)


def _is_whole(old: Statements, new: Statements, leaving: Set[str]) -> bool:
    """Whether the block is all of the file, and not only some of its statements."""
    if all(each.is_named for each in new) or any(each.indent for each in new):
        return False
    given = {owner + name for owner, each in walk(new) for name in bound(each.node)}
    excused = leaving | bound_by(each for each in new if not each.is_named)
    for owner, had in walk(old):
        name = owner + had.name
        if had.is_named and name not in given and excused.isdisjoint((name, name.partition(".")[0])):
            return False
    before, after = bound_by(old), bound_by(new)
    if any(had.members for had in old) and any(each.takes_self and each.name not in before for each in new):
        return False
    dropped = before - after - leaving
    if any(used(each.node) & dropped for each in new):
        return False
    if any(each.kind in ("main", "other") for each in new):
        return True
    # Imports and definitions alone do not mean that a program should stop running,
    # nor does one setting mean that the others should go.
    if any(had.kind == "main" or (had.kind == "other" and not bound(had.node)) for had in old):
        return False
    keeps_most_names = 2 * len(before & after) > len(before)
    return any(had.is_named for had in old) or keeps_most_names or not before


# Blocks and lines with which a model shows off its code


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


def _demo_lines(old: Statements, new: Statements, source: list[str]) -> set[int]:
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


def _demos(old: Statements, new: Statements, own: set[str]) -> Statements:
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


def _lines_with_captions(statement: PythonStatement, statements: Statements, source: list[str]) -> range:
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
