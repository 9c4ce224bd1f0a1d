"""The lines with which a model shows off its code, and which do not belong in a module."""

import ast
import builtins
import re

from hornet_pipeline.languages.python.outline import Piece, bound, used

_CAPTION = re.compile(r"\s*#.*\b(?:examples?|usage|tests?|testing|outputs?|demo)\b", re.I)


def demo_lines(old: list[Piece], new: list[Piece]) -> set[int]:
    """The lines of `new` that only demonstrate it. None do if `old` is itself a script."""
    if not old or any(map(_shows, old)) or not any(piece.name for piece in new):
        return set()
    own = {piece.name for piece in (*old, *new) if piece.name}
    existing = {piece.key for piece in old}
    last = max(piece.end for piece in new if piece.name)
    loose = [piece for piece in new if piece.alone and piece.key not in existing]
    setup = [
        piece
        for piece in loose
        if piece.kind == "assignment"
        and piece.start >= last
        and bound(piece.node)
        and not piece.key.isupper()
    ]
    props = set[str]().union(*(bound(piece.node) for piece in setup))
    harmless = own | props | set(dir(builtins))
    demos = [
        piece
        for piece in loose
        if _callees(piece) <= harmless
        and (_shows(piece) or (piece.start >= last and _is_trial(piece, props)))
    ]
    for piece in reversed(setup):
        readers = [
            other for other in (*old, *new) if other is not piece and bound(piece.node) & used(other.node)
        ]
        if readers and all(reader in demos for reader in readers):
            demos.append(piece)
    if not any(used(piece.node) & own for piece in demos) or not any(map(_shows, demos)):
        return set()
    lines = set[int]()
    for piece in demos:
        floor = max((other.end for other in new if other.end <= piece.start), default=0)
        lines.update(range(floor, piece.end))
        after = piece.end
        while after < len(piece.source) and _CAPTION.match(piece.source[after]):
            lines.add(after)
            after += 1
    return lines


def _shows(piece: Piece) -> bool:
    return isinstance(piece.node, ast.Assert) or piece.key.startswith("<print(")


def _is_trial(piece: Piece, props: set[str]) -> bool:
    """A call on an object that was made only to be shown."""
    return isinstance(piece.node, ast.Expr) and piece.key[1:].partition(".")[0] in props


def _callees(piece: Piece) -> set[str]:
    calls = (node.func for node in ast.walk(piece.node) if isinstance(node, ast.Call))
    return set[str]().union(*map(used, calls))
