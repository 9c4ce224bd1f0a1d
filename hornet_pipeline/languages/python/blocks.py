"""A block of Python as the whole file or as some of its definitions, without what only stands for code."""

import ast
import re
from collections.abc import Set

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages import elision
from hornet_pipeline.languages.base import Language, SyntaxProblem, broken
from hornet_pipeline.languages.python.illustrations import demo_lines
from hornet_pipeline.languages.python.scopes import bound, used
from hornet_pipeline.languages.python.splicer import PythonSplicer, Statements
from hornet_pipeline.languages.python.statements import PythonStatement, bound_by, statements_of
from hornet_pipeline.languages.python.syntax import syntax_error
from hornet_pipeline.languages.splicing.statements import namesakes, walk
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_TOP_LEVEL = re.compile(r"^(?:async def|def|class) +(\w+)", re.M)


def written(python: Language, path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]) -> str:
    old = statements_of(text)
    if old is None:
        if excerpted or set(_TOP_LEVEL.findall(text)) - set(_TOP_LEVEL.findall(block)) - leaving:
            raise Refused("unmergeable", path=path)
        return block
    new = _block_statements(python, path, text, block)
    lines = split_lines(block)
    elided = _elisions(python, path, text, block, new)
    if unwanted := elided | demo_lines(old, new, lines):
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
    if comment := elision.first_elision(python, path, text, block):
        raise Refused("elision", path=path, text=comment)
    raise broken(path, block, syntax_error(block) or SyntaxProblem(1, ""))


def _elisions(python: Language, path: str, text: str, block: str, new: Statements) -> set[int]:
    """The lines between definitions that stand for the rest of the file."""
    lines, known = split_lines(block), set(split_lines(text))
    found = set()
    for each in new:
        is_dots = each.kind == "filler" and "..." in each.text
        if is_dots and each.can_be_cut_out and lines[each.lines.start] not in known:
            found.add(each.lines.start)
    if not any(python.may_have_comment(line, elision.hints_at_elision) for line in set(lines) - known):
        return found
    leaves = [each for _, each in walk(new) if not each.members]
    for at, comment in elision.new_comments(python, text, block).items():
        above = next((each for each in reversed(leaves) if each.lines.start <= at), None)
        if above and above.kind == "filler" and at == above.lines.start and elision.hints_at_elision(comment):
            if above in new:
                found.add(at)
        elif above and _is_inside(above, at, lines[at]):
            if elision.is_elision(comment):
                raise Refused("elision", path=path, text=comment)
        elif elision.hints_at_elision(comment):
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
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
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
