"""Text for people: small pieces of English that messages share, and making any text safe to show."""

import re

# Controls, direction overrides, and the surrogates that stand for bytes which are not text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def some(items: list[str], most: int = 10) -> str:
    shown = ", ".join(items[:most])
    if len(items) > most:
        return f"{shown} and more"
    return shown


def listed(items: list[str], word: str = "and") -> str:
    """As in "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {word} {items[-1]}"


def duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return f"{hours} h {minutes} min"
    if seconds > 90:
        return f"{minutes} min"
    return f"{seconds:.0f} s"


def plain(text: str) -> str:
    """Text from a user, a project or the model, made unable to steer a terminal."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
