"""What a chat template does, as far as its source shows. It may be written in Jinja or, for Ollama, in Go."""

import re

_TOOLS = re.compile(r"\{[{%][^{}]*\btools\b", re.I)
_CALLS = re.compile(r"\{[{%][^{}]*\btool_?calls\b", re.I)


def shows_tools(template: str) -> bool:
    return bool(_TOOLS.search(template))


def drops_calls(template: str) -> bool:
    """Whether it offers tools, and then leaves the model's own calls out of the conversation."""
    return shows_tools(template) and not _CALLS.search(template)


def thinks(template: str) -> bool:
    return "think" in template.lower() or "<|channel" in template


def has_thinking_switch(template: str) -> bool:
    return "enable_thinking" in template


def is_harmony(template: str) -> bool:
    return "<|channel|>" in template
