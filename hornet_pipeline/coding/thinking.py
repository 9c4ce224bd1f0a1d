"""Room for a reasoning model's thought, and what to change when thought uses up its replies."""

from dataclasses import dataclass

from hornet_pipeline.coding.session import Session
from hornet_pipeline.manifest.goal import Limits
from hornet_pipeline.model.exchange import Reply, Request

ROOM = {"off": 4096, "low": 4096, "medium": 8192, None: 8192, "high": 16384}
"""Tokens for thought, by `--thinking`, on top of those for the answer. Some models think even when told not to."""
_LOST_BEFORE_MORE_ROOM = 2


@dataclass(frozen=True)
class Allowance:
    max_tokens: int
    think: bool
    effort: str | None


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


def allowance(session: Session, model: str | None, limits: Limits, lost: int) -> Allowance:
    """`lost` counts the replies that were only thought. What the user has set is never overruled.

    A model is first given room. If that is not enough, it is asked not to think, and in the end given more.
    """
    chosen = session.settings.chosen.thinking
    effort = None if chosen == "off" else chosen
    if "max_tokens" in session.settings.set_limits:
        room, lost_with_room = 0, lost
    elif effort or (chosen is None and session.model.thinks(model)):
        room, lost_with_room = ROOM[chosen], lost
    elif lost:
        room, lost_with_room = ROOM[chosen], lost - 1
    else:
        room, lost_with_room = 0, 0
    if lost_with_room >= _LOST_BEFORE_MORE_ROOM:
        room *= 2
    think = bool(effort) or (chosen is None and not lost_with_room)
    return Allowance(limits.max_tokens + room, think, effort)


def lost_reply_note(request: Request, reply: Reply, window: int | None) -> str:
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
