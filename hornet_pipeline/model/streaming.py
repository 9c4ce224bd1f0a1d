"""Reading one reply to its end, or to the point where there is no use in reading on."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from hornet_pipeline.events import Reporter, Token
from hornet_pipeline.model import reasoning
from hornet_pipeline.model.exchange import Alternative, Reply, Request
from hornet_pipeline.model.faults import Cause, Fault
from hornet_pipeline.model.json_fields import Json, count_at, parsed, rows_at
from hornet_pipeline.model.servers import Kind, Served
from hornet_pipeline.model.tokens import SMALLEST_WINDOW, at_most, estimate
from hornet_pipeline.model.tool_calls import with_calls
from hornet_pipeline.model.transcript import Transcript

# A server that honours max_tokens stays well inside both.
_PIECES_PER_TOKEN = 2
_CHARS_PER_TOKEN = 16

_USAGE_SECONDS = 2.0
"""How long to wait, after the finish signal, for the token counts."""
_SLOW_READING = 10
_SLOW_WRITING = 5
"""Tokens a second, as a large model manages on a CPU."""


@dataclass(frozen=True)
class Patience:
    """Seconds of silence that are no stall."""

    at_first: float
    later: float

    @classmethod
    def of(cls, request: Request, kind: Kind, timeout: float) -> "Patience":
        if kind is Kind.OLLAMA and request.tools:
            # It sends nothing of a tool call until the model has written all of it.
            timeout += request.max_tokens / _SLOW_WRITING
        return cls(timeout + estimate(request.prompt) / _SLOW_READING, timeout)


def read_stream(
    events: Iterable[Json],
    request: Request,
    enough: Callable[[str], bool] | None,
    model: Served,
    patience: Patience,
    report: Reporter,
) -> Reply:
    """Token counts that the server did not give are left at 0."""
    reader = _Reader(request, enough, model, report)
    started = last = time.monotonic()
    wait = patience.at_first
    malformed = ""
    try:
        for event in events:
            was_finished = reader.is_finished
            if reader.take(event):
                last, wait = time.monotonic(), patience.later
            if reader.is_finished and not was_finished:
                last, wait = time.monotonic(), _USAGE_SECONDS
            if reader.can_hang_up:
                break
            if time.monotonic() - last > wait:
                raise Fault(Cause.SILENCE, f"sent no token for {wait:.0f} seconds")
    except Fault as fault:
        if fault.cause is Cause.BAD_CALL:
            malformed = fault.said
        elif not (reader.first.finish and fault.cause in (Cause.SILENCE, Cause.TRANSIENT)):
            raise
    reply = reader.reply(time.monotonic() - started)
    if malformed:
        return replace(reply, finish="stop", tool_calls=(), more_samples=(), malformed=_whole(malformed))
    return reply


class _Reader:
    """Sorts a stream's events by sample, and notices when there is no use in reading on."""

    def __init__(
        self, request: Request, enough: Callable[[str], bool] | None, model: Served, report: Reporter
    ) -> None:
        self._request = request
        self._enough = enough if request.samples == 1 else None
        self._model = model
        self._report = report
        self._surely_fits = at_most(request.prompt) <= (model.window or SMALLEST_WINDOW)
        self._transcripts = [Transcript(opening=request.opening) for _ in range(request.samples)]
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
                self._report(Token(_whole(added)))
        if has_added:
            self.can_hang_up = self._has_enough() or self._cut_off_runaway()
        return has_added

    def reply(self, seconds: float) -> Reply:
        replies = [_reply(self.first, self._request, self._sufficient)]
        for transcript in self._transcripts[1:]:
            if transcript.content or transcript.tool_calls:
                replies.append(_reply(transcript, self._request, None))
        return replace(
            replies[0],
            model=self.first.model,
            input_tokens=max(transcript.input_tokens for transcript in self._transcripts),
            output_tokens=sum(transcript.output_tokens for transcript in self._transcripts),
            cached_tokens=max(transcript.cached_tokens for transcript in self._transcripts),
            reasoning_tokens=sum(transcript.reasoning_tokens for transcript in self._transcripts),
            seconds=seconds,
            more_samples=tuple(replies[1:]),
            alternatives=tuple(filter(self._departs_from_dictation, self.first.alternatives)),
        )

    def _departs_from_dictation(self, alternative: Alternative) -> bool:
        token, dictated = alternative.token, self._request.dictation[alternative.at :]
        is_text = token == _whole(token) and "\ufffd" not in token  # it may be half a character
        return bool(dictated) and is_text and not dictated.startswith(token)

    def _by_sample(self, event: Json) -> Iterator[tuple[Transcript, Json]]:
        """The event, once for each sample that it says something of."""
        choices = rows_at(event, "choices")
        if len(self._transcripts) == 1 or not choices:
            yield self.first, event
            return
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
        is_final = self._model.tagless or thought or self.first.reasoning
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


def _reply(transcript: Transcript, request: Request, sufficient: tuple[str, str] | None) -> Reply:
    thought, answer = reasoning.split(transcript.content)
    finish: Literal["stop", "length", "cut", "enough"] = transcript.finish or "cut"
    if (
        sufficient
        and sufficient[0] == thought
        and (finish, answer.strip()) != ("stop", sufficient[1].strip())
    ):
        answer, finish = sufficient[1], "enough"
    thought = transcript.reasoning + thought
    is_empty = finish == "stop" and not answer.strip() and not transcript.tool_calls
    if is_empty and request.schema and parsed(thought) is not None:
        thought, answer = "", thought  # LM Studio files some models' JSON under reasoning.
    reply = with_calls(Reply(_whole(answer), finish, _whole(thought), transcript.tool_calls), request)
    calls = [replace(call, arguments=_whole(call.arguments)) for call in reply.tool_calls]
    return replace(reply, tool_calls=tuple(calls))


def _whole(text: str) -> str:
    """Joins surrogate pairs that arrived in two events, and replaces halves, which no file can hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
