"""Whether a block is all of the file: what it leaves out is either meant to go, or no longer needed."""

import re
from collections.abc import Set

from hornet_pipeline.languages.splicing.pieces import Piece, namesakes, text_of_node, walk
from hornet_pipeline.source.text import words_of

_IMPORT_KEYWORDS = frozenset({"import", "const", "var", "let", "from", "require", "use", "as"})
# These bring in names that they do not spell, so nothing shows that one is no longer needed.
_OPAQUE_IMPORTS = ("preproc_include", "using_directive", "call")


def is_whole(old: list[Piece], new: list[Piece], block: str, leaving: Set[str]) -> bool:
    kept = set(namesakes(old, new).values())
    is_script = all(piece.kind not in ("function", "type") for piece in old)
    if not (kept or is_script) or omits_definitions(old, new, leaving):
        return False
    given_kinds = {piece.kind for piece in new}
    defined = {name for _, piece in walk(new) for name in piece.names}
    undefined_words = words_of(block) - defined
    for piece in old:
        if piece in kept:
            continue
        if piece.kind == "header" and "header" not in given_kinds:
            return False
        if piece.kind == "other" and given_kinds.isdisjoint(("other", "labelled")):
            return False
        if piece.kind == "import" and "import" not in given_kinds:
            is_needed = _imported_names(piece) & undefined_words or piece.node.type in _OPAQUE_IMPORTS
            if is_needed:
                return False
    return not _needs_old_import(old, new)


def omits_definitions(old: list[Piece], new: list[Piece], leaving: Set[str], owner: str = "") -> bool:
    given = {had: piece for piece, had in namesakes(old, new).items()}
    imported: set[str] = set()
    for piece in new:
        if piece.kind == "import":
            imported.update(re.findall(r"([\w$]+)(?=\s*[,}=]| from)", piece.name))
    for piece in old:
        if piece in given:
            if omits_definitions(piece.members, given[piece].members, leaving, f"{owner}{piece.name}."):
                return True
        elif piece.has_namesakes:
            for name in piece.names:
                if owner + name not in leaving and name not in imported:
                    return True
    return False


def _needs_old_import(old: list[Piece], new: list[Piece]) -> bool:
    """Whether the block still uses a name that only an import of the old file gives it."""
    known: set[str] = set()
    used: set[str] = set()
    for piece in new:
        if piece.kind == "import":
            known.update(words_of(piece.name))
        else:
            known.update(piece.names)
            used.update(re.findall(r"(?<![\w.'\"])\w+(?=[.(<:])", text_of_node(piece.node)))
    unexplained = used - known
    return any(piece.kind == "import" and _imported_names(piece) & unexplained for piece in old)


def _imported_names(piece: Piece) -> set[str]:
    return words_of(piece.name) - _IMPORT_KEYWORDS
