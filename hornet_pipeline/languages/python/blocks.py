"""A block of Python as the whole file or as some of its definitions, and the removal of one."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Set

from hornet_pipeline.languages import elision
from hornet_pipeline.languages.base import Language, SyntaxProblem, broken
from hornet_pipeline.languages.python.demos import demo_lines
from hornet_pipeline.languages.python.outline import Piece, bound, bound_by, outline, qualified, used
from hornet_pipeline.languages.python.splice import Splice, spliced, splices_for
from hornet_pipeline.languages.python.syntax import syntax_error
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_TOP_LEVEL = re.compile(r"^(?:async def|def|class) +(\w+)", re.M)


def written(python: Language, path: str, text: str, body: str, *, excerpted: bool, leaving: Set[str]) -> str:
    """The file after a Write. `leaving` holds the definitions that are meant to go."""
    old = outline(text)
    if old is None:
        if excerpted or set(_TOP_LEVEL.findall(text)) - set(_TOP_LEVEL.findall(body)) - leaving:
            raise Refused("unmergeable", path=path)
        return body
    new = _outline(python, path, text, body)
    lines = split_lines(body)
    elided = _elisions(python, path, text, body, new)
    if unwanted := elided | demo_lines(old, new):
        body = join_lines([line for at, line in enumerate(lines) if at not in unwanted]).rstrip("\n") + "\n"
        new = _outline(python, path, text, body)
    _refuse_stubs(path, old, new)
    if not old:
        if not elided and not excerpted:
            return body
        kept = [line for line in split_lines(text) if line not in lines]
        return join_lines(kept) + body
    methods = _methods(path, old, new)
    if not (excerpted or elided or methods) and _is_whole(old, new, leaving):
        return body
    _refuse_fragment(path, new)
    return spliced(split_lines(text), _splices(path, old, new, methods))


def _refuse_fragment(path: str, new: list[Piece]) -> None:
    """Indented statements without a definition beside them could belong anywhere."""
    if _has_definition(new):
        return
    for piece in new:
        if piece.indent:
            raise Refused("unplaced", path=path, text=piece.lines[0].strip())


def _has_definition(pieces: list[Piece]) -> bool:
    return any(piece.name for piece in pieces)


def _splices(
    path: str, old: list[Piece], new: list[Piece], methods: dict[Piece, list[Piece]]
) -> list[Splice]:
    """Methods go into their classes, and the rest into the module."""
    splices: list[Splice] = []
    moved: set[Piece] = set()
    for cls, group in methods.items():
        splices += splices_for(path, cls.members(), group)
        moved.update(group)
    rest = [piece for piece in new if piece not in moved]
    splices += splices_for(path, old, rest)
    return splices


def without(path: str, text: str, name: str) -> str | None:
    """The file without a function, a class or `Class.method`. None if it has no such thing."""
    pieces = outline(text)
    if pieces is None:
        raise Refused("unmergeable", path=path)
    names = qualified(pieces)
    if name not in names:
        alike = [full for full in names if full.endswith(f".{name}")]
        if len(alike) != 1:
            return None
        name = alike[0]
    *owners, last = name.split(".")
    for owner in owners:
        pieces = _members_of(owner, pieces)
    return spliced(split_lines(text), list(_removals(pieces, last, in_class=bool(owners))))


def _members_of(class_name: str, pieces: list[Piece]) -> list[Piece]:
    members = []
    for piece in pieces:
        if piece.name == class_name:
            members += piece.members()
    return members


def _removals(pieces: list[Piece], name: str, *, in_class: bool) -> Iterator[Splice]:
    if in_class and all(piece.name == name for piece in pieces):
        yield pieces[0].top, pieces[-1].end, [pieces[0].indent + "pass"]
        return
    for at, piece in enumerate(pieces):
        if piece.name == name:
            # Comments at the very top are the file's own.
            start = piece.top or piece.start
            end = piece.end
            lines = piece.source
            if any(later.name != name for later in pieces[at:]):
                while not lines[end].strip(" \t"):
                    end += 1
            else:
                while start and not lines[start - 1].strip(" \t"):
                    start -= 1
            yield start, end, []


def _outline(python: Language, path: str, text: str, body: str) -> list[Piece]:
    pieces = outline(body, indented=True)
    if pieces is not None:
        return pieces
    if comment := elision.first_elision(python, path, text, body):
        raise Refused("elision", path=path, text=comment)
    raise broken(path, body, syntax_error(body) or SyntaxProblem(1, ""))


def _elisions(python: Language, path: str, text: str, body: str, new: list[Piece]) -> set[int]:
    """The lines between definitions that stand for the rest of the file."""
    lines = split_lines(body)
    known = set(split_lines(text))
    found = set()
    for piece in new:
        is_dots = piece.kind == "filler" and "..." in piece.lines[0]
        if is_dots and piece.alone and lines[piece.start] not in known:
            found.add(piece.start)
    if not _may_have_eliding_comment(lines, known):
        return found
    statements = list(_statements(new))
    for at, comment in elision.new_comments(python, text, body).items():
        above = _last_started(statements, at)
        if above and above.kind == "filler" and at == above.start and elision.hints_at_elision(comment):
            if above in new:
                found.add(at)
            continue
        inside = above is not None and _is_inside(above, at, lines[at])
        if inside and elision.is_elision(comment):
            raise Refused("elision", path=path, text=comment)
        if not inside and elision.hints_at_elision(comment):
            found.add(at)
    return found


def _may_have_eliding_comment(lines: list[str], known: set[str]) -> bool:
    suspects = [line for line in lines if "#" in line and line not in known]
    return any(elision.hints_at_elision(line[line.index("#") :]) for line in suspects)


def _last_started(statements: list[Piece], at: int) -> Piece | None:
    """The last statement that starts on or above this line."""
    for piece in reversed(statements):
        if piece.start <= at:
            return piece
    return None


def _is_inside(above: Piece, at: int, line: str) -> bool:
    """Whether a line is part of the statement above, or is indented under that definition."""
    if at < above.end:
        return True
    return bool(above.name) and len(indent_of(line)) > len(above.indent)


def _statements(pieces: list[Piece]) -> Iterator[Piece]:
    """In order, with each class opened up into its members."""
    for piece in pieces:
        if members := piece.members():
            yield from _statements(members)
        else:
            yield piece


def _has_dots(piece: Piece) -> bool:
    if not isinstance(piece.node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    return any(isinstance(node, ast.Expr) and ast.unparse(node) == "..." for node in piece.node.body)


def _refuse_stubs(path: str, old: list[Piece], new: list[Piece]) -> None:
    """`...` in place of a function's code is an elision without the comment."""
    before = {piece.key: piece for piece in old if piece.name}
    for piece in new:
        if namesake := before.get(piece.key):
            if _has_dots(piece) and not _has_dots(namesake):
                raise Refused("elision", path=path, text="...")
            _refuse_stubs(path, namesake.members(), piece.members())


def _is_whole(old: list[Piece], new: list[Piece], leaving: Set[str]) -> bool:
    """Whether the block is all of the file, and not only some of its statements."""
    excused = leaving | _assigned(new)
    for name in qualified(old) - qualified(new):
        if name not in excused and name.partition(".")[0] not in excused:
            return False
    if all(piece.name for piece in new) or any(piece.indent for piece in new):
        return False
    before, after = bound_by(old), bound_by(new)
    dropped = before - after - leaving
    if any(used(piece.node) & dropped for piece in new):
        return False
    if any(piece.kind in ("main", "other") for piece in new):
        return True
    # Imports and definitions alone do not mean that a program should stop running,
    # nor does one setting mean that the others should go.
    if any(map(_runs_program, old)):
        return False
    keeps_most_names = 2 * len(before & after) > len(before)
    return _has_definition(old) or keeps_most_names or not before


def _assigned(pieces: list[Piece]) -> set[str]:
    """Every `name` and `Class.name` that is bound by something other than a definition."""
    names = bound_by(piece for piece in pieces if not piece.name)
    for piece in pieces:
        names |= {f"{piece.name}.{inner}" for inner in _assigned(piece.members())}
    return names


def _runs_program(piece: Piece) -> bool:
    return piece.kind == "main" or (piece.kind == "other" and not bound(piece.node))


def _methods(path: str, old: list[Piece], new: list[Piece]) -> dict[Piece, list[Piece]]:
    """The block's functions that are really methods, by the class that they go to."""
    classes = {piece: qualified(piece.members()) for piece in old if isinstance(piece.node, ast.ClassDef)}
    functions = {piece.name: piece for piece in old}
    holders = {}
    for piece in new:
        found = [cls for cls, names in classes.items() if piece.name in names]
        namesake = functions.get(piece.name)
        if piece.name and namesake:
            is_method = bool(found) and _takes_self(piece) and not _takes_self(namesake)
        else:
            is_method = bool(classes) and (_takes_self(piece) or bool(piece.indent and found))
        if is_method:
            holders[piece] = found
    shared = set(classes)
    for found in holders.values():
        if found:
            shared &= set(found)
    methods = defaultdict(list)
    for piece, homes in holders.items():
        if len(homes) != 1:
            homes = list(shared)
        if len(homes) != 1 or any(other.name == homes[0].name for other in new):
            raise Refused("which_class", path=path, name=piece.name)
        methods[homes[0]].append(piece)
    return methods


def _takes_self(piece: Piece) -> bool:
    node = piece.node
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    parameters = node.args.posonlyargs + node.args.args
    if parameters and parameters[0].arg == "self":
        return True
    decorators = set(map(ast.unparse, node.decorator_list))
    return "staticmethod" in decorators or "classmethod" in decorators
