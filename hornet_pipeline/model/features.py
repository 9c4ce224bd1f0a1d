"""What a request can do without, and which of these a server has refused."""

import re
from enum import Enum, auto

from hornet_pipeline.model.exchange import Request


class Feature(Enum):
    SYSTEM_ROLE = auto()
    SCHEMA = auto()
    STREAM_USAGE = auto()
    OPENING = auto()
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
_ALWAYS_SENT = (
    Feature.STREAM_USAGE,
    Feature.MAX_TOKENS,
    Feature.TOKEN_LIMIT,
    Feature.TEMPERATURE,
    Feature.SEED,
    Feature.OWN_IDS,
)


def suspects(request: Request, complaint: str) -> list[Feature]:
    """What may have made a server call this request invalid, the likeliest first."""
    unusual = _unusual(request)
    named = []
    for feature, words in _NAMED_BY.items():
        if feature in (*_ALWAYS_SENT, *unusual) and re.search(words, complaint, re.I):
            named.append(feature)
    return named + unusual


def _unusual(request: Request) -> list[Feature]:
    """These are suspected even when the complaint names nothing."""
    found = []
    if request.samples > 1:
        found.append(Feature.SAMPLES)
    if request.dictation:
        found.append(Feature.DICTATION)
    if request.opening:
        found.append(Feature.OPENING)
    if request.schema:
        found.append(Feature.SCHEMA)
    if any(message.reasoning for message in request.messages):
        found.append(Feature.PAST_REASONING)
    if not request.think:
        found += [Feature.TEMPLATE_SWITCH, Feature.NO_THINKING, Feature.EFFORT]
    elif request.effort:
        found += [Feature.TEMPLATE_SWITCH, Feature.EFFORT]
    return found
