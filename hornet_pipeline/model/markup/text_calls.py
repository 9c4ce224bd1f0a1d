"""Tool calls that a server left in a reply's text, in the form of the model's family."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hornet_pipeline.model.exchange import ToolCall
from hornet_pipeline.model.json_fields import parsed
from hornet_pipeline.model.markup.quoting import first_unquoted

_UNREADABLE = (ValueError, TypeError, RecursionError)
_NAME = r"(?P<name>[\w.-]{1,100})"
_DSML = r"(?:\uff5cDSML\uff5c)?"
_DEEPSEEK = r"<\uff5ctool\u2581{}\uff5c>"  # Its bars and underscores are not the ASCII ones.
_DEEPSEEK_CALL = _DEEPSEEK.format(r"call\u2581begin")
_DEEPSEEK_SEPARATOR = _DEEPSEEK.format("sep")

_Read = tuple[list[ToolCall], int]
"""The calls, and the characters that they took, of the text after an opening marker. Readers raise ValueError."""

# Small models leave raw newlines in strings.
_DECODER = json.JSONDecoder(strict=False)
_LITERAL_END = re.compile(r"[}\]](?=\s*(?:</tool_call>|\Z))")
_PYTHON_END = re.compile(r"[)\]](?=\s*(?:<\||\Z))")
_GEMMA_PART = re.compile(
    r"""(?P<quote><\|"\|>|<escape>)(?P<text>.*?)(?P=quote)|"(?:[^"\\]|\\.)*"|(?P<key>\w+)(?=\s*:)|[{}]""",
    re.S,
)


def _call_of(name: str, arguments: object) -> ToolCall:
    if isinstance(arguments, str):
        return ToolCall(name, arguments)
    return ToolCall(name, json.dumps(arguments, ensure_ascii=False, default=str))


def _json_arguments(name: str, text: str) -> _Read:
    """`{"path": "a"}`"""
    arguments, size = _DECODER.raw_decode(text)
    return [_call_of(name, arguments)], size


def _json_value(name: str, text: str) -> _Read:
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
        calls.append(_call_of(item["name"], item.get("arguments", item.get("parameters", beside_name))))
    return calls, size


def _json_objects(name: str, text: str) -> _Read:
    """Several may follow one marker."""
    calls, size = _json_value(name, text)
    while gap := _ANOTHER_OBJECT.match(text, size):
        more, more_size = _json_value(name, text[gap.end() :])
        calls, size = calls + more, gap.end() + more_size
    return calls, size


def _python_calls(name: str, text: str) -> _Read:
    """`read(path="a")`, or a list of them. They are parsed, never run."""
    size = _end_of(_PYTHON_END, text)
    tree = _expression(text[:size])
    calls = []
    for node in tree.elts if isinstance(tree, ast.List) else [tree]:
        if not isinstance(node, ast.Call) or node.args:
            raise ValueError("it is no call with named arguments")
        arguments = {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
        calls.append(_call_of(ast.unparse(node.func).removesuffix(".call"), arguments))
    return calls, size


def _gemma_arguments(name: str, text: str) -> _Read:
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
            return [_call_of(name, _DECODER.decode(written))], position
    raise ValueError("the arguments do not end")


@dataclass(frozen=True)
class _TaggedArguments:
    """Each argument between tags, with nothing escaped. The fields are regular expressions."""

    opening: str
    key: str
    value_end: str
    closing: str
    pads_values: bool = False
    """A value stands on lines of its own."""

    def __call__(self, name: str, text: str) -> _Read:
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
        return [_call_of(name, arguments)], closing.end()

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


# Each form's start, which is a regular expression, and the reader of what follows that.
_FORMS: tuple[tuple[str, Callable[[str, str], _Read]], ...] = (
    # Hermes, Qwen, SmolLM3, Granite, Nemotron, older Mistral and Llama 3
    (
        r"(?:<tool_call>|<\|tool_call\|>|<TOOLCALL>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*"
        r"(?:```(?:json)?\s*)?(?=\[?\s*\{)",
        _json_objects,
    ),
    # Llama 3
    (rf"<function={_NAME}>\s*(?=\{{)", _json_arguments),
    # Llama's built-in tools, Llama 4 and LFM
    (
        r"<\|(?:python_tag|python_start|tool_call_start)\|>\s*(?=\[?[\w.]+\()",
        _python_calls,
    ),
    # Qwen3-Coder and Qwen3.5. They sometimes leave out the end of a parameter.
    (
        rf"<function={_NAME}>(?=\s*(?:<parameter=|</function>))",
        _TaggedArguments(
            "<function=", r"<parameter=(?P<key>[^>\n]+)>", r"</parameter>|^(?=<)", "</function>", True
        ),
    ),
    # GLM
    (
        rf"<tool_call>\s*{_NAME}(?=\s*(?:<arg_key>|</tool_call>))",
        _TaggedArguments(
            "<tool_call>", r"<arg_key>(?P<key>[^<]+)</arg_key>\s*<arg_value>", "</arg_value>", "</tool_call>"
        ),
    ),
    # MiniMax and DeepSeek V3.2
    (
        rf'<{_DSML}invoke name="{_NAME}">(?=\s*</?{_DSML}(?:parameter|invoke))',
        _TaggedArguments(
            f"<{_DSML}invoke ",
            rf'<{_DSML}parameter name="(?P<key>[^"]+)"[^>]*>',
            f"</{_DSML}parameter>",
            f"</{_DSML}invoke>",
        ),
    ),
    # DeepSeek V3 and R1, then V3.1
    (rf"{_DEEPSEEK_CALL}function{_DEEPSEEK_SEPARATOR}{_NAME}\s*```json\s*", _json_arguments),
    (rf"{_DEEPSEEK_CALL}{_NAME}{_DEEPSEEK_SEPARATOR}\s*(?=\{{)", _json_arguments),
    # Mistral
    (rf"\[TOOL_CALLS\]\s*{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*(?=\{{)", _json_arguments),
    # Harmony, with the recipient before or after the channel
    (
        rf"(?:<\|start\|>assistant ?)?(?:<\|channel\|>\w+ )?to={_NAME}"
        r"(?:\s|<\|channel\|>\w+|<\|constrain\|>|json|code){0,8}<\|message\|>\s*",
        _json_arguments,
    ),
    # Kimi
    (
        rf"<\|tool_call_begin\|>\s*{_NAME}(?::\d+)?\s*<\|tool_call_argument_begin\|>\s*",
        _json_arguments,
    ),
    # Gemma 4 and FunctionGemma
    (rf"(?:<\|tool_call>|<start_function_call>)\s*call:{_NAME}(?=\{{)", _gemma_arguments),
)
_ANY_START = re.compile("|".join(start.replace("?P<name>", "") for start, _ in _FORMS))

_WRAPPER_NAME = rf"(?:\w+:)?tool_calls?|{_DSML}function_calls|TOOLCALL"
_OPENING_WRAPPER = re.compile(
    rf"(?:<(?:{_WRAPPER_NAME})>|<\|tool_calls_section_begin\|>|"
    + _DEEPSEEK.format(r"calls\u2581begin")
    + r")\s*\Z"
)
_CLOSER = (
    rf"</(?:{_WRAPPER_NAME}|function|{_DSML}invoke)>|<tool_call\|>|<end_function_call>|</s>"
    r"|<\|(?:call|eom_id|eot_id|python_end|tool_call_end|tool_calls_section_end)\|>|"
    + _DEEPSEEK.format(r"calls?\u2581end")
)
_LEADING_CLOSERS = re.compile(rf"\A(?:\s*(?:```\s*)?(?:{_CLOSER}))*")
_ANY_CLOSER = re.compile(_CLOSER)
_MOST_TALK = 160
"""Characters."""
_ANOTHER_OBJECT = re.compile(r"""[\s;,]*(?=\{\s*["']name["'])""")
_NAME_IN_JSON = re.compile(r"""["']name["']\s*:\s*["']([\w.-]+)""")
_JSON_REPLY = re.compile(r"""\s*\[?\s*\{\s*["']""")
_WRAPPED_CALL = re.compile(rf'^(?: *<\w+>\s*){{0,2}}(?=\[?\s*\{{\s*"name": *"{_NAME}",\s*"arguments":)', re.M)
_FENCE_OF_A_CALL = re.compile(
    rf"(?<!\.json\n)(?<!\.xml\n)^```(?:json|xml)\n(?={_WRAPPED_CALL.pattern})", re.M
)
"""Under a file's name, a block is that file's text."""
_ONE_BLOCK = re.compile(r"```(?:json|xml|tool_code|tool_call)\n(.*)\n```", re.S)


def calls_in_text(text: str) -> tuple[str, tuple[ToolCall, ...]]:
    """The text that remains, and the calls, which have no ids yet. A call that is only quoted stays text.

    One that cannot be read to its end is a call too, whose arguments are not valid JSON.
    """
    if _JSON_REPLY.match(text):
        return text, ()
    prose: list[str] = []
    calls: list[ToolCall] = []
    rest = text
    while start := first_unquoted(_ANY_START, rest):
        found, size = _read(rest[start.start() :])
        if not found and not calls:
            break
        if not found:  # To act on the others alone would be to act on half a reply.
            found, size = [ToolCall("", rest[start.start() :])], len(rest)
        prose.append(_OPENING_WRAPPER.sub("", rest[: start.start()]).strip())
        calls += found
        rest = _LEADING_CLOSERS.sub("", rest[start.start() + size :]).lstrip()
    if not calls:
        return text, ()
    return "\n".join(filter(None, [*prose, rest.strip()])), tuple(calls)


def talks_on_after_a_call(text: str) -> bool:
    """A model that does not wait for a call's result makes one up, and then builds on it."""
    return up_to_last_call(text) != text


def up_to_last_call(text: str) -> str:
    """Without the talk that follows it, if there is more of that than leads up to another call."""
    closers = list(_ANY_CLOSER.finditer(text))
    if not closers:
        return text
    head, tail = text[: closers[-1].end()], text[closers[-1].end() :]
    if len(tail.strip()) <= _MOST_TALK or _ANY_START.search(tail):
        return text
    calls = calls_in_text(head)[1]
    is_whole = bool(calls) and parsed(calls[-1].arguments) is not None  # else the closer is in an argument
    return head if is_whole else text


def unmarked_calls(text: str, names: Collection[str]) -> tuple[ToolCall, ...]:
    """The calls of a reply that is nothing else, with no marker or in one fenced block.

    Only the names of the tools on offer tell such a reply from an answer.
    """
    text = text.strip()
    if block := _ONE_BLOCK.fullmatch(text):
        text = block[1].strip()
    for read in (_json_objects, _python_calls):
        with suppress(*_UNREADABLE):
            calls, size = read("", text)
            if size == len(text) and all(call.name in names for call in calls):
                return tuple(calls)
    return ()


def call_amid_talk(text: str, names: Collection[str]) -> tuple[str, tuple[ToolCall, ...]]:
    """The talk before it, and the first calls that are JSON on lines of their own, in any wrapper or none.

    A server may have dropped the markers, and some models make up their own. So it is the tool's name that
    tells. What follows was written without the call's result, and is left out.
    """
    unfenced = _FENCE_OF_A_CALL.sub("", text)
    start = first_unquoted(_WRAPPED_CALL, unfenced)
    if not start:
        return text, ()
    try:
        calls, _ = _json_objects("", _up_to_its_end(unfenced[start.end() :].lstrip()))
    except _UNREADABLE:
        return text, ()
    if not all(call.name in names for call in calls):
        return text, ()
    return unfenced[: start.start()].strip(), tuple(calls)


def _up_to_its_end(call: str) -> str:
    """Its line, if it ends there. One that is Python rather than JSON cannot be read with talk after it."""
    line = call.partition("\n")[0].rstrip()
    return line if line.endswith("}}") else call


def _read(text: str) -> _Read:
    """Of the call with which the text begins."""
    for pattern, read in _FORMS:
        start = re.match(pattern, text)
        if not start:
            continue
        name, body = start.groupdict().get("name", ""), text[start.end() :]
        try:
            calls, size = read(name, body)
        except _UNREADABLE:
            calls, size = _broken(name, body)
        return calls, start.end() + size
    return [], 0


def _broken(name: str, body: str) -> _Read:
    written = _ANY_CLOSER.split(body)[0]
    if not name and (named := _NAME_IN_JSON.search(written)):
        name = named[1]
    if not name:
        return [], 0
    # A call that was cut off before its first argument must not pass for one that has none.
    return [ToolCall(name, written.strip() or "{")], len(written)
