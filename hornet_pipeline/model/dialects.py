"""A request as each kind of server wants it written."""

import json
import re
from collections.abc import Collection

from hornet_pipeline.model import messages
from hornet_pipeline.model.exchange import Request
from hornet_pipeline.model.features import Feature
from hornet_pipeline.model.json_fields import Json
from hornet_pipeline.model.servers import Kind, Served, Server
from hornet_pipeline.model.tokens import at_most

_NO_EFFORT = "none"
_ALTERNATIVES = 5


def continues(server: Server, model: Served, without: Collection[Feature], think: bool) -> bool:
    """Whether a reply can be started for the model. One that reasons first must be left to."""
    if server.kind is not Kind.LLAMA_SERVER or Feature.OPENING in without:
        return False
    return model.tagless or (
        model.has_thinking_switch and not think and Feature.TEMPLATE_SWITCH not in without
    )


def chat(server: Server, model: Served, request: Request, without: Collection[Feature]) -> tuple[str, Json]:
    """The URL and the body. For Ollama, the model's window is the one to ask for."""
    body: Json = {"messages": messages.written(server.kind, model, request, without), "stream": True}
    if model.name:
        body["model"] = model.name
    if request.tools:
        body["tools"] = list(request.tools)
    body |= _thinking(server.kind, model, request, without)
    sampling: Json = {}
    if Feature.SEED not in without:
        sampling["seed"] = request.seed
    if Feature.TEMPERATURE not in without:
        sampling["temperature"] = request.temperature
    schema = None if Feature.SCHEMA in without else request.schema

    if server.kind is Kind.OLLAMA:
        # Only the native API takes a window, and can be told not to cut the prompt.
        options = sampling | {"num_predict": request.max_tokens, "num_ctx": model.window}
        body |= {"options": options, "truncate": False, "shift": False}
        if schema:
            body["format"] = schema
        return f"{server.root}/api/chat", body

    body |= sampling | _token_limit(server.kind, model, request, without)
    if request.samples > 1 and Feature.SAMPLES not in without:
        body["n"] = request.samples
    if request.stop:
        body["stop"] = list(request.stop)
    if request.dictation and Feature.DICTATION not in without:
        body |= {"grammar": _grammar_of(request.dictation), "logprobs": True, "top_logprobs": _ALTERNATIVES}
    if server.kind is Kind.LLAMA_SERVER:
        body["timings_per_token"] = True  # So that the counts are exact even after hanging up early.
    if Feature.STREAM_USAGE not in without:
        body["stream_options"] = {"include_usage": True}
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    return f"{server.url}/chat/completions", body


def _grammar_of(text: str) -> str:
    """In llama.cpp's GBNF, where it allows this text and no other."""
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'root ::= "{escaped}"'


def _token_limit(kind: Kind, model: Served, request: Request, without: Collection[Feature]) -> Json:
    if Feature.TOKEN_LIMIT in without:
        return {}
    if kind is Kind.VLLM and model.window:
        prompt_tokens = at_most(request.prompt + json.dumps(request.tools))
        if prompt_tokens + request.max_tokens > model.window:
            return {}  # vLLM refuses a sum over its window; unasked, it gives all that is left.
    if Feature.MAX_TOKENS in without:
        return {"max_completion_tokens": request.max_tokens}
    return {"max_tokens": request.max_tokens}


def _thinking(kind: Kind, model: Served, request: Request, without: Collection[Feature]) -> Json:
    if request.think:
        effort = request.effort
    elif model.always_thinks or Feature.NO_THINKING in without:
        effort = "low"
    else:
        effort = _NO_EFFORT
    if effort is None:
        return {}

    fields: Json = {}
    if kind not in (Kind.OLLAMA, Kind.OPENROUTER) and Feature.TEMPLATE_SWITCH not in without:
        switches: Json = {"enable_thinking": request.think}
        if kind is Kind.LLAMA_SERVER and effort != _NO_EFFORT:
            switches["reasoning_effort"] = effort  # Older builds hand a level to the template only so.
        fields["chat_template_kwargs"] = switches
    if Feature.EFFORT in without:
        return fields
    if kind is Kind.OLLAMA:
        return {"think": False if effort == _NO_EFFORT else effort}
    if kind is Kind.OPENROUTER:
        return {"reasoning": {"effort": effort}}
    return fields | {"reasoning_effort": effort}
