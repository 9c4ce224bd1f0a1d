"""Reading one reply to its end, or to the point where there is no use in reading on."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from hornet_pipeline.events import Reporter, Token
from hornet_pipeline.model.dictation import Choice, alternatives, choice_in
from hornet_pipeline.model.exchange import Reply, Request, ToolCall
from hornet_pipeline.model.faults import Cause, Fault
from hornet_pipeline.model.json_fields import Json, at, count_at, parsed, rows_at, text_at
from hornet_pipeline.model.markup import reasoning
from hornet_pipeline.model.servers import Kind, Served
from hornet_pipeline.model.tokens import SMALLEST_WINDOW, at_most, estimate
from hornet_pipeline.model.tool_calls import with_calls

# A server that honours max_tokens stays well inside both.
_PIECES_PER_TOKEN = 2
_CHARS_PER_TOKEN = 16

_USAGE_SECONDS = 2.0
"""How long to wait, after the finish signal, for the token counts."""
_SLOW_READING = 10
_SLOW_WRITING = 5
"""Tokens a second, as a large model manages on a CPU."""
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_BROKEN_OFF = ("abort", "error", "content_filter", "unload")


def patience(request: Request, kind: Kind, timeout: float) -> tuple[float, float]:
    """Seconds of silence that are no stall: before the first token, and after it."""
    if kind is Kind.OLLAMA and request.tools:
        # It sends nothing of a tool call until the model has written all of it.
        timeout += request.max_tokens / _SLOW_WRITING
    return timeout + estimate(request.prompt) / _SLOW_READING, timeout


def read_stream(events: Iterable[Json], reader: "Reader", at_first: float, later: float) -> Reply:
    """Token counts that the server did not give are left at 0."""
    last, wait = time.monotonic(), at_first
    try:
        for event in events:
            was_finished = reader.is_finished
            if reader.take(event):
                last, wait = time.monotonic(), later
            if reader.is_finished and not was_finished:
                last, wait = time.monotonic(), _USAGE_SECONDS
            if reader.can_hang_up:
                break
            if time.monotonic() - last > wait:
                raise Fault(Cause.SILENCE, f"sent no token for {wait:.0f} seconds")
    except Fault as fault:
        if fault.cause is Cause.BAD_CALL:
            said = _valid_unicode(fault.said)
            return replace(reader.reply(), finish="stop", tool_calls=(), more_samples=(), malformed=said)
        if not (reader.first.finish and fault.cause in (Cause.SILENCE, Cause.TRANSIENT)):
            raise
    return reader.reply()


@dataclass
class _Call:
    index: object
    id: str
    name: str = ""
    arguments: str = ""


@dataclass
class _Transcript:
    """One sample as it arrives, from events in OpenAI's shape, Ollama's or llama.cpp's."""

    written: str = ""
    reasoning: str = ""
    finish: Literal["stop", "length", "cut"] | None = None
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    opening: str = ""
    choices: list[Choice] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)

    @property
    def content(self) -> str:
        """With the opening, which some servers send back and others do not."""
        first_line = self.opening.partition("\n")[0] + "\n"
        if not self.written or self.written.startswith(first_line):
            return self.written
        return self.opening + self.written

    def take(self, event: Json) -> str:
        """Returns what the event added, which is nothing for a ping."""
        choice = next(iter(rows_at(event, "choices")), {})
        delta = choice.get("delta") or choice.get("message") or event.get("message")
        thought = next(filter(None, (text_at(delta, name) for name in _REASONING_FIELDS)), "")
        said = text_at(delta, "content") or "".join(text_at(p, "text") for p in rows_at(delta, "content"))
        said = said or text_at(event, "response") or text_at(event, "content")  # with no chat
        self.reasoning += thought
        self.choices += map(choice_in, rows_at(choice, "logprobs", "content") or rows_at(event, "logprobs"))
        self.written += said
        called = "".join(map(self._take_call, rows_at(delta, "tool_calls")))
        self.model = text_at(event, "model") or self.model
        self._take_counts(event)
        reason = text_at(choice, "finish_reason") or text_at(event, "done_reason")
        if event.get("stop") is True:
            reason = "length" if event.get("stop_type") == "limit" else "stop"
        if reason == "length":
            self.finish = "length"
        elif reason:
            self.finish = "cut" if reason in _BROKEN_OFF else "stop"
        elif event.get("done") is True or ("message" in choice and "delta" not in choice):
            self.finish = self.finish or "stop"
        return thought + said + called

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
        arguments = at(part, "function", "arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        call = next((call for call in reversed(self.calls) if index in (None, call.index)), None)
        if call is None or (name and call.name and _is_another(call, name, given_id, arguments)):
            call = _Call(index, given_id)
            self.calls.append(call)
        added = arguments if call.name else name + arguments
        call.name = call.name or name
        call.arguments += arguments
        return added


def _is_another(call: _Call, name: str, given_id: str, arguments: str) -> bool:
    if name != call.name or given_id not in ("", call.id):
        return True
    return bool(arguments.strip()) and parsed(call.arguments) is not None


class Reader:
    """Sorts a stream's events by sample, and notices when there is no use in reading on."""

    def __init__(
        self, request: Request, enough: Callable[[str], bool] | None, model: Served, report: Reporter
    ) -> None:
        self._request = request
        self._enough = enough if request.samples == 1 else None
        self._model = model
        self._report = report
        self._surely_fits = at_most(request.prompt) <= (model.window or SMALLEST_WINDOW)
        self._transcripts = [_Transcript(opening=request.opening) for _ in range(request.samples)]
        self._started = time.monotonic()
        self._pieces = 0
        self._chars = -len(request.opening) * request.samples
        self._sufficient: tuple[str, str] | None = None
        """The reasoning and the answer, as they stood when `enough` was first satisfied."""
        self.first = self._transcripts[0]
        self.can_hang_up = False

    @property
    def is_finished(self) -> bool:
        return all(transcript.finish for transcript in self._transcripts)

    def take(self, event: Json) -> bool:
        """Whether the event added anything."""
        has_added = False
        for transcript, part in self._by_sample(event):
            added = transcript.take(part)
            if not added:
                continue
            has_added = True
            self._pieces += 1
            self._chars += len(added)
            if transcript is self.first:
                self._report(Token(_valid_unicode(added)))
        if has_added:
            self.can_hang_up = self._has_enough() or self._cut_off_runaway()
        return has_added

    def reply(self) -> Reply:
        replies = [_reply(self.first, self._request, self._sufficient)]
        for transcript in self._transcripts[1:]:
            if transcript.content or transcript.calls:
                replies.append(_reply(transcript, self._request, None))
        return replace(
            replies[0],
            model=self.first.model,
            input_tokens=max(transcript.input_tokens for transcript in self._transcripts),
            output_tokens=sum(transcript.output_tokens for transcript in self._transcripts),
            cached_tokens=max(transcript.cached_tokens for transcript in self._transcripts),
            reasoning_tokens=sum(transcript.reasoning_tokens for transcript in self._transcripts),
            seconds=time.monotonic() - self._started,
            more_samples=tuple(replies[1:]),
            alternatives=alternatives(self._request.dictation, self.first.choices),
        )

    def _by_sample(self, event: Json) -> Iterator[tuple[_Transcript, Json]]:
        """The event, once for each sample that it says something of."""
        choices = rows_at(event, "choices")
        if len(self._transcripts) == 1:
            yield self.first, event
            return
        if not choices:
            yield self._transcripts[count_at(event, "index") % len(self._transcripts)], event
        for choice in choices:
            index = count_at(choice, "index")
            if index < len(self._transcripts):
                yield self._transcripts[index], event | {"choices": [choice]}

    def _has_enough(self) -> bool:
        """Text that satisfies `enough` may yet prove a draft, when a lone closing think tag follows, and
        the last event may yet show that the prompt was cut. While either is possible, reading goes on.
        """
        if self._enough is None or self.first.finish:
            return False
        thought, answer = reasoning.split(self.first.content)
        if self._sufficient is None or self._sufficient[0] != thought:
            self._sufficient = (thought, answer) if answer and self._enough(answer) else None
        can = self._model.can
        is_final = (
            (can.is_tried and not can.thinks) or self._request.opening or thought or self.first.reasoning
        )
        prompt_was_whole = self._surely_fits or self.first.input_tokens
        return bool(self._sufficient and is_final and prompt_was_whole)

    def _cut_off_runaway(self) -> bool:
        """For a server that ignores max_tokens."""
        tokens = self._request.max_tokens * self._request.samples
        if self._pieces <= tokens * _PIECES_PER_TOKEN and self._chars <= tokens * _CHARS_PER_TOKEN:
            return False
        for transcript in self._transcripts:
            transcript.finish = transcript.finish or "length"
        return True


def _reply(transcript: _Transcript, request: Request, sufficient: tuple[str, str] | None) -> Reply:
    thought, answer = reasoning.split(transcript.content)
    finish: Literal["stop", "length", "cut", "enough"] = transcript.finish or "cut"
    if sufficient and sufficient[0] == thought:
        ended_there = finish == "stop" and answer.strip() == sufficient[1].strip()
        if not ended_there:
            answer, finish = sufficient[1], "enough"
    thought = transcript.reasoning + thought
    is_empty = finish == "stop" and not answer.strip() and not transcript.calls
    if is_empty and request.schema and parsed(thought) is not None:
        thought, answer = "", thought  # LM Studio files some models' JSON under reasoning.
    calls = tuple(ToolCall(call.name, call.arguments or "{}", call.id) for call in transcript.calls)
    reply = with_calls(Reply(_valid_unicode(answer), finish, _valid_unicode(thought), calls), request)
    calls = tuple(replace(call, arguments=_valid_unicode(call.arguments)) for call in reply.tool_calls)
    return replace(reply, tool_calls=calls)


def _valid_unicode(text: str) -> str:
    """Joins surrogate pairs that arrived in two events, and replaces halves, which no file can hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
