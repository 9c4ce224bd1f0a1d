"""Statements put into a module or a class, in place of their namesakes or where they belong."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy

from hornet_pipeline.languages.python.outline import Piece, bound, imported, used
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import join_lines

Splice = tuple[int, int, list[str]]
"""The lines from start up to end, and what takes their place."""


def spliced(lines: Sequence[str], splices: Sequence[Splice]) -> str:
    result: list[str] = []
    done = 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        result += [*lines[done:start], *new]
        done = max(done, end)
    return join_lines([*result, *lines[done:]])


def splices_for(path: str, old: list[Piece], new: list[Piece], *, exact: bool = False) -> Iterator[Splice]:
    """`old` is not empty. With `exact`, a definition and its comments are taken as they are."""
    indent = old[0].indent
    new = [piece for piece in new if piece.kind != "filler"]
    pairs = _namesakes(path, old, new)
    homes = {name: at + 1 for at, piece in enumerate(old) for name in bound(piece.node)}
    added: dict[int, list[tuple[Piece, list[str]]]] = defaultdict(list)
    for at, piece in enumerate(new):
        if piece in pairs:
            yield from _replacement(path, pairs[piece], piece, exact)
            continue
        if piece.name and any(later.key == piece.key for later in new[at + 1 :]):
            continue
        if piece.kind == "import":
            lines = [indent + line for line in _missing_import(piece, old)]
        else:
            known = piece.comments and all(line in old[0].source for line in piece.comments) and not exact
            lines = piece.moved(indent, piece.start if known else piece.top, piece.end)
        if lines:
            _require_alone(path, old[0] if indent else piece, piece)
            anchors = (pairs[later] for later in new[at:] if later in pairs and later.kind != "import")
            slot = _slot(piece, old, next(anchors, None), homes)
            added[slot].append((piece, lines))
            homes |= dict.fromkeys(bound(piece.node), slot)
    for slot, group in added.items():
        yield _insertion(old, slot, group)


def _require_alone(path: str, *pieces: Piece) -> None:
    for piece in pieces:
        if not piece.alone:
            raise Refused("unplaced", path=path, text=piece.lines[0].strip())


def _by_key(pieces: list[Piece]) -> dict[str, list[Piece]]:
    groups = defaultdict(list)
    for piece in pieces:
        groups[piece.key].append(piece)
    return groups


def _namesakes(path: str, old: list[Piece], new: list[Piece]) -> dict[Piece, Piece]:
    olds, news = _by_key(old), _by_key(new)
    pairs: dict[Piece, Piece] = {}
    for key, group in news.items():
        if key not in olds:
            pairs |= _revised(path, group[0], [piece for piece in old if piece.key not in news])
        elif len(group) == len(olds[key]):
            pairs |= zip(group, olds[key], strict=True)
        elif group[0].kind == "assignment":
            raise Refused("unplaced", path=path, text=group[0].lines[0].strip())
        else:
            pairs[group[-1]] = olds[key][-1]
    if len(set(pairs.values())) < len(pairs):
        raise Refused("unplaced", path=path, text=list(pairs)[-1].lines[0].strip())
    return pairs


def _revised(path: str, piece: Piece, others: list[Piece]) -> dict[Piece, Piece]:
    """The statement that a nameless one is a new version of."""
    if piece.kind == "import":
        names = imported(piece.node).keys()
        same = [old for old in others if old.kind == "import" and imported(old.node).keys() <= names]
        return {piece: same[0]} if same and same[0].alone and piece.alone else {}
    if piece.kind != "other" or _opening(piece) in ("<print", "<assert"):
        return {}
    alike = [old for old in others if old.kind == "other" and _opening(old) == _opening(piece)]
    if isinstance(piece.node, ast.Try):
        alike = [old for old in alike if bound(old.node) & bound(piece.node)]
    if len(alike) == 1 and hasattr(piece.node, "body") and bound(alike[0].node) <= bound(piece.node):
        return {piece: alike[0]}
    if alike:
        raise Refused("unplaced", path=path, text=piece.lines[0].strip())
    return {}


def _opening(piece: Piece) -> str:
    if isinstance(piece.node, ast.Assert):
        return "<assert"
    return piece.key.partition("\n" if hasattr(piece.node, "body") else "(")[0]


def _replacement(path: str, old: Piece, new: Piece, exact: bool) -> Iterator[Splice]:
    if not exact and not new.name and ast.dump(old.node) == ast.dump(new.node):
        return
    _require_alone(path, old, new)
    before, after = old.members(), new.members()
    if exact:
        yield old.top, old.end, new.comments + new.lines
    elif before and after and not _covers(before, after):
        yield from _header(old, new)
        yield from splices_for(path, before, after)
    else:
        fresh = not old.comments and not any(line in old.source for line in new.comments)
        yield old.start, old.end, new.moved(old.indent, new.top if fresh else new.start, new.end)


def _covers(old: list[Piece], new: list[Piece]) -> bool:
    """Whether a class was given in full."""
    given = {piece.key: piece for piece in new}
    return "<filler>" not in given and all(
        piece.kind == "filler"
        or (piece.key in given and _covers(piece.members(), given[piece.key].members()))
        for piece in old
    )


def _header(old: Piece, new: Piece) -> Iterator[Splice]:
    """A class given in part keeps its decorators and bases, unless it is given others."""
    assert isinstance(old.node, ast.ClassDef) and isinstance(new.node, ast.ClassDef)
    old_line, new_line = old.node.lineno - 1, new.node.lineno - 1
    if new.node.decorator_list:
        yield old.start, old_line, new.moved(old.indent, new.start, new_line)
    before, after = ([*map(ast.dump, (*node.bases, *node.keywords))] for node in (old.node, new.node))
    if after and after != before and old.members()[0].alone and new.members()[0].alone:
        yield old_line, old.members()[0].top, new.moved(old.indent, new_line, new.members()[0].top)


def _missing_import(piece: Piece, old: list[Piece]) -> list[str]:
    assert isinstance(piece.node, ast.Import | ast.ImportFrom)
    present = {statement for other in old for statement in imported(other.node).values()}
    node = copy(piece.node)
    statements = imported(node).values()
    node.names = [alias for alias, one in zip(node.names, statements, strict=False) if one not in present]
    if node.names == piece.node.names:
        return piece.moved("", piece.start, piece.end)
    return [ast.unparse(node)] if node.names else []


def _slot(piece: Piece, old: list[Piece], anchor: Piece | None, homes: dict[str, int]) -> int:
    """How many of the old statements go before a new one."""

    def after(*kinds: str) -> int:
        return next((at for at, other in enumerate(old) if other.kind not in kinds), len(old))

    if piece.kind == "docstring":
        return 0
    if piece.kind == "import":
        leading = range(after("docstring", "import", "assignment", "other"))
        last = max((at + 1 for at in leading if old[at].kind == "import"), default=after("docstring"))
        return after("docstring") if "__future__" in piece.key else last
    if piece.kind == "main":
        return len(old)
    slot = next((at for at, other in enumerate(old) if other.kind == "main"), len(old))
    header = after("docstring", "import", "assignment", "filler")
    if piece.kind == "assignment" and bound(piece.node):
        slot = header
    elif piece.kind == "definition":
        slot = max((at + 1 for at in range(slot) if old[at].name), default=header)
    if anchor:
        slot = min(slot, old.index(anchor))
    needs = (homes[name] for name in used(piece.node, at_once=True) if name in homes)
    return max(slot, after("docstring", "import"), *needs)


def _insertion(old: list[Piece], slot: int, group: list[tuple[Piece, list[str]]]) -> Splice:
    def gap(above: Piece, below: Piece) -> list[str]:
        if {above.kind, below.kind} & {"definition", "main"} and above.kind != "docstring":
            return [""] * (1 if old[0].indent else 2)
        return [""] * (above.kind != below.kind)

    group.sort(key=lambda pair: (pair[0].kind != "docstring", pair[0].kind != "import"))
    above = old[slot - 1] if slot else None
    at = above.end if above else old[0].top
    lines = []
    for piece, text in group:
        lines += (gap(above, piece) if above else []) + text
        above = piece
    if above and slot < len(old) and old[slot].top == at:
        lines += gap(above, old[slot])
    return at, at, lines
