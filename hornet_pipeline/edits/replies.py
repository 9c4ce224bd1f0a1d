"""From a model's reply to the actions that it means."""

from hornet_pipeline.edits.actions import Action, EditContext
from hornet_pipeline.edits.protocols import structured_protocol, text_protocol
from hornet_pipeline.edits.sequence import actions_of
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import with_lf

MAX_REPLY_CHARS = 2_000_000


def read_reply(reply: Reply, protocol: str, context: EditContext) -> tuple[Action, ...] | Refusal:
    if reply.malformed:
        return Refusal("malformed_call", {"complaint": reply.malformed})
    if reply.finish in ("length", "cut"):
        return Refusal("cut_off")
    if len(reply.text) + sum(len(call.arguments) for call in reply.tool_calls) > MAX_REPLY_CHARS:
        return Refusal("too_big")
    text = with_lf(reply.text).removeprefix("\ufeff")
    try:
        steps = structured_protocol.read_calls(reply.tool_calls, context)
        if not steps and protocol != "text":
            steps = structured_protocol.read_json(text, context)
        steps = steps or text_protocol.read_text(text, context)
        return tuple(actions_of(steps, context)) or Refusal("no_edit")
    except Refused as refused:
        return refused.refusal
    except RecursionError:
        return Refusal("too_big")


def reminder(refusal: Refusal, protocol: str) -> str:
    """One line that tells the model what went wrong and what to send instead."""
    text = render("prompts/refusal.j2", kind=refusal.kind, facts=refusal.facts, protocol=protocol)
    return " ".join(text.split())
