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
    homes: dict[str, int] = {}
    for at, piece in enumerate(old):
        homes |= dict.fromkeys(bound(piece.node), at + 1)
    added: dict[int, list[tuple[Piece, list[str]]]] = defaultdict(list)
    for at, piece in enumerate(new):
        if piece in pairs:
            yield from _replacement(path, pairs[piece], piece, exact)
            continue
        if piece.name and any(later.key == piece.key for later in new[at + 1 :]):
            continue
        if piece.kind == "import":
            lines = [indent + line for line in _missing_import(piece, old)]
        elif not exact and _has_known_comments(piece, old[0].source):
            lines = piece.moved(indent, piece.start, piece.end)
        else:
            lines = piece.moved(indent, piece.top, piece.end)
        if not lines:
            continue
        if indent:
            _require_alone(path, old[0])
        _require_alone(path, piece)
        slot = _slot(piece, old, _anchor(new[at:], pairs), homes)
        added[slot].append((piece, lines))
        homes |= dict.fromkeys(bound(piece.node), slot)
    for slot, group in added.items():
        yield _insertion(old, slot, group)


def _has_known_comments(piece: Piece, source: Sequence[str]) -> bool:
    return bool(piece.comments) and all(line in source for line in piece.comments)


def _anchor(following: list[Piece], pairs: dict[Piece, Piece]) -> Piece | None:
    """The old statement that a new one must go above, to keep the block's order."""
    for piece in following:
        if piece in pairs and piece.kind != "import":
            return pairs[piece]
    return None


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
        return _revised_import(piece, others)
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


def _revised_import(piece: Piece, others: list[Piece]) -> dict[Piece, Piece]:
    """The first import whose names are all in the new one, if both have their lines to themselves."""
    names = imported(piece.node).keys()
    for old in others:
        if old.kind == "import" and imported(old.node).keys() <= names:
            return {piece: old} if old.alone and piece.alone else {}
    return {}


def _opening(piece: Piece) -> str:
    """A compound statement's header, or what a simple one calls."""
    if isinstance(piece.node, ast.Assert):
        return "<assert"
    if hasattr(piece.node, "body"):
        return piece.key.partition("\n")[0]
    return piece.key.partition("(")[0]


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
        start = new.top if fresh else new.start
        yield old.start, old.end, new.moved(old.indent, start, new.end)


def _covers(old: list[Piece], new: list[Piece]) -> bool:
    """Whether a class was given in full."""
    given = {piece.key: piece for piece in new}
    if "<filler>" in given:
        return False
    for piece in old:
        if piece.kind == "filler":
            continue
        if piece.key not in given or not _covers(piece.members(), given[piece.key].members()):
            return False
    return True


def _header(old: Piece, new: Piece) -> Iterator[Splice]:
    """A class given in part keeps its decorators and bases, unless it is given others."""
    assert isinstance(old.node, ast.ClassDef) and isinstance(new.node, ast.ClassDef)
    old_line, new_line = old.node.lineno - 1, new.node.lineno - 1
    if new.node.decorator_list:
        yield old.start, old_line, new.moved(old.indent, new.start, new_line)
    bases = _bases(new.node)
    if not bases or bases == _bases(old.node):
        return
    old_first, new_first = old.members()[0], new.members()[0]
    if old_first.alone and new_first.alone:
        yield old_line, old_first.top, new.moved(old.indent, new_line, new_first.top)


def _bases(node: ast.ClassDef) -> list[str]:
    return [ast.dump(base) for base in (*node.bases, *node.keywords)]


def _missing_import(piece: Piece, old: list[Piece]) -> list[str]:
    assert isinstance(piece.node, ast.Import | ast.ImportFrom)
    present: set[str] = set()
    for other in old:
        present.update(imported(other.node).values())
    node = copy(piece.node)
    statements = imported(node).values()
    node.names = [alias for alias, one in zip(node.names, statements, strict=False) if one not in present]
    if node.names == piece.node.names:
        return piece.moved("", piece.start, piece.end)
    return [ast.unparse(node)] if node.names else []


def _slot(piece: Piece, old: list[Piece], anchor: Piece | None, homes: dict[str, int]) -> int:
    """How many of the old statements go before a new one."""
    if piece.kind == "docstring":
        return 0
    if piece.kind == "import":
        return _import_slot(piece, old)
    if piece.kind == "main":
        return len(old)
    slot = _usual_slot(piece, old)
    if anchor:
        slot = min(slot, old.index(anchor))
    for name in used(piece.node, at_once=True):
        slot = max(slot, homes.get(name, 0))
    return max(slot, _leading(old, "docstring", "import"))


def _leading(pieces: list[Piece], *kinds: str) -> int:
    """How many statements at the start are of these kinds."""
    for at, piece in enumerate(pieces):
        if piece.kind not in kinds:
            return at
    return len(pieces)


def _import_slot(piece: Piece, old: list[Piece]) -> int:
    slot = _leading(old, "docstring")
    if "__future__" in piece.key:
        return slot
    for at in range(_leading(old, "docstring", "import", "assignment", "other")):
        if old[at].kind == "import":
            slot = at + 1
    return slot


def _usual_slot(piece: Piece, old: list[Piece]) -> int:
    """Settings end the header, a definition follows the last one, and the rest goes above the main guard."""
    header = _leading(old, "docstring", "import", "assignment", "filler")
    if piece.kind == "assignment" and bound(piece.node):
        return header
    main = next((at for at, other in enumerate(old) if other.kind == "main"), len(old))
    if piece.kind != "definition":
        return main
    for at in reversed(range(main)):
        if old[at].name:
            return at + 1
    return header


def _gap(above: Piece, below: Piece, indent: str) -> list[str]:
    """The blank lines between two statements."""
    if {above.kind, below.kind} & {"definition", "main"} and above.kind != "docstring":
        return [""] if indent else ["", ""]
    if above.kind != below.kind:
        return [""]
    return []


def _insertion(old: list[Piece], slot: int, group: list[tuple[Piece, list[str]]]) -> Splice:
    group.sort(key=lambda pair: (pair[0].kind != "docstring", pair[0].kind != "import"))
    indent = old[0].indent
    above = None
    at = old[0].top
    if slot:
        above = old[slot - 1]
        at = above.end
    lines = []
    for piece, text in group:
        if above:
            lines += _gap(above, piece, indent)
        lines += text
        above = piece
    if above and slot < len(old) and old[slot].top == at:
        lines += _gap(above, old[slot], indent)
    return at, at, lines
