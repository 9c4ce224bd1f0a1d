"""Unquoted values of which YAML takes a part, or all, for a comment, a tag, an anchor or nothing."""

import re
from typing import Any

_PROSE = ("goal", "task")
_COMMANDS = ("run", "suite", "setup", "format")
_FREE_TEXT = (*_PROSE, *_COMMANDS, "example", "contains", "lacks", "of")
_CONDITIONS = ("contains", "lacks", "min_bytes", "example", "run", "test", "file")
NULLS = ("", "~", "null")

_COMMENT = re.compile(r"[ \t]+#.*|\n[ \t]+#\d.*")
# An ordinary comment has a space after its #. One space before ## or `# 12` is part of a sentence.
_NO_ORDINARY_COMMENT = re.compile(r"\s+#+[^\s#]| ##+ \w| # \d+\b")
_UNFINISHED_SENTENCE = re.compile(r"\b(a|an|the|every|each|any|with|of|to|and|or|by|issue)$")


def quoted(key: str, value: str) -> str:
    return f"{key}: '" + value.strip().replace("'", "''") + "'"


def mistake(text: str, event: Any, keys: tuple[str, ...]) -> str | None:
    """`event` is an unquoted scalar of the document `text`, and `keys` lead to it."""
    key = keys[-1] if keys else ""
    is_condition = key in _CONDITIONS and "checks" in keys
    if key not in _FREE_TEXT and not is_condition:
        return None
    comment = _COMMENT.match(text, event.end_mark.index)
    written = text[event.start_mark.index : comment.end() if comment else event.end_mark.index]
    remedy = f"Quote it: {quoted(key, ' '.join(line.strip() for line in written.splitlines()))}"
    if event.tag and not written.startswith("!!"):
        return f"YAML takes ! for a tag, and drops it from {key}. {remedy}"
    if event.anchor and f"*{event.anchor}" not in text:
        return f"YAML takes &{event.anchor} for an anchor, and drops it from {key}. {remedy}"
    if is_condition and event.value in NULLS:
        if comment:
            return f"# starts a comment, which leaves {key} empty. {remedy}"
        if event.value:
            return f"YAML takes {event.value} for no value, which leaves {key} empty. {remedy}"
        return f"{key} is empty, so it checks nothing. Give it a value, or remove it."
    if not comment:
        return None
    if _splits_a_pair(event.value, comment[0]):
        return f"# starts a comment, which cuts {key} short. {remedy}"
    is_unfinished = key in _PROSE and _UNFINISHED_SENTENCE.search(event.value[-20:])
    if is_unfinished or _NO_ORDINARY_COMMENT.match(comment[0]):
        for_shell = " (the shell needs quotes of its own around a # too)" if key in _COMMANDS else ""
        return f"# starts a comment, which cuts {key} short{for_shell}. {remedy}"
    return None


def _splits_a_pair(value: str, comment: str) -> bool:
    """A quotation or bracket opens in the value, and closes in the comment."""
    value, comment = (re.sub(r"(?<=\w)'(?=\w)", "", part) for part in (value, comment))  # apostrophes
    for mark in "\"'`":
        if value.count(mark) % 2 and comment.count(mark) % 2:
            return True
    return value.count("(") > value.count(")") and comment.count(")") > comment.count("(")
