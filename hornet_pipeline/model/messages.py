"""A conversation as each kind of server, and its chat template, wants it written."""

import json
from collections.abc import Collection
from dataclasses import replace

from hornet_pipeline.model.exchange import Message, Request
from hornet_pipeline.model.features import Feature
from hornet_pipeline.model.json_fields import Json
from hornet_pipeline.model.servers import Kind, Served
from hornet_pipeline.model.tool_calls import arguments_of, short_id

_REASONING_FIELDS = {
    Kind.OLLAMA: ("thinking",),
    Kind.OPENROUTER: ("reasoning",),
    Kind.VLLM: ("reasoning", "reasoning_content"),  # Renamed; each version ignores the other name.
}
_NO_NAME = "unknown"


def written(kind: Kind, model: Served, request: Request, without: Collection[Feature]) -> list[Json]:
    messages = list(request.messages)
    if Feature.SYSTEM_ROLE in without and messages[0].role == "system":
        system, first = messages[:2]
        messages[:2] = [replace(first, content=f"{system.content}\n\n{first.content}")]
    if Feature.PAST_REASONING in without:
        messages = [replace(message, reasoning="") for message in messages]
    if model.drops_calls:
        messages = _as_plain_text(messages, with_reasoning=model.thinks and request.think)
    if request.opening:
        messages.append(Message("assistant", request.opening))
    tool_names = {call.id: call.name for message in messages for call in message.tool_calls}
    found = []
    for message in messages:
        fields = _fields(message, kind, without)
        if kind is Kind.OLLAMA and message.tool_call_id in tool_names:
            fields["tool_name"] = tool_names[message.tool_call_id]  # It matches a result to its call by this.
        found.append(fields)
    return found


def _fields(message: Message, kind: Kind, without: Collection[Feature]) -> Json:
    def sent_id(call_id: str) -> str:
        return short_id(call_id) if Feature.OWN_IDS in without else call_id

    fields: Json = {"role": message.role, "content": message.content}
    for call in message.tool_calls:
        arguments: Json | str = arguments_of(call)
        if kind is not Kind.OLLAMA:
            arguments = json.dumps(arguments, ensure_ascii=False)
        function = {"name": call.name or _NO_NAME, "arguments": arguments}
        fields.setdefault("tool_calls", []).append(
            {"id": sent_id(call.id), "type": "function", "function": function}
        )
    if message.tool_call_id:
        fields["tool_call_id"] = sent_id(message.tool_call_id)
    if message.reasoning:
        for name in _REASONING_FIELDS.get(kind, ("reasoning_content",)):
            fields[name] = message.reasoning
    return fields


def _as_plain_text(messages: list[Message], with_reasoning: bool) -> list[Message]:
    """For a template that shows only a message's content: each reply as the model wrote it.

    So the model sees what it called, and the server's cache holds its replies too.
    """
    plain: list[Message] = []
    for message in messages:
        if message.role == "assistant":
            plain.append(Message("assistant", _whole_reply(message, with_reasoning)))
            continue
        if message.role == "tool":
            message = Message("user", f"<tool_response>\n{message.content}\n</tool_response>")
        if plain and plain[-1].role == message.role:
            message = replace(message, content=f"{plain.pop().content}\n{message.content}")
        plain.append(message)
    return plain


def _whole_reply(message: Message, with_reasoning: bool) -> str:
    parts = [message.content] if message.content else []
    for call in message.tool_calls:
        called = json.dumps({"name": call.name, "arguments": arguments_of(call)}, ensure_ascii=False)
        parts.append(f"<tool_call>\n{called}\n</tool_call>")
    if with_reasoning and message.reasoning:
        parts.insert(0, f"<think>\n{message.reasoning.strip()}\n</think>")
    return "\n".join(parts)
