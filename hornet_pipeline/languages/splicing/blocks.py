"""A block as the whole file or as some of its definitions, and the removal of one."""

import re
from collections import defaultdict
from collections.abc import Set
from typing import TYPE_CHECKING

from hornet_pipeline.languages import elision
from hornet_pipeline.languages.base import SyntaxProblem, broken
from hornet_pipeline.languages.splicing.merge import Merge
from hornet_pipeline.languages.splicing.pieces import pieces_of, walk
from hornet_pipeline.languages.splicing.whole import is_whole
from hornet_pipeline.refusals import Refused

if TYPE_CHECKING:
    from hornet_pipeline.languages.grammar import ParsedLanguage


def written(
    language: "ParsedLanguage", path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]
) -> str:
    old = pieces_of(language, language.grammar.parse(text))
    first_line = block.strip().partition("\n")[0]
    if not any(piece.has_namesakes for piece in old):
        if excerpted:
            raise Refused("unplaced", path=path, text=first_line)
        return block
    opening = language.grammar.opening
    source = block if opening[:2] in block else f"{opening}\n{block}"
    root = language.grammar.parse(source)
    elided = elision.first_elision(language, path, text, source)
    if root.has_error:
        # Methods parse only inside a class.
        wrapped = f"{opening}\nclass Holder {{\n{block}\n}}\n"
        wrapped_root = language.grammar.parse(wrapped)
        if not wrapped_root.has_error:
            methods = pieces_of(language, wrapped_root)[-1].members
            return Merge(language, path, text, wrapped, leaving).merged(old, methods, are_members=True)
        if elided:
            raise Refused("elision", path=path, text=elided)
        if language.broken_by(path, text, source):
            raise broken(path, source, language.syntax_error(source) or SyntaxProblem(1, ""))
        if excerpted:
            raise Refused("excerpted", path=path)
        return source
    new = pieces_of(language, root)
    if not excerpted and not elided and is_whole(old, new, source, leaving):
        return source
    if any(piece.node.type == "ERROR" for piece in old):
        raise Refused("unmergeable", path=path)
    if all(piece.kind in ("other", "header") for piece in new):
        raise Refused("unplaced", path=path, text=first_line)
    return Merge(language, path, text, source, leaving).merged(old, new, are_members=False)


def without(language: "ParsedLanguage", text: str, name: str) -> str | None:
    """The file without a definition and its overloads. None if it has no such thing, or several."""
    found = defaultdict(list)
    for owner, piece in walk(pieces_of(language, language.grammar.parse(text))):
        if piece.is_definition and len(piece.names) == 1 and f".{owner}{piece.name}".endswith(f".{name}"):
            found[owner + piece.name].append(piece)
    if name not in found and len(found) != 1:
        return None
    data = text.encode(errors="replace")
    for piece in reversed(found.get(name) or next(iter(found.values()))):
        # Comments at the very top are the file's own.
        above, below = data[: piece.top or piece.start], data[piece.end :].removeprefix(b",")
        is_last = re.match(rb"\s*(?:\}|end\b|\Z)", below)
        data = above.rstrip() + below if is_last else above + below.lstrip()
    return data.decode()
