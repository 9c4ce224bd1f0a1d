"""Readers for the ways in which model families write a tool call.

Each takes the text that follows a call's opening marker. It returns the calls and the number of
characters that they took, or raises ValueError.
"""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from typing import Any

from hornet_pipeline.model.exchange import ToolCall

Read = tuple[list[ToolCall], int]

# Small models leave raw newlines in strings.
_DECODER = json.JSONDecoder(strict=False)
_LITERAL_END = re.compile(r"[}\]](?=\s*(?:</tool_call>|\Z))")
_PYTHON_END = re.compile(r"[)\]](?=\s*(?:<\||\Z))")
_GEMMA_PART = re.compile(
    r"""(?P<quote><\|"\|>|<escape>)(?P<text>.*?)(?P=quote)|"(?:[^"\\]|\\.)*"|(?P<key>\w+)(?=\s*:)|[{}]""",
    re.S,
)


def call_of(name: str, arguments: object) -> ToolCall:
    if isinstance(arguments, str):
        return ToolCall(name, arguments)
    return ToolCall(name, json.dumps(arguments, ensure_ascii=False, default=str))


def json_arguments(name: str, text: str) -> Read:
    """`{"path": "a"}`"""
    arguments, size = _DECODER.raw_decode(text)
    return [call_of(name, arguments)], size


def json_calls(name: str, text: str) -> Read:
    """`{"name": "read", "arguments": {"path": "a"}}`, or a list of them."""
    try:
        value, size = _DECODER.raw_decode(text)
    except ValueError:
        # A model that was shown its tools as Python's dictionaries may answer in kind.
        size = _end_of(_LITERAL_END, text)
        value = _literal(_expression(text[:size]))
    calls = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            item = item.get("function", item)
        if not (isinstance(item, dict) and isinstance(item.get("name"), str)):
            raise ValueError("the call has no name")
        beside_name = {key: item[key] for key in item if key != "name"}
        calls.append(call_of(item["name"], item.get("arguments", item.get("parameters", beside_name))))
    return calls, size


def python_calls(name: str, text: str) -> Read:
    """`read(path="a")`, or a list of them. They are parsed, never run."""
    size = _end_of(_PYTHON_END, text)
    tree = _expression(text[:size])
    calls = []
    for node in tree.elts if isinstance(tree, ast.List) else [tree]:
        if not isinstance(node, ast.Call) or node.args:
            raise ValueError("it is no call with named arguments")
        arguments = {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
        calls.append(call_of(ast.unparse(node.func).removesuffix(".call"), arguments))
    return calls, size


def gemma_arguments(name: str, text: str) -> Read:
    """`{path:<|"|>a<|"|>,line:3}`: JSON with bare keys, and strings in which nothing is escaped."""
    written = ""
    position = depth = 0
    for part in _GEMMA_PART.finditer(text):
        written += text[position : part.start()]
        position = part.end()
        if part["quote"]:
            written += json.dumps(part["text"])
        elif part["key"]:
            written += json.dumps(part["key"])
        else:
            written += part[0]
            depth += {"{": 1, "}": -1}.get(part[0], 0)
        if depth == 0:
            return [call_of(name, _DECODER.decode(written))], position
    raise ValueError("the arguments do not end")


@dataclass(frozen=True)
class TaggedArguments:
    """Each argument between tags, with nothing escaped. The fields are regular expressions."""

    opening: str
    key: str
    value_end: str
    closing: str
    pads_values: bool = False
    """A value stands on lines of its own."""

    def __call__(self, name: str, text: str) -> Read:
        arguments = {}
        position = 0
        while key := re.compile(rf"\s*{self.key}").match(text, position):
            end = self._end_of_value(text, key.end())
            value = text[key.end() : end.start()]
            if self.pads_values:
                value = value.removeprefix("\n").removesuffix("\n")
            arguments[key["key"].strip()] = value
            position = end.end()
        closing = re.compile(rf"\s*{self.closing}").match(text, position)
        if not closing:
            raise ValueError("the call does not end")
        return [call_of(name, arguments)], closing.end()

    def _end_of_value(self, text: str, start: int) -> re.Match[str]:
        """A file's text may hold these very tags, so an end inside a quoted call is passed over."""
        pattern = re.compile(rf"(?:{self.value_end})(?=\s*(?:{self.key}|{self.closing}))", re.M)
        ends = list(pattern.finditer(text, start))
        if not ends:
            raise ValueError("an argument does not end")
        for end in ends:
            value = text[start : end.start()]
            if len(re.findall(self.opening, value)) <= len(re.findall(self.closing, value)):
                return end
        return ends[0]


def _end_of(pattern: re.Pattern[str], text: str) -> int:
    if end := pattern.search(text):
        return end.end()
    raise ValueError("the call does not end")


def _expression(source: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode="eval").body
    except (SyntaxError, MemoryError) as error:
        raise ValueError(error) from None


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name) and node.id in ("true", "false", "null"):
        return json.loads(node.id)
    return ast.literal_eval(node)
