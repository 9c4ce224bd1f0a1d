"""One SEARCH section applied to a text, in which it must match exactly once, unless it is applied already."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from hornet_pipeline.edits.actions import Replace
from hornet_pipeline.errors import Refused
from hornet_pipeline.source.text import indent_of, join_lines, matching_lines, split_lines, words_of


def replaced(text: str, edit: Replace) -> str:
    exact, shifted = partial(_lines, str.rstrip), partial(_lines, str.strip)
    # A search made of whole lines has more likely lost its indentation than been cut from a line.
    looser = (shifted, _part) if edit.search.endswith("\n") else (_part, shifted)
    for way in (exact, *looser):
        if (result := way(text, edit)) is not None:
            return result
    raise Refused("no_match", path=edit.path, text=edit.search.strip().partition("\n")[0])


def _lines(trim: Callable[[str], str], text: str, edit: Replace) -> str | None:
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


def is_applied(search: str, replacement: str, text: str, original: str) -> bool:
    """`original` is the file before any reply changed it.

    To find the replacement is not enough: a misquoted search must be refused even if the file has
    a `return None` somewhere.
    """
    if not search.strip() or search == replacement:
        return False
    seems_applied = False
    for form in (partial(_as_lines, str.rstrip), partial(_as_lines, str.strip), _as_part):
        old, new, now, before = form(search), form(replacement), form(text), form(original)
        if old == new:
            continue
        if not replacement.strip() or new in old:
            if old in now:
                return False
            if _gap_closed(old, new if replacement.strip() else "", now, before):
                return True
            continue
        if _stands_outside(old, new, now):
            return False
        if old in before and now.count(new) > before.count(new):
            return True
        if new in now and not seems_applied:
            seems_applied = _is_unmistakable(old, new, now)
    return seems_applied


def was_inserted(lines: str, text: str, original: str) -> bool:
    """Whether an earlier reply put these lines in the file."""
    new, now, before = (_as_lines(str.rstrip, part) for part in (lines, text, original))
    return bool(words_of(lines)) and now.count(new) > before.count(new)


def _as_lines(trim: Callable[[str], str], text: str) -> str:
    """In a form where one text is in another only as whole lines."""
    return "\n" + join_lines([trim(line) for line in split_lines(text)])


def _as_part(text: str) -> str:
    return text.removesuffix("\n")


def _starts(part: str, text: str) -> list[int]:
    starts = []
    at = text.find(part)
    while at >= 0:
        starts.append(at)
        # Whole lines share the newline between them.
        at = text.find(part, at + max(len(part) - 1, 1))
    return starts


def _stands_outside(old: str, new: str, text: str) -> bool:
    """Whether the search text is anywhere but inside a copy of its replacement."""
    copies = _starts(new, text)
    for start in _starts(old, text):
        nearest = bisect_right(copies, start) - 1
        if nearest < 0 or copies[nearest] + len(new) < start + len(old):
            return True
    return False


def _gap_closed(old: str, new: str, now: str, before: str) -> bool:
    """For a section that only removes: whether the lines that were around its text have met."""
    start = before.find(old)
    if start < 0:
        return False
    above = before[:start].rpartition("\n")[2]
    below = before[start + len(old) :].partition("\n")[0]
    if not new and old.startswith("\n"):
        new = "\n"
    return above + new + below in now


def _is_unmistakable(old: str, new: str, text: str) -> bool:
    """Whether the replacement holds the search text and more, or stands once with context of its own."""
    if old in new:
        return bool(words_of(new.replace(old, "", 1)))
    old_lines = set(filter(str.strip, split_lines(old)))
    new_lines = list(filter(str.strip, split_lines(new)))
    return len(new_lines) > 1 and not old_lines.isdisjoint(new_lines) and text.count(new) == 1
