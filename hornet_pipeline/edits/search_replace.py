"""One SEARCH section applied to a text, in which it must match exactly once."""

import re
from collections.abc import Callable

from hornet_pipeline.edits.actions import Replace
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import indent_of, join_lines, matching_lines, split_lines


def replaced(text: str, edit: Replace) -> str:
    # A search made of whole lines has more likely lost its indentation than been cut from a line.
    looser = (_shifted_lines, _part) if edit.search.endswith("\n") else (_part, _shifted_lines)
    for way in (_whole_lines, *looser):
        if (result := way(text, edit)) is not None:
            return result
    raise Refused("no_match", path=edit.path, text=edit.search.strip().partition("\n")[0])


def _whole_lines(text: str, edit: Replace) -> str | None:
    return _lines(text, edit, str.rstrip)


def _shifted_lines(text: str, edit: Replace) -> str | None:
    return _lines(text, edit, str.strip)


def _lines(text: str, edit: Replace, trim: Callable[[str], str]) -> str | None:
    lines, search, new = split_lines(text), split_lines(edit.search), split_lines(edit.replacement)
    for end in (0, -1):
        while not search[end].strip() and trim is str.strip:
            search.pop(end)
            if new and not new[end].strip():
                new.pop(end)
    trimmed, wanted = list(map(trim, lines)), list(map(trim, search))
    starts = [
        at
        for at, line in enumerate(trimmed)
        if line == wanted[0] and trimmed[at : at + len(wanted)] == wanted
    ]
    if not starts:
        return None
    if len(starts) > 1:
        raise Refused("many_matches", path=edit.path, lines=[at + 1 for at in starts])
    start, end = starts[0], starts[0] + len(search)
    given, real = indent_of(search[0]), indent_of(lines[start])
    origins = matching_lines(search, new)
    shift = given != real and bool(new) and indent_of(new[0]) != real
    # A search that starts after the indentation has lost it on its first line only.
    rest = [pair for pair in zip(search[1:], lines[start + 1 : end], strict=True) if pair[0].strip()]
    only_first = bool(rest) and all(indent_of(ours) == indent_of(theirs) for ours, theirs in rest)
    for at, line in enumerate(new):
        if at in origins:
            new[at] = lines[start + origins[at]]
        elif shift and line.strip() and not (at and only_first):
            new[at] = real + line.removeprefix(given)
    return join_lines([*lines[:start], *new, *lines[end:]])


def _part(text: str, edit: Replace) -> str | None:
    search, replacement = edit.search, edit.replacement
    if search.endswith("\n"):
        search, replacement = search.removesuffix("\n").rstrip(" \t"), replacement.removesuffix("\n")
    *first, last = search.split("\n")
    pattern = r"[ \t]*\n".join(map(re.escape, [*map(str.rstrip, first), last]))
    spans = [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]
    if len(spans) > 1:
        lines = [text.count("\n", 0, start) + 1 for start, _ in spans[:50]]
        raise Refused("many_matches", path=edit.path, lines=lines)
    return text[: spans[0][0]] + replacement + text[spans[0][1] :] if spans else None
