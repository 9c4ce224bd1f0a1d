"""YAML into plain data with line numbers.

Scalars stay text, so `no`, `1.10` and `010` mean what was typed. Data is built from the parser's
events, which lets size and depth be bounded before anything is expanded.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from hornet_pipeline.errors import BadInput

MAX_BYTES, MAX_DEPTH = 2**20, 50
Where = tuple[str | int, ...]
_PROSE = ("goal", "task")
COMMAND_KEYS = ("run", "measure", "suite", "setup", "format", "ready")
_FREE_TEXT = (*_PROSE, *COMMAND_KEYS, "example", "contains", "lacks", "of")
_CONDITIONS = ("contains", "lacks", "min_bytes", "example", "run", "test", "file", "measure")
_NULLS = ("", "~", "null")

_PASTED_SPACE = re.compile(r"[ -]*(\w+:)?\u00a0")
_COMMENT = re.compile(r"[ \t]+#.*|\n[ \t]+#\d.*")
# An ordinary comment has a space after its #. One space before ## or `# 12` is part of a sentence.
_NO_ORDINARY_COMMENT = re.compile(r"\s+#+[^\s#]| ##+ \w| # \d+\b")
_UNFINISHED_SENTENCE = re.compile(r"\b(a|an|the|every|each|any|with|of|to|and|or|by|issue)$")


class Mapping(dict[str, Any]):
    lines: dict[str | int, int]


class Sequence(list[Any]):
    lines: dict[str | int, int]


@dataclass
class Document:
    name: str
    data: Any = None
    mistakes: list[tuple[int, str]] = field(default_factory=list)

    def line(self, where: Where) -> int:
        line, value = 1, self.data
        for step in where:
            if not isinstance(value, Mapping | Sequence) or step not in value.lines:
                break
            line, value = value.lines[step], value[step]  # type: ignore[index]
        return line

    def note(self, where: Where, problem: str) -> None:
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in where).lstrip(".")
        if not problem.endswith((".", "?")):
            problem += "."
        self.mistakes.append((self.line(where), f"{key} {problem}"))

    def raise_mistakes(self) -> None:
        if self.mistakes:
            raise BadInput(
                "\n".join(f"{self.name}:{line}: {text}" for line, text in sorted(set(self.mistakes)))
            )


def file_text(path: Path, name: str) -> str:
    """A manifest's or goal file's text, in whichever Unicode encoding an editor saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(
                f"{name}:1: the file is over 1 MB. Put long material in the project, and name it in reads."
            )
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise BadInput(f"{name}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read(text: str, name: str) -> Document:
    document = Document(name)
    # PyYAML takes no tab after a value, though it is as invisible as a space there.
    text = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", text)
    try:
        _Builder(document, text).build()
    except yaml.MarkedYAMLError as error:
        line, cause = _explain(text, error)
        raise BadInput(f"{name}:{line}: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise BadInput(
            f"{name}:{line}: a control character (U+{error.character:04X}) is here. Remove it."
        ) from None
    return document


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, document: Document, text: str) -> None:
        self.document, self.text = document, text
        self.events = yaml.parse(text, Loader=yaml.BaseLoader)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.size = self.deepest = 0

    def build(self) -> None:
        documents = 0
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self.node(event, 1)
                documents += value is not None
                if documents > 1:
                    raise self.refuse(
                        event, "a second YAML document starts here. Give each goal its own file"
                    )
                self.document.data = self.document.data or value

    def refuse(self, event: Any, cause: str) -> BadInput:
        return BadInput(f"{self.document.name}:{_line(event)}: {cause}.")

    def node(self, event: Any, depth: int, keys: tuple[str, ...] = ()) -> Any:
        size, outer_deepest, self.deepest = self.size, self.deepest, depth - 1
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refuse(
                    event,
                    f'*{event.anchor} is read as an alias. If it is a glob, quote it: "*{event.anchor}"',
                )
            value, weight, height = self.anchors[event.anchor or ""]
            self.grow(event, weight, depth - 1 + height)
        elif isinstance(event, yaml.ScalarEvent):
            self.grow(event, len(event.value) + 1, 0)
            value = self.scalar(event, keys)
        else:
            self.grow(event, 1, depth)
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            value = self.mapping(depth, keys) if is_mapping else self.sequence(depth, keys)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = value, self.size - size, self.deepest - depth + 1
        self.deepest = max(self.deepest, outer_deepest)
        return value

    def grow(self, event: Any, weight: int, depth: int) -> None:
        self.size, self.deepest = self.size + weight, max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self.refuse(event, f"this is nested past {MAX_DEPTH} levels. Flatten it")
        if self.size > MAX_BYTES:
            raise self.refuse(event, "aliases expand this file past 1 MB. Use fewer")

    def scalar(self, event: Any, keys: tuple[str, ...]) -> str | None:
        if event.style:
            return str(event.value)
        if mistake := _pitfall(self.text, event, keys):
            self.document.mistakes.append((event.end_mark.line + 1, mistake))
        return None if event.value in _NULLS else str(event.value)

    def sequence(self, depth: int, keys: tuple[str, ...]) -> Sequence:
        items = Sequence()
        items.lines = {}
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.lines[len(items)] = _line(event)
            items.append(self.node(event, depth + 1, keys))
        return items

    def mapping(self, depth: int, keys: tuple[str, ...]) -> Mapping:
        own, merged = Mapping(), []
        own.lines = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key, line = self.node(event, depth + 1), _line(event)
            if not isinstance(key, str):
                raise self.refuse(
                    event, "a key must be text. If this is a value that starts with { or [, quote it"
                )
            value = self.node(next(self.events), depth + 1, (*keys, key))
            sources = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(source, Mapping) for source in sources):
                merged += sources
            elif key in own.lines:
                self.document.mistakes.append(
                    (line, f"{key} is a duplicate key (first on line {own.lines[key]}). Keep one.")
                )
            else:
                own[key], own.lines[key] = value, line
        for other in merged:
            for key in other.keys() - own.keys():
                own[key], own.lines[key] = other[key], other.lines[key]
        return own


def _explain(text: str, error: yaml.MarkedYAMLError) -> tuple[int, str]:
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


def _pitfall(text: str, event: Any, keys: tuple[str, ...]) -> str | None:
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
    if is_condition and event.value in _NULLS:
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
        for_shell = " (the shell needs quotes of its own around a # too)" if key in COMMAND_KEYS else ""
        return f"# starts a comment, which cuts {key} short{for_shell}. {remedy}"
    return None


def _splits_a_pair(value: str, comment: str) -> bool:
    """A quotation or bracket opens in the value, and closes in the comment."""
    value, comment = (re.sub(r"(?<=\w)'(?=\w)", "", part) for part in (value, comment))  # apostrophes
    for mark in "\"'`":
        if value.count(mark) % 2 and comment.count(mark) % 2:
            return True
    return value.count("(") > value.count(")") and comment.count(")") > comment.count("(")
