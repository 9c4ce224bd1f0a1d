"""A reply's tool calls, made fit to act on and to send back."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.model.exchange import Reply, Request, ToolCall
from hornet_pipeline.model.json_fields import Json, at, parsed, text_at
from hornet_pipeline.model.markup.text_calls import (
    call_amid_talk,
    calls_in_text,
    unmarked_calls,
    up_to_last_call,
)

_TYPES = {"integer": int, "number": int | float, "boolean": bool, "array": list, "object": dict}


def with_calls(reply: Reply, request: Request) -> Reply:
    """Takes in the calls that the server left in the text, and gives each call an id of its own."""
    if not reply.tool_calls:
        reply = _with_calls_from_text(reply, request)
    taken = {call.id for message in request.messages for call in message.tool_calls}
    calls = []
    for call in reply.tool_calls:
        call_id = call.id
        while not call_id or call_id in taken:
            call_id = short_id(f"{request.seed} {len(taken)} {call_id}")
        taken.add(call_id)
        # Harmony's namespace, and its next token, leak into names.
        name = call.name.removeprefix("functions.").partition("<|")[0].strip()
        calls.append(ToolCall(name, _typed(name, call.arguments, request.tools), call_id))
    return replace(reply, tool_calls=tuple(calls))


def short_id(source: str) -> str:
    """Nine letters and digits, which is all that Mistral's chat template accepts."""
    return fingerprint(source)[:9]


def arguments_of(call: ToolCall) -> Json:
    """Empty for broken ones, which a server would refuse in every later request."""
    with suppress(ValueError, RecursionError):
        value = json.loads(call.arguments, strict=False, parse_constant=str)
        if isinstance(value, dict):
            return value
    return {}


def _with_calls_from_text(reply: Reply, request: Request) -> Reply:
    written = up_to_last_call(reply.text) if reply.finish == "enough" else reply.text
    text, calls = calls_in_text(written)
    if calls or not request.tools:
        return replace(reply, text=text, tool_calls=calls)
    names = [text_at(tool, "function", "name") for tool in request.tools]
    if calls := unmarked_calls(text, names):
        return replace(reply, text="", tool_calls=calls)
    if reply.finish == "stop" and not text.strip():
        # LM Studio files some models' calls under reasoning.
        thought, calls = calls_in_text(reply.reasoning)
        return replace(reply, reasoning=thought, tool_calls=calls)
    text, calls = call_amid_talk(text, names)
    return replace(reply, text=text, tool_calls=calls)


def _typed(name: str, arguments: str, tools: Sequence[Json]) -> str:
    """Forms with tags write a number or a flag as text. Only the tool's schema says which it is."""
    given = parsed(arguments)
    tool = next((tool for tool in tools if text_at(tool, "function", "name") == name), None)
    if not given or not tool:
        return arguments
    typed = dict(given)
    for key, written in given.items():
        kind = _TYPES.get(str(at(tool, "function", "parameters", "properties", key, "type")))
        if kind and isinstance(written, str):
            with suppress(ValueError, RecursionError):
                value = json.loads(written.lower() if kind is bool else written)
                if isinstance(value, kind):
                    typed[key] = value
    return arguments if typed == given else json.dumps(typed, ensure_ascii=False)
