"""A three-way merge by definition, for changes that conflict only because their lines touch."""

from hornet_pipeline.languages.python.outline import Piece, bound_by, imported, outline
from hornet_pipeline.languages.python.splice import spliced, splices_for
from hornet_pipeline.source.text import split_lines


def merged_by_definition(path: str, base_text: str, our_text: str, their_text: str) -> str | None:
    """Ours, with their new and changed definitions and imports. None unless that is all they did."""
    base, ours, theirs = outline(base_text), outline(our_text), outline(their_text)
    if base is None or ours is None or theirs is None:
        return None
    was, mine, yours = _entries(base), _entries(ours), _entries(theirs)
    if was.keys() - yours.keys() or _rest(base_text, base, was) != _rest(their_text, theirs, was):
        return None
    changed = {key for key in yours if yours[key] not in (was.get(key), mine.get(key))}
    if any(mine.get(key) != was.get(key) for key in changed):
        return None
    taken = [piece for piece in theirs if changed & _entries([piece]).keys()]
    ours_added = bound_by(ours) - bound_by(base)
    for piece in taken:
        is_defined_twice = piece.name and len(yours[piece.key]) > 1
        if piece.name in ours_added or is_defined_twice:
            return None
    if not ours:
        return their_text if our_text == base_text else None
    merged = spliced(split_lines(our_text), list(splices_for(path, ours, taken, exact=True)))
    expected = mine | {key: yours[key] for key in changed}
    if _entries(outline(merged) or []) != expected:
        return None
    return merged


def _entries(pieces: list[Piece]) -> dict[str, list[str]]:
    """The text of each definition and each imported name."""
    entries: dict[str, list[str]] = {}
    for piece in pieces:
        if piece.name:
            entries.setdefault(piece.key, []).append("\n".join(_with_comments(piece)))
        for name, statement in imported(piece.node).items():
            entries[name] = [statement]
    return entries


def _with_comments(piece: Piece) -> list[str]:
    return piece.comments + piece.lines


def _rest(text: str, pieces: list[Piece], known: dict[str, list[str]]) -> list[str]:
    """All that this merge cannot carry over: other statements, comments, and the order of things."""
    lines = split_lines(text)
    for piece in reversed(pieces):
        if piece.name and piece.key in known:
            lines[piece.top : piece.end] = [piece.key]
        elif piece.name:
            del lines[piece.top : piece.end]
        elif piece.kind == "import" and piece.alone:
            if imported(piece.node).keys() & known.keys():
                remarks = [line.partition("#")[2] for line in piece.lines]
                lines[piece.start : piece.end] = remarks
            else:
                del lines[piece.start : piece.end]
    return [line for line in lines if line.strip()]
