"""A request as each kind of server wants it written."""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

from hornet_pipeline.model.exchange import Message, Request
from hornet_pipeline.model.json_fields import Json, parsed
from hornet_pipeline.model.servers import Kind, Served, Server
from hornet_pipeline.model.tokens import at_most


class Feature(Enum):
    """What a request can do without, when a server refuses it."""

    SYSTEM_ROLE = auto()
    SCHEMA = auto()
    NO_THINKING = auto()
    STREAM_USAGE = auto()
    OPENING = auto()
    SAMPLES = auto()


def continues(server: Server, model: Served, without: Collection[Feature]) -> bool:
    """Whether a reply can be started for the model. One that reasons first must be left to."""
    return server.kind is Kind.LLAMA_SERVER and model.tagless and Feature.OPENING not in without


def chat(server: Server, model: Served, request: Request, without: Collection[Feature]) -> tuple[str, Json]:
    """The URL and the body. For Ollama, the model's window is the one to ask for."""
    body: Json = {"messages": _messages(server, request, without), "stream": True}
    if model.name:
        body["model"] = model.name
    if request.tools:
        body["tools"] = list(request.tools)
    sampling = {"seed": request.seed, "temperature": request.temperature}
    schema = None if Feature.SCHEMA in without else request.schema
    at_once = not request.think and Feature.NO_THINKING not in without

    if server.kind is Kind.OLLAMA:
        # Only the native API takes a window, and can be told not to cut the prompt.
        options = sampling | {"num_predict": request.max_tokens, "num_ctx": model.window}
        body |= {"options": options, "truncate": False, "shift": False}
        if schema:
            body["format"] = schema
        if at_once:
            body["think"] = False
        return f"{server.root}/api/chat", body

    body |= sampling | {"max_tokens": request.max_tokens}
    if (
        server.kind is Kind.VLLM
        and model.window
        and at_most(request.prompt) + request.max_tokens > model.window
    ):
        del body["max_tokens"]  # vLLM refuses a sum over its window; unasked, it gives all that is left.
    if request.samples > 1 and Feature.SAMPLES not in without:
        body["n"] = request.samples
    if server.kind is Kind.LLAMA_SERVER:
        body["timings_per_token"] = True  # So that the counts are exact even after hanging up early.
    if Feature.STREAM_USAGE not in without:
        body["stream_options"] = {"include_usage": True}
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    if at_once:
        body |= {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
    return f"{server.url}/chat/completions", body


def _messages(server: Server, request: Request, without: Collection[Feature]) -> list[Json]:
    messages = list(request.messages)
    if Feature.SYSTEM_ROLE in without and messages[0].role == "system":
        system, first = messages[:2]
        messages[:2] = [replace(first, content=f"{system.content}\n\n{first.content}")]
    if request.opening:
        messages.append(Message("assistant", request.opening))
    if server.kind is Kind.OLLAMA:
        return _for_ollama(messages)
    return [_for_openai(message) for message in messages]


def _for_openai(message: Message) -> Json:
    written: Json = {"role": message.role, "content": message.content}
    if message.tool_calls:
        written["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if message.tool_call_id:
        written["tool_call_id"] = message.tool_call_id
    return written


def _for_ollama(messages: list[Message]) -> list[Json]:
    """Ollama takes a call's arguments as an object, and matches a result to its call by the tool's name."""
    found = []
    tool_names = {}
    for message in messages:
        written = _for_openai(message)
        for call, written_call in zip(message.tool_calls, written.get("tool_calls", ()), strict=True):
            written_call["function"]["arguments"] = parsed(call.arguments) or {}
            tool_names[call.id] = call.name
        if message.tool_call_id:
            written["tool_name"] = tool_names[message.tool_call_id]
        found.append(written)
    return found


def suspects(request: Request, complaint: str) -> list[Feature]:
    """What may have made a server call this request invalid, the likeliest first."""
    found = [Feature.STREAM_USAGE] if "stream_options" in complaint else []
    if request.samples > 1:
        found.append(Feature.SAMPLES)
    if request.opening:
        found.append(Feature.OPENING)
    if request.schema:
        found.append(Feature.SCHEMA)
    if not request.think:
        named = "reasoning_effort" in complaint or "think" in complaint or "template_kwargs" in complaint
        found.insert(0 if named else len(found), Feature.NO_THINKING)
    return found
