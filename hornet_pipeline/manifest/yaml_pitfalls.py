"""Where YAML does not mean what it seems to: syntax errors in plain words, and unquoted values that it cuts."""

import re
from typing import Any

import yaml

_PROSE = ("goal", "task")
_COMMANDS = ("run", "suite", "setup", "format")
_FREE_TEXT = (*_PROSE, *_COMMANDS, "example", "contains", "lacks", "of")
_CONDITIONS = ("contains", "lacks", "min_bytes", "example", "run", "test", "file")
NULLS = ("", "~", "null")

_PASTED_SPACE = re.compile(r"[ -]*(\w+:)?\u00a0")
_COMMENT = re.compile(r"[ \t]+#.*|\n[ \t]+#\d.*")
# An ordinary comment has a space after its #. One space before ## or `# 12` is part of a sentence.
_NO_ORDINARY_COMMENT = re.compile(r"\s+#+[^\s#]| ##+ \w| # \d+\b")
_UNFINISHED_SENTENCE = re.compile(r"\b(a|an|the|every|each|any|with|of|to|and|or|by|issue)$")


def explain(text: str, error: yaml.MarkedYAMLError) -> tuple[int, str]:
    """The number of the line at fault, and the cause."""
    lines = text.split("\n")
    marked = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
    at, cause = marked[0], f"bad YAML: {error.problem}."
    for index in marked:
        if index < len(lines) and (advice := _advice(lines[index])):
            at, cause = index, advice
            break
    for number, line in enumerate(lines[: at + 1], 1):
        if _PASTED_SPACE.match(line):
            return number, "a no-break space is here, as web pages have them. Type an ordinary one."
    return at + 1, cause


def _advice(line: str) -> str | None:
    if line.startswith("```"):
        return "this Markdown fence is not YAML. Remove it, and the one at the end."
    if re.match(r"[ -]*(\w+: *)?\t", line):
        return "a tab is used here, and YAML takes only spaces. Replace it."
    if glob := re.search(r"(?:^\s*-|:|\[|,)\s*(\*[^\s,\]]*[./*][^\s,\]]*|\*$)", line):
        return f'{glob[1]} starts with *, which YAML reads as an alias. Quote it: "{glob[1]}"'
    if value := re.fullmatch(
        r"[\s-]*(\w+): +([^\[{'\"].*:(?: .*)?|[`@%].*|['\"].*['\"]\s*[^\s#'\"].*)", line
    ):
        whole = _quoted(value[1], value[2])
        return f"this value has characters that YAML reads as structure. Quote it: {whole}"
    if re.search(r'"[^"]*\\[^"]*"', line):
        return "a backslash inside double quotes starts an escape. Use single quotes, or forward slashes."
    return None


def _quoted(key: str, value: str) -> str:
    return f"{key}: '" + value.strip().replace("'", "''") + "'"


def mistake(text: str, event: Any, keys: tuple[str, ...]) -> str | None:
    """`event` is an unquoted scalar of the document `text`, and `keys` lead to it."""
    key = keys[-1] if keys else ""
    is_condition = key in _CONDITIONS and "checks" in keys
    if key not in _FREE_TEXT and not is_condition:
        return None
    comment = _COMMENT.match(text, event.end_mark.index)
    written = text[event.start_mark.index : comment.end() if comment else event.end_mark.index]
    remedy = f"Quote it: {_quoted(key, ' '.join(line.strip() for line in written.splitlines()))}"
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
