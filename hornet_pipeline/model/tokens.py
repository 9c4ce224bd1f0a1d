"""Token counts without a tokenizer."""

import re

# Common tokenizers split text about like this first, and never merge across the splits.
_PIECE = re.compile(r"[^\w\r\n]?\w+|[^\w\s]+[\r\n]*|\s+")

SMALLEST_WINDOW = 512
TEMPLATE_TOKENS = 256
_CONVERSATION_WINDOW, _GOOD_WINDOW = 8192, 32768
"""Below the first, the tools and the reply leave no room for what an agent reads."""


def estimate(text: str) -> int:
    return -(-len(text) // 4)


def at_least(text: str) -> int:
    return min(len(_PIECE.findall(text)), len(text) // 4)


def at_most(text: str) -> int:
    return len(text.encode(errors="replace")) // 2


def window_for(prompt_chars: int, max_tokens: int) -> int:
    """Room for a full prompt of dense code, its chat template and the reply."""
    return -(-(prompt_chars // 3 + TEMPLATE_TOKENS + max_tokens) // 256) * 256


def too_small(window: int | None, setting: str) -> str:
    """For the user, if the window cannot hold a conversation. Otherwise empty."""
    if window is None or window >= _CONVERSATION_WINDOW:
        return ""
    return (
        f"The model's window of {window} tokens is too small for work with tools, which needs "
        f"{_CONVERSATION_WINDOW} and does better with {_GOOD_WINDOW}. Raise {setting}."
    )


def looks_cut(prompt: str, counted: int) -> bool:
    """Whether the server counted too few tokens to have read the whole prompt.

    A cut leaves at least half a window. A still lower count comes from a cache or a stub.
    """
    return SMALLEST_WINDOW // 2 <= counted < 0.75 * at_least(prompt)
