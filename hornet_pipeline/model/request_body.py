"""A request as each kind of server wants it written, less the features that it has refused."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

from hornet_pipeline.model.exchange import Message, Request
from hornet_pipeline.model.json_fields import Json
from hornet_pipeline.model.servers import Kind, Served, Server
from hornet_pipeline.model.tokens import at_most
from hornet_pipeline.model.tool_calls import arguments_of, short_id

_NO_EFFORT = "none"
_ALTERNATIVES = 5
_REASONING_FIELDS = {
    Kind.OLLAMA: ("thinking",),
    Kind.OPENROUTER: ("reasoning",),
    Kind.VLLM: ("reasoning", "reasoning_content"),  # Renamed; each version ignores the other name.
}


class Feature(Enum):
    """What a request can do without, if a server refuses it."""

    SYSTEM_ROLE = auto()
    USER_AFTER_TOOL = auto()
    """Without it, what the user says after a tool's result joins that result."""
    SCHEMA = auto()
    STREAM_USAGE = auto()
    OPENING = auto()
    GAP = auto()
    DICTATION = auto()
    SAMPLES = auto()
    TEMPERATURE = auto()
    SEED = auto()
    MAX_TOKENS = auto()
    """Without it, the limit is sent as `max_completion_tokens`."""
    TOKEN_LIMIT = auto()
    """The limit under either name."""
    OWN_IDS = auto()
    """Without it, every tool call's id is sent as nine letters and digits."""
    PAST_REASONING = auto()
    TEMPLATE_SWITCH = auto()
    """`chat_template_kwargs`."""
    NO_THINKING = auto()
    """Without it, a request for no thinking asks for little."""
    EFFORT = auto()


# Where a complaint fits several, the first is the likeliest.
_NAMED_BY = {
    Feature.STREAM_USAGE: r"stream_options",
    Feature.MAX_TOKENS: r"max_(completion_)?tokens",
    Feature.TOKEN_LIMIT: r"max_(completion_)?tokens",
    Feature.TEMPERATURE: r"temperature",
    Feature.SEED: r"\bseed\b",
    Feature.OWN_IDS: r"tool.?call.?ids?\b",
    Feature.PAST_REASONING: r"reasoning_content|messages\W.{0,80}\b(reasoning|thinking)\b",
    Feature.TEMPLATE_SWITCH: r"template_kwargs|enable_thinking",
    Feature.NO_THINKING: r"reasoning|think",
    Feature.EFFORT: r"reasoning|think",
}
_UNUSUAL = (
    Feature.SAMPLES,
    Feature.GAP,
    Feature.DICTATION,
    Feature.OPENING,
    Feature.SCHEMA,
    Feature.PAST_REASONING,
    Feature.TEMPLATE_SWITCH,
    Feature.NO_THINKING,
    Feature.EFFORT,
)
"""These are suspected even when the complaint names nothing."""


def suspects(complaint: str) -> list[Feature]:
    """What may have made a server call a request invalid, the likeliest first."""
    named = [feature for feature, words in _NAMED_BY.items() if re.search(words, complaint, re.I)]
    return [*named, *_UNUSUAL]


def as_sent(request: Request, model: Served, without: Collection[Feature]) -> Request:
    """Less what this model cannot do. One that is to reason first must be left to start its own reply."""
    can = model.can
    if not can.fills_gaps or Feature.GAP in without:
        request = replace(request, gap=None)
    continues = can.continues and Feature.OPENING not in without and not (can.thinks and request.think)
    if request.opening and not (continues or request.gap):
        return replace(request, opening="", stop=(), dictation="")
    most = min(request.most_tokens or request.max_tokens, request.max_tokens)
    return replace(request, messages=request.brief or request.messages, max_tokens=most)


def url_and_body(
    server: Server, model: Served, request: Request, without: Collection[Feature]
) -> tuple[str, Json]:
    """For Ollama, a started reply still has to go through `as_raw_prompt`."""
    url, body = _chat(server, model, request, without)
    if not request.gap:
        return url, body
    del body["messages"]
    if server.kind is Kind.OLLAMA:
        return f"{server.root}/api/generate", body | {
            "prompt": request.gap.before,
            "suffix": request.gap.after,
        }
    return f"{server.root}/infill", body | {
        "input_prefix": request.gap.before,
        "input_suffix": request.gap.after,
    }


def for_rendering(body: Json) -> Json:
    """Asks Ollama for the prompt that it would give the model. A version that cannot say writes one token."""
    options = body["options"] | {"num_predict": 1}
    messages = body["messages"][:-1]
    return body | {"messages": messages, "options": options, "stream": False, "_debug_render_only": True}


def as_raw_prompt(body: Json, rendered: str) -> Json:
    """Ollama's chat ends a started reply, or not, as its template happens to. A raw prompt is left as it is."""
    kept = {name: value for name, value in body.items() if name not in ("messages", "think")}
    return kept | {"prompt": rendered + body["messages"][-1]["content"], "raw": True}


def _chat(server: Server, model: Served, request: Request, without: Collection[Feature]) -> tuple[str, Json]:
    body: Json = {"messages": _messages(server.kind, model, request, without), "stream": True}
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
    if request.stop:
        sampling["stop"] = list(request.stop)
    if request.dictation and Feature.DICTATION not in without:
        body |= {"logprobs": True, "top_logprobs": _ALTERNATIVES}
        if model.can.obeys_grammar:
            body["grammar"] = _grammar_of(request.dictation)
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
    if request.opening and server.kind is Kind.VLLM:
        body |= {"continue_final_message": True, "add_generation_prompt": False}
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
    elif model.can.always_thinks or Feature.NO_THINKING in without:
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


def _messages(kind: Kind, model: Served, request: Request, without: Collection[Feature]) -> list[Json]:
    """The conversation as the server, and its chat template, want it."""
    messages = list(request.messages)
    if Feature.SYSTEM_ROLE in without and messages[0].role == "system":
        system, first = messages[:2]
        messages[:2] = [replace(first, content=f"{system.content}\n\n{first.content}")]
    if Feature.PAST_REASONING in without:
        messages = [replace(message, reasoning="") for message in messages]
    if Feature.USER_AFTER_TOOL in without:
        messages = _joined_to_results(messages)
    if model.drops_calls:
        messages = _as_plain_text(messages, with_reasoning=request.think)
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
        function = {"name": call.name or "unknown", "arguments": arguments}
        fields.setdefault("tool_calls", []).append(
            {"id": sent_id(call.id), "type": "function", "function": function}
        )
    if message.tool_call_id:
        fields["tool_call_id"] = sent_id(message.tool_call_id)
    if message.reasoning:
        for name in _REASONING_FIELDS.get(kind, ("reasoning_content",)):
            fields[name] = message.reasoning
    return fields


def _joined_to_results(messages: list[Message]) -> list[Message]:
    joined: list[Message] = []
    for message in messages:
        if joined and (joined[-1].role, message.role) == ("tool", "user"):
            joined[-1] = replace(joined[-1], content=f"{joined[-1].content}\n\n{message.content}")
        else:
            joined.append(message)
    return joined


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
