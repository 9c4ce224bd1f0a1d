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
    lines = split_lines(text)
    search, new = split_lines(edit.search), split_lines(edit.replacement)
    for end in (0, -1):
        while not search[end].strip() and trim is str.strip:
            search.pop(end)
            if new and not new[end].strip():
                new.pop(end)
    starts = occurrences(list(map(trim, search)), list(map(trim, lines)))
    if not starts:
        return None
    if len(starts) > 1:
        raise Refused("many_matches", path=edit.path, lines=[at + 1 for at in starts])
    start = starts[0]
    end = start + len(search)
    return join_lines([*lines[:start], *_reindented(new, search, lines[start:end]), *lines[end:]])


def occurrences(wanted: list[str], lines: list[str]) -> list[int]:
    starts = []
    for at, line in enumerate(lines):
        if line == wanted[0] and lines[at : at + len(wanted)] == wanted:
            starts.append(at)
    return starts


def _reindented(new: list[str], search: list[str], matched: list[str]) -> list[str]:
    """The replacement at the depth of the matched lines. Those it leaves alone stay as the file has them."""
    given, real = indent_of(search[0]), indent_of(matched[0])
    origins = matching_lines(search, new)
    shift = given != real and bool(new) and indent_of(new[0]) != real
    # A search that starts after the indentation has lost it on its first line only.
    rest = [pair for pair in zip(search[1:], matched[1:], strict=True) if pair[0].strip()]
    only_first = bool(rest) and all(indent_of(ours) == indent_of(theirs) for ours, theirs in rest)
    lines = []
    for at, line in enumerate(new):
        if at in origins:
            lines.append(matched[origins[at]])
        elif shift and line.strip() and (at == 0 or not only_first):
            lines.append(real + line.removeprefix(given))
        else:
            lines.append(line)
    return lines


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
    if not spans:
        return None
    start, end = spans[0]
    return text[:start] + replacement + text[end:]
