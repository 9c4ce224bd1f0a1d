"""Whether a section is applied already, as when a repair sends it again beside a new one."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from hornet_pipeline.source.text import join_lines, split_lines

_WORD = re.compile(r"\w")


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
    return _is_telling(lines) and now.count(new) > before.count(new)


def _as_lines(trim: Callable[[str], str], text: str) -> str:
    """In a form where one text is in another only as whole lines."""
    return "\n" + join_lines([trim(line) for line in split_lines(text)])


def _as_part(text: str) -> str:
    return text.removesuffix("\n")


def _is_telling(text: str) -> bool:
    return any(map(_WORD.search, split_lines(text)))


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
        return _is_telling(new.replace(old, "", 1))
    old_lines = set(filter(str.strip, split_lines(old)))
    new_lines = list(filter(str.strip, split_lines(new)))
    return len(new_lines) > 1 and not old_lines.isdisjoint(new_lines) and text.count(new) == 1
