"""The lines with which a model shows off its code, and which do not belong in a module."""

import ast
import builtins
import re

from hornet_pipeline.languages.python.outline import Piece, bound, bound_by, used

_CAPTION = re.compile(r"\s*#.*\b(?:examples?|usage|tests?|testing|outputs?|demo)\b", re.I)


def demo_lines(old: list[Piece], new: list[Piece]) -> set[int]:
    """The lines of `new` that only demonstrate it. None do if `old` is itself a script."""
    if not old or any(map(_shows, old)) or not any(piece.name for piece in new):
        return set()
    own = {piece.name for piece in (*old, *new) if piece.name}
    demos = _demos(old, new, own)
    if not any(used(piece.node) & own for piece in demos) or not any(map(_shows, demos)):
        return set()
    lines: set[int] = set()
    for piece in demos:
        lines.update(_lines_with_captions(piece, new))
    return lines


def _demos(old: list[Piece], new: list[Piece], own: set[str]) -> list[Piece]:
    """The new statements that show something, and the assignments that only they read."""
    existing = {piece.key for piece in old}
    definitions_end = max(piece.end for piece in new if piece.name)
    loose = [piece for piece in new if piece.alone and piece.key not in existing]
    setup = [piece for piece in loose if piece.start >= definitions_end and _sets_variable(piece)]
    props = bound_by(setup)
    harmless = own | props | set(dir(builtins))
    demos = []
    for piece in loose:
        is_trial = piece.start >= definitions_end and _is_trial(piece, props)
        if _callees(piece) <= harmless and (_shows(piece) or is_trial):
            demos.append(piece)
    for piece in reversed(setup):
        names = bound(piece.node)
        readers = {other for other in (*old, *new) if other is not piece and names & used(other.node)}
        if readers and readers.issubset(demos):
            demos.append(piece)
    return demos


def _sets_variable(piece: Piece) -> bool:
    return piece.kind == "assignment" and bool(bound(piece.node)) and not piece.key.isupper()


def _lines_with_captions(piece: Piece, pieces: list[Piece]) -> range:
    """From the end of the statement before, through the captions below this one."""
    start = max((other.end for other in pieces if other.end <= piece.start), default=0)
    end = piece.end
    while end < len(piece.source) and _CAPTION.match(piece.source[end]):
        end += 1
    return range(start, end)


def _shows(piece: Piece) -> bool:
    return isinstance(piece.node, ast.Assert) or piece.key.startswith("<print(")


def _is_trial(piece: Piece, props: set[str]) -> bool:
    """A call on an object that was made only to be shown."""
    return isinstance(piece.node, ast.Expr) and piece.key[1:].partition(".")[0] in props


def _callees(piece: Piece) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(piece.node):
        if isinstance(node, ast.Call):
            names |= used(node.func)
    return names
