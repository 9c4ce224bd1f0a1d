"""A request as each kind of server wants it written."""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

from hornet_pipeline.model.exchange import Request
from hornet_pipeline.model.json_fields import Json
from hornet_pipeline.model.servers import Kind, Served, Server
from hornet_pipeline.model.tokens import at_most


class Feature(Enum):
    """What a request can do without, when a server refuses it."""

    SYSTEM_ROLE = auto()
    SCHEMA = auto()
    NO_THINKING = auto()
    STREAM_USAGE = auto()
    OPENING = auto()


def continues(server: Server, model: Served, without: Collection[Feature]) -> bool:
    """Whether a reply can be started for the model. One that reasons first must be left to."""
    return server.kind is Kind.LLAMA_SERVER and model.tagless and Feature.OPENING not in without


def chat(server: Server, model: Served, request: Request, without: Collection[Feature]) -> tuple[str, Json]:
    """The URL and the body. For Ollama, the model's window is the one to ask for."""
    if Feature.SYSTEM_ROLE in without or not request.system:
        messages = [{"role": "user", "content": replace(request, opening="").prompt}]
    else:
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}]
    if request.opening:
        messages.append({"role": "assistant", "content": request.opening})
    body: Json = {"messages": messages, "stream": True}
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
    if server.kind is Kind.LLAMA_SERVER:
        body["timings_per_token"] = True  # So that the counts are exact even after hanging up early.
    if Feature.STREAM_USAGE not in without:
        body["stream_options"] = {"include_usage": True}
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    if at_once:
        body |= {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
    return f"{server.url}/chat/completions", body


def suspects(request: Request, complaint: str) -> list[Feature]:
    """What may have made a server call this request invalid, the likeliest first."""
    found = [Feature.STREAM_USAGE] if "stream_options" in complaint else []
    if request.opening:
        found.append(Feature.OPENING)
    if request.schema:
        found.append(Feature.SCHEMA)
    if not request.think:
        named = "reasoning_effort" in complaint or "think" in complaint or "template_kwargs" in complaint
        found.insert(0 if named else len(found), Feature.NO_THINKING)
    return found
