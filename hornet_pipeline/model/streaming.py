"""Reading one reply to its end, or to the point where there is no use in reading on."""

import time
from collections.abc import Callable, Iterable
from typing import Literal

from hornet_pipeline.events import Reporter, Token
from hornet_pipeline.model import reasoning
from hornet_pipeline.model.exchange import Reply, Request
from hornet_pipeline.model.faults import Cause, Fault
from hornet_pipeline.model.json_fields import Json, parsed
from hornet_pipeline.model.servers import Served
from hornet_pipeline.model.tokens import SMALLEST_WINDOW, at_most, estimate
from hornet_pipeline.model.transcript import Transcript

# A server that honours max_tokens stays well inside both.
_PIECES_PER_TOKEN = 2
_CHARS_PER_TOKEN = 16

_USAGE_SECONDS = 2.0
"""How long to wait, after the finish signal, for the token counts."""


def first_wait(timeout: float, request: Request) -> float:
    return timeout + estimate(request.prompt) / 10


def read_stream(
    events: Iterable[Json],
    request: Request,
    enough: Callable[[str], bool] | None,
    model: Served,
    timeout: float,
    report: Reporter,
) -> Reply:
    """Token counts that the server did not give are left at 0.

    Text that satisfies `enough` may yet prove a draft, when a lone closing think tag follows, and the
    last event may yet show that the prompt was cut. While either is possible, this reads on.
    """
    fits = at_most(request.prompt) <= (model.window or SMALLEST_WINDOW)
    transcript = Transcript(opening=request.opening)
    pieces, size = 0, -len(request.opening)
    sufficient: tuple[str, str] | None = None
    started = last = time.monotonic()
    wait = first_wait(timeout, request)
    try:
        for event in events:
            finished = transcript.finish
            if added := transcript.take(event):
                report(Token(_whole(added)))
                pieces, size = pieces + 1, size + len(added)
                last, wait = time.monotonic(), timeout
            if transcript.finish and not finished:
                last, wait = time.monotonic(), _USAGE_SECONDS
            if added and enough and not transcript.finish:
                thought, answer = reasoning.split(transcript.content)
                if sufficient is None or sufficient[0] != thought:
                    sufficient = (thought, answer) if answer and enough(answer) else None
                final = model.tagless or thought or transcript.reasoning
                if sufficient and final and (fits or transcript.input_tokens):
                    break
            if (
                pieces > request.max_tokens * _PIECES_PER_TOKEN
                or size > request.max_tokens * _CHARS_PER_TOKEN
            ):
                transcript.finish = transcript.finish or "length"
                break
            if time.monotonic() - last > wait:
                raise Fault(Cause.SILENCE, f"sent no token for {wait:.0f} seconds")
    except Fault as fault:
        if not (transcript.finish and fault.cause in (Cause.SILENCE, Cause.TRANSIENT)):
            raise
    return _reply(transcript, request, sufficient, time.monotonic() - started)


def _reply(
    transcript: Transcript, request: Request, sufficient: tuple[str, str] | None, seconds: float
) -> Reply:
    thought, answer = reasoning.split(transcript.content)
    finish: Literal["stop", "length", "cut", "enough"] = transcript.finish or "cut"
    if (
        sufficient
        and sufficient[0] == thought
        and (finish, answer.strip()) != ("stop", sufficient[1].strip())
    ):
        answer, finish = sufficient[1], "enough"
    thought = transcript.reasoning + thought
    if finish == "stop" and not answer.strip() and not transcript.tool_calls:
        thought, answer = _misfiled(thought, request) or (thought, answer)
    return Reply(
        _whole(answer),
        finish,
        _whole(thought),
        transcript.tool_calls,
        transcript.model,
        transcript.input_tokens,
        transcript.output_tokens,
        seconds,
    )


def _misfiled(thought: str, request: Request) -> tuple[str, str] | None:
    """LM Studio files some models' JSON and tool calls under reasoning."""
    if request.schema and parsed(thought) is not None:
        return "", thought
    before, tag, after = thought.partition("<tool_call>")
    return (before, tag + after) if request.tools and tag else None


def _whole(text: str) -> str:
    """Joins surrogate pairs that arrived in two events, and replaces halves, which no file can hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
