"""A block of Python as the whole file or as some of its definitions, and the removal of one."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Set

from hornet_pipeline.languages import elision
from hornet_pipeline.languages.base import Language, SyntaxProblem, broken
from hornet_pipeline.languages.python.demos import demo_lines
from hornet_pipeline.languages.python.outline import Piece, bound, outline, qualified, used
from hornet_pipeline.languages.python.splice import Splice, spliced, splices_for
from hornet_pipeline.languages.python.syntax import syntax_error
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_TOP_LEVEL = re.compile(r"^(?:async def|def|class) +(\w+)", re.M)


def written(python: Language, path: str, text: str, body: str, *, excerpted: bool, leaving: Set[str]) -> str:
    """The file after a Write. `leaving` holds the definitions that the same reply deletes."""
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
        kept = [line for line in split_lines(text) if line not in lines] if elided or excerpted else []
        return join_lines(kept) + body
    methods = _methods(path, old, new)
    if not (excerpted or elided or methods) and _is_whole(old, new, leaving):
        return body
    for piece in new:
        if piece.indent and piece.kind != "definition" and not any(other.name for other in new):
            raise Refused("unplaced", path=path, text=piece.lines[0].strip())
    moved = {piece for group in methods.values() for piece in group}
    rest = [piece for piece in new if piece not in moved]
    splices = [splice for cls, group in methods.items() for splice in splices_for(path, cls.members(), group)]
    return spliced(split_lines(text), [*splices, *splices_for(path, old, rest)])


def without(path: str, text: str, name: str) -> str | None:
    """The file without a function, a class or `Class.method`. None if it has no such thing."""
    pieces = outline(text)
    if pieces is None:
        raise Refused("unmergeable", path=path)
    if name not in (names := qualified(pieces)):
        alike = [full for full in names if full.endswith(f".{name}")]
        if len(alike) != 1:
            return None
        name = alike[0]
    *owners, last = name.split(".")
    for owner in owners:
        pieces = [member for piece in pieces if piece.name == owner for member in piece.members()]
    return spliced(split_lines(text), list(_removals(pieces, last, in_class=bool(owners))))


def _removals(pieces: list[Piece], name: str, *, in_class: bool) -> Iterator[Splice]:
    if in_class and all(piece.name == name for piece in pieces):
        yield pieces[0].top, pieces[-1].end, [pieces[0].indent + "pass"]
        return
    for at, piece in enumerate(pieces):
        if piece.name == name:
            # Comments at the very top are the file's own.
            start, end, lines = piece.top or piece.start, piece.end, piece.source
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
    lines, known = split_lines(body), set(split_lines(text))
    found = {
        piece.start for piece in new if piece.kind == "filler" and "..." in piece.lines[0] and piece.alone
    }
    found = {at for at in found if lines[at] not in known}
    suspects = (line for line in lines if "#" in line and line not in known)
    if not any(elision.hints_at_elision(line[line.index("#") :]) for line in suspects):
        return found
    statements = list(_statements(new))
    for at, comment in elision.new_comments(python, text, body).items():
        above = next((piece for piece in reversed(statements) if piece.start <= at), None)
        if above and above.kind == "filler" and at == above.start and elision.hints_at_elision(comment):
            found |= {at} if above in new else set()
            continue
        inside = above and (at < above.end or (above.name and len(indent_of(lines[at])) > len(above.indent)))
        if inside and elision.is_elision(comment):
            raise Refused("elision", path=path, text=comment)
        if not inside and elision.hints_at_elision(comment):
            found.add(at)
    return found


def _statements(pieces: list[Piece]) -> Iterator[Piece]:
    """In order, with each class opened up into its members."""
    for piece in pieces:
        yield from _statements(members) if (members := piece.members()) else [piece]


def _refuse_stubs(path: str, old: list[Piece], new: list[Piece]) -> None:
    """`...` in place of a function's code is an elision without the comment."""

    def has_dots(piece: Piece) -> bool:
        body = piece.node.body if isinstance(piece.node, ast.FunctionDef | ast.AsyncFunctionDef) else []
        return any(isinstance(node, ast.Expr) and ast.unparse(node) == "..." for node in body)

    before = {piece.key: piece for piece in old if piece.name}
    for piece in new:
        if namesake := before.get(piece.key):
            if has_dots(piece) and not has_dots(namesake):
                raise Refused("elision", path=path, text="...")
            _refuse_stubs(path, namesake.members(), piece.members())


def _is_whole(old: list[Piece], new: list[Piece], leaving: Set[str]) -> bool:
    missing = qualified(old) - qualified(new)
    if any(name not in leaving and name.partition(".")[0] not in leaving for name in missing):
        return False
    if all(piece.name for piece in new) or any(piece.indent for piece in new):
        return False
    before, after = (set[str]().union(*(bound(piece.node) for piece in pieces)) for pieces in (old, new))
    if any(used(piece.node) & (before - after - leaving) for piece in new):
        return False
    if any(piece.kind in ("main", "other") for piece in new):
        return True
    # Imports and definitions alone do not mean that a program should stop running,
    # nor does one setting mean that the others should go.
    if any(piece.kind == "main" or (piece.kind == "other" and not bound(piece.node)) for piece in old):
        return False
    return any(piece.name for piece in old) or 2 * len(before & after) > len(before) or not before


def _methods(path: str, old: list[Piece], new: list[Piece]) -> dict[Piece, list[Piece]]:
    """The block's functions that are really methods, by the class that they go to."""
    classes = {piece: qualified(piece.members()) for piece in old if isinstance(piece.node, ast.ClassDef)}
    functions = {piece.name: piece for piece in old}
    holders = {}
    for piece in new:
        found = [cls for cls, names in classes.items() if piece.name in names]
        if piece.name and (namesake := functions.get(piece.name)):
            is_method = bool(found) and _takes_self(piece) and not _takes_self(namesake)
        else:
            is_method = bool(classes) and (_takes_self(piece) or bool(piece.indent and found))
        if is_method:
            holders[piece] = found
    shared = [cls for cls in classes if all(cls in found for found in holders.values() if found)]
    methods = defaultdict(list)
    for piece, found in holders.items():
        homes = found if len(found) == 1 else shared
        if len(homes) != 1 or any(other.name == homes[0].name for other in new):
            raise Refused("which_class", path=path, name=piece.name)
        methods[homes[0]].append(piece)
    return methods


def _takes_self(piece: Piece) -> bool:
    if not isinstance(node := piece.node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    first = [arg.arg for arg in (*node.args.posonlyargs, *node.args.args)][:1]
    return first == ["self"] or any(
        ast.unparse(decorator) in ("staticmethod", "classmethod") for decorator in node.decorator_list
    )
