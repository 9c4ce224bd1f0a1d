"""Sending one request that fits, and saving its reply before anything acts on it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from hornet_pipeline.coding.attempts import Exchange, PromptContext
from hornet_pipeline.coding.budget import roles_lack_turn
from hornet_pipeline.coding.session import Session, take_hints
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Answered, Asking
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Limits
from hornet_pipeline.model.exchange import Gap, Message, Profile, PromptTooLong, Reply, Request
from hornet_pipeline.model.tokens import TEMPLATE_TOKENS, window_for

CHARS_A_TOKEN = 3
"""On the low side for code, so that a prompt sized by it fits."""
ROOM = {"off": 4096, "low": 4096, "medium": 8192, None: 8192, "high": 16384}
"""Tokens for thought, by `--thinking`, on top of those for the answer. Some models think even when told not to."""
_LOST_BEFORE_MORE_ROOM = 2


@dataclass(frozen=True)
class Prompt:
    """The parts of a `Request` that depend on what is asked."""

    messages: tuple[Message, ...]
    schema: dict[str, Any] | None = None
    tools: tuple[dict[str, Any], ...] = ()
    context: PromptContext | None = None
    opening: str = ""
    brief: tuple[Message, ...] = ()
    stop: tuple[str, ...] = ()
    most_tokens: int | None = None
    dictation: str = ""
    gap: Gap | None = None
    is_greedy: bool = False
    """Only the likeliest reply is wanted, whatever the turn's temperature and samples."""
    is_draw: bool = False
    """It is one of many, and not worth thinking about unless the user says so."""
    enough: Callable[[str], bool] | None = None
    """Says of a reply so far that the rest is not needed."""

    @property
    def size(self) -> int:
        """Tools become part of the prompt on the server; a schema does not."""
        size = sum(len(message.text) for message in self.messages) + len(self.opening) + len(self.dictation)
        if self.tools:
            size += len(json.dumps(self.tools))
        return size


@dataclass(frozen=True)
class Turn:
    role: str
    number: int
    purpose: str
    model: str | None
    temperature: float = 0.2
    overthought: int = 0
    """Replies so far that spent all their tokens on reasoning."""
    enough: Callable[[str], bool] | None = field(default=None, compare=False)
    samples: int = 1
    limits: Limits | None = None
    """In place of those of the role."""


def ask(session: Session, name: str, turn: Turn, compose: Callable[[int], Prompt]) -> Exchange:
    """The reply saved as `name`, requested only if there is none. `compose` is given a size to keep within."""
    if saved := session.records.find(name, Exchange):
        return saved
    limits = turn.limits or session.limits_for_role(turn.role)
    if shortage := roles_lack_turn(session, limits):
        raise shortage.error(f"No turn is left for the {turn.role}. To go on: hornet resume {shortage.flags}")
    take_hints(session)
    prompt = _fitting(
        compose, limits.context_chars, f"context_chars is {limits.context_chars}", "--context-chars"
    )
    profile = session.model.profile(turn.model)
    max_tokens, think, effort = _room_to_think(session, profile, limits, turn.overthought)
    session.model.ask_for_window(window_for(limits.context_chars, max_tokens))
    window = session.model.window(turn.model)
    room = limits.context_chars
    # A conversation is planned for the room that there is, and not merely kept within it.
    is_conversation = bool(prompt.context and prompt.context.conversation)
    for _ in range(4):
        # Thought gets what the prompt leaves. Only once that was too little does the prompt give way.
        tokens = max_tokens if turn.overthought else limits.max_tokens
        if window:
            tokens = min(tokens, window // 2)
            room = min(room, (window - tokens) * CHARS_A_TOKEN)
        if prompt.size > room or (is_conversation and room < limits.context_chars):
            cause = f"the model's window holds about {room}"
            prompt = _fitting(compose, room, cause, profile.window_setting)
        left = window - prompt.size // CHARS_A_TOKEN - TEMPLATE_TOKENS if window else max_tokens
        tokens = max(tokens, min(max_tokens, left))
        seed = int(fingerprint(session.settings.chosen.seed or 0, name)[:7], 16)
        request = Request(
            prompt.messages,
            turn.model,
            tokens,
            seed,
            0 if prompt.is_greedy else turn.temperature,
            schema=prompt.schema,
            tools=prompt.tools,
            think=bool(effort) or (think and not prompt.is_draw),
            effort=effort,
            opening=prompt.opening,
            brief=prompt.brief,
            samples=1 if prompt.is_greedy else turn.samples,
            dictation=prompt.dictation,
            gap=prompt.gap,
            stop=prompt.stop,
            most_tokens=prompt.most_tokens,
        )
        session.report(Asking(turn.role, turn.number, turn.purpose))
        try:
            reply = session.model.complete(request, prompt.enough or turn.enough)
        except PromptTooLong as error:
            if error.window and error.window != window:
                window = error.window
            else:
                room = prompt.size * 2 // 3
            session.note("The prompt does not fit the model's window. Trying a shorter one.")
            continue
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        exchange = Exchange(turn.role, turn.purpose, now, request, reply, prompt.context)
        session.records.add(name, exchange)
        session.report(Answered(reply.input_tokens, reply.output_tokens, reply.seconds, reply.cached_tokens))
        if only_thought(reply):
            session.note(_lost_reply_note(request, reply, window))
        return exchange
    raise Failed(
        f"The model's window is too small for this goal. Raise {profile.window_setting}, then: hornet resume"
    )


def _fitting(compose: Callable[[int], Prompt], room: int, cause: str, remedy: str) -> Prompt:
    prompt = compose(room)
    if prompt.size > room:
        raise Failed(
            f"This goal needs a request of {prompt.size} characters or more, and {cause}. "
            f"Raise {remedy}, or shorten the goal."
        )
    return prompt


def only_thought(reply: Reply) -> bool:
    """Whether the reply went on reasoning, which a server may hide."""
    if reply.tool_calls or reply.malformed:
        return False
    if not reply.text.strip():
        return bool(reply.reasoning or reply.reasoning_tokens) or reply.finish == "length"
    mostly_thought = (
        len(reply.reasoning) > len(reply.text) or 2 * reply.reasoning_tokens > reply.output_tokens
    )
    return reply.finish == "length" and mostly_thought


def _room_to_think(
    session: Session, profile: Profile, limits: Limits, lost: int
) -> tuple[int, bool, str | None]:
    """A reply's tokens, whether it is to think, and how hard. What the user has set is never overruled.

    `lost` counts the replies that were only thought.
    A model is first given room. If that is not enough, it is asked not to think, and in the end given more.
    """
    chosen, can = session.settings.chosen.thinking, profile.can
    if chosen is None and profile.is_small and can.thinks and not can.always_thinks:
        chosen = "off"  # In the time that it would think, it can make dozens of tries.
    effort = None if chosen == "off" else chosen
    if "max_tokens" in session.settings.set_limits:
        room, lost_with_room = 0, lost
    elif effort or (chosen is None and can.thinks):
        room, lost_with_room = ROOM[chosen], lost
    elif lost:
        room, lost_with_room = ROOM[chosen], lost - 1
    else:
        room, lost_with_room = 0, 0
    if lost_with_room >= _LOST_BEFORE_MORE_ROOM:
        room *= 2
    return limits.max_tokens + room, chosen is None and not lost_with_room, effort


def _lost_reply_note(request: Request, reply: Reply, window: int | None) -> str:
    if reply.finish != "length":
        return "The model only thought, and gave no answer. --thinking sets how much it thinks."
    return f"Thinking used up the reply's {request.max_tokens} tokens. {_remedy(window)}"


def lost_replies_reason(lost: int, replies: int) -> str:
    """For the end of a run. It ends with a space, or is empty."""
    if not lost:
        return ""
    return f"Thinking used up {lost} of {replies} replies. {_remedy(None)} "


def _remedy(window: int | None) -> str:
    size = f" of {window} tokens" if window else ""
    return f"Lower --thinking, or raise --max-tokens; the model's window{size} must hold the prompt and the reply."
