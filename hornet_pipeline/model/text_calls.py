"""Tool calls that a server left in a reply's text, in the form of the model's family."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from hornet_pipeline.model.exchange import ToolCall
from hornet_pipeline.model.json_fields import parsed
from hornet_pipeline.model.markup import call_syntax
from hornet_pipeline.model.markup.call_syntax import Read, TaggedArguments
from hornet_pipeline.model.markup.quoting import first_unquoted

_UNREADABLE = (ValueError, TypeError, RecursionError)
_NAME = r"(?P<name>[\w.-]{1,100})"
_DSML = r"(?:\uff5cDSML\uff5c)?"
_DEEPSEEK = r"<\uff5ctool\u2581{}\uff5c>"  # Its bars and underscores are not the ASCII ones.
_DEEPSEEK_CALL = _DEEPSEEK.format(r"call\u2581begin")
_DEEPSEEK_SEPARATOR = _DEEPSEEK.format("sep")


@dataclass(frozen=True)
class _Form:
    start: str
    """A regular expression for all that comes before the part that `read` takes."""
    read: Callable[[str, str], Read]


_FORMS = (
    # Hermes, Qwen, SmolLM3, Granite, Nemotron, older Mistral and Llama 3
    _Form(
        r"(?:<tool_call>|<\|tool_call\|>|<TOOLCALL>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*"
        r"(?:```(?:json)?\s*)?(?=\[?\s*\{)",
        call_syntax.json_calls,
    ),
    # Llama 3
    _Form(rf"<function={_NAME}>\s*(?=\{{)", call_syntax.json_arguments),
    # Llama's built-in tools, Llama 4 and LFM
    _Form(
        r"<\|(?:python_tag|python_start|tool_call_start)\|>\s*(?=\[?[\w.]+\()",
        call_syntax.python_calls,
    ),
    # Qwen3-Coder and Qwen3.5. They sometimes leave out the end of a parameter.
    _Form(
        rf"<function={_NAME}>(?=\s*(?:<parameter=|</function>))",
        TaggedArguments(
            "<function=", r"<parameter=(?P<key>[^>\n]+)>", r"</parameter>|^(?=<)", "</function>", True
        ),
    ),
    # GLM
    _Form(
        rf"<tool_call>\s*{_NAME}(?=\s*(?:<arg_key>|</tool_call>))",
        TaggedArguments(
            "<tool_call>", r"<arg_key>(?P<key>[^<]+)</arg_key>\s*<arg_value>", "</arg_value>", "</tool_call>"
        ),
    ),
    # MiniMax and DeepSeek V3.2
    _Form(
        rf'<{_DSML}invoke name="{_NAME}">(?=\s*</?{_DSML}(?:parameter|invoke))',
        TaggedArguments(
            f"<{_DSML}invoke ",
            rf'<{_DSML}parameter name="(?P<key>[^"]+)"[^>]*>',
            f"</{_DSML}parameter>",
            f"</{_DSML}invoke>",
        ),
    ),
    # DeepSeek V3 and R1, then V3.1
    _Form(rf"{_DEEPSEEK_CALL}function{_DEEPSEEK_SEPARATOR}{_NAME}\s*```json\s*", call_syntax.json_arguments),
    _Form(rf"{_DEEPSEEK_CALL}{_NAME}{_DEEPSEEK_SEPARATOR}\s*(?=\{{)", call_syntax.json_arguments),
    # Mistral
    _Form(rf"\[TOOL_CALLS\]\s*{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*(?=\{{)", call_syntax.json_arguments),
    # Harmony, with the recipient before or after the channel
    _Form(
        rf"(?:<\|start\|>assistant ?)?(?:<\|channel\|>\w+ )?to={_NAME}"
        r"(?:\s|<\|channel\|>\w+|<\|constrain\|>|json|code){0,8}<\|message\|>\s*",
        call_syntax.json_arguments,
    ),
    # Kimi
    _Form(
        rf"<\|tool_call_begin\|>\s*{_NAME}(?::\d+)?\s*<\|tool_call_argument_begin\|>\s*",
        call_syntax.json_arguments,
    ),
    # Gemma 4 and FunctionGemma
    _Form(rf"(?:<\|tool_call>|<start_function_call>)\s*call:{_NAME}(?=\{{)", call_syntax.gemma_arguments),
)
_ANY_START = re.compile("|".join(form.start.replace("?P<name>", "") for form in _FORMS))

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
_CLOSERS = re.compile(rf"(?:\s*(?:```\s*)?(?:{_CLOSER}))*")
_ANY_CLOSER = re.compile(_CLOSER)
_MOST_TALK = 160
"""Characters."""
_BROKEN_END = re.compile(rf"{_CLOSER}|\Z")
_ANOTHER_OBJECT = re.compile(r"""[\s;,]*(?=\{\s*["']name["'])""")
_NAME_IN_JSON = re.compile(r"""["']name["']\s*:\s*["']([\w.-]+)""")
_JSON_REPLY = re.compile(r"""\s*\[?\s*\{\s*["']""")
_CALL_ON_A_LINE = re.compile(rf'^\{{"name": *"{_NAME}", *"arguments": *\{{.*\}}\}} *$', re.M)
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
        rest = _after_closers(rest[start.start() + size :]).lstrip()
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
    for read in (_json_objects, call_syntax.python_calls):
        with suppress(*_UNREADABLE):
            calls, size = read("", text)
            if size == len(text) and all(call.name in names for call in calls):
                return tuple(calls)
    return ()


def call_amid_talk(text: str, names: Collection[str]) -> tuple[str, tuple[ToolCall, ...]]:
    """The talk before it, and the first call that is a line of JSON with no marker.

    A server may have dropped the markers. What follows was written without the call's result, and is left out.
    """
    start = first_unquoted(_CALL_ON_A_LINE, text)
    if not start or start["name"] not in names:
        return text, ()
    calls = unmarked_calls(start[0], names)
    return (text[: start.start()].strip(), calls) if calls else (text, ())


def _read(text: str) -> Read:
    """Of the call with which the text begins."""
    for form in _FORMS:
        start = re.match(form.start, text)
        if not start:
            continue
        name, body = start.groupdict().get("name", ""), text[start.end() :]
        read = _json_objects if form.read is call_syntax.json_calls else form.read
        try:
            calls, size = read(name, body)
        except _UNREADABLE:
            calls, size = _broken(name, body)
        return calls, start.end() + size
    return [], 0


def _json_objects(name: str, text: str) -> Read:
    """Several may follow one marker."""
    calls, size = call_syntax.json_calls(name, text)
    while gap := _ANOTHER_OBJECT.match(text, size):
        more, more_size = call_syntax.json_calls(name, text[gap.end() :])
        calls, size = calls + more, gap.end() + more_size
    return calls, size


def _broken(name: str, body: str) -> Read:
    end = _BROKEN_END.search(body)
    assert end
    written = body[: end.start()]
    if not name and (named := _NAME_IN_JSON.search(written)):
        name = named[1]
    if not name:
        return [], 0
    # A call that was cut off before its first argument must not pass for one that has none.
    return [ToolCall(name, written.strip() or "{")], end.start()


def _after_closers(text: str) -> str:
    closers = _CLOSERS.match(text)
    assert closers
    return text[closers.end() :]
