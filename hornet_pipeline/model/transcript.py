"""A reply as it arrives, from events in OpenAI's shape or Ollama's."""

import json
import math
from dataclasses import dataclass, field
from typing import Literal

from hornet_pipeline.model.event_stream import DONE
from hornet_pipeline.model.exchange import Alternative, ToolCall
from hornet_pipeline.model.json_fields import Json, at, count_at, parsed, rows_at, text_at

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_BROKEN_OFF = ("abort", "error", "content_filter", "unload")
_LEAST_PROBABILITY = 0.02


@dataclass
class _Call:
    index: object
    id: str
    name: str = ""
    arguments: str = ""


@dataclass
class Transcript:
    content: str = ""
    reasoning: str = ""
    finish: Literal["stop", "length", "cut"] | None = None
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    opening: str = ""
    """What the server was asked to go on from. One that repeats or ignores it starts with no space."""
    alternatives: list[Alternative] = field(default_factory=list)
    """Each is placed by its distance from the start of what the model wrote."""
    _written: int = 0
    _calls: list[_Call] = field(default_factory=list)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple(ToolCall(call.name, call.arguments or "{}", call.id) for call in self._calls)

    def take(self, event: Json) -> str:
        """Returns what the event added, which is nothing for a ping."""
        choice = next(iter(rows_at(event, "choices")), {})
        delta = choice.get("delta") or choice.get("message") or event.get("message")
        thought = next(filter(None, (text_at(delta, name) for name in _REASONING_FIELDS)), "")
        said = text_at(delta, "content") or "".join(text_at(p, "text") for p in rows_at(delta, "content"))
        self.reasoning += thought
        self._take_alternatives(choice)
        if not self.content and said[:1].isspace():
            said = self.opening + said
        self.content += said
        called = "".join(map(self._take_call, rows_at(delta, "tool_calls")))
        self.model = text_at(event, "model") or self.model
        self._take_counts(event)
        reason = text_at(choice, "finish_reason") or text_at(event, "done_reason")
        if reason:
            self.finish = "length" if reason == "length" else "cut" if reason in _BROKEN_OFF else "stop"
        elif event is DONE or event.get("done") is True or ("message" in choice and "delta" not in choice):
            self.finish = self.finish or "stop"
        return thought + said + called

    def _take_alternatives(self, choice: Json) -> None:
        for token in rows_at(choice, "logprobs", "content"):
            for other in rows_at(token, "top_logprobs"):
                probability = _probability(other)
                if probability >= _LEAST_PROBABILITY:
                    is_preferred = probability > _probability(token)
                    found = Alternative(self._written, text_at(other, "token"), probability, is_preferred)
                    self.alternatives.append(found)
            self._written += len(text_at(token, "token"))

    def _take_counts(self, event: Json) -> None:
        self.input_tokens = (
            count_at(event, "usage", "prompt_tokens")
            or count_at(event, "prompt_eval_count")
            or count_at(event, "timings", "prompt_n") + count_at(event, "timings", "cache_n")
            or self.input_tokens
        )
        self.output_tokens = (
            count_at(event, "usage", "completion_tokens")
            or count_at(event, "eval_count")
            or count_at(event, "timings", "predicted_n")
            or self.output_tokens
        )
        self.cached_tokens = (
            count_at(event, "usage", "prompt_tokens_details", "cached_tokens")
            or count_at(event, "timings", "cache_n")
            or self.cached_tokens
        )
        self.reasoning_tokens = (
            count_at(event, "usage", "completion_tokens_details", "reasoning_tokens") or self.reasoning_tokens
        )

    def _take_call(self, part: Json) -> str:
        """Ids and indexes may be missing or all alike, so a name after finished arguments is a new call."""
        index, given_id, name = part.get("index"), text_at(part, "id"), text_at(part, "function", "name")
        value = at(part, "function", "arguments")
        arguments = value if isinstance(value, str) else "" if value is None else json.dumps(value)
        call = next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        if call is None or (name and call.name and _is_another(call, name, given_id, arguments)):
            call = _Call(index, given_id)
            self._calls.append(call)
        added = arguments if call.name else name + arguments
        call.name = call.name or name
        call.arguments += arguments
        return added


def _probability(token: Json) -> float:
    logprob = token.get("logprob")
    return round(math.exp(logprob), 3) if isinstance(logprob, int | float) and -20 < logprob <= 0 else 0


def _is_another(call: _Call, name: str, given_id: str, arguments: str) -> bool:
    if name != call.name or given_id not in ("", call.id):
        return True
    return bool(arguments.strip()) and parsed(call.arguments) is not None
