"""Dictating a text to a model, to learn at each token what it would rather have written."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hornet_pipeline.model.exchange import Alternative
from hornet_pipeline.model.json_fields import Json, rows_at, text_at

_LEAST_PROBABILITY = 0.02
_PIECE = re.compile(r"\s*\w+|\s*[^\w\s]+|\s+")
"""Common tokenizers end a token where this does."""


@dataclass(frozen=True)
class Choice:
    """One token of a reply."""

    token: str
    probability: float
    likeliest: dict[str, float]
    """The tokens that could have stood there, with their probabilities."""


def choice_in(entry: Json) -> Choice:
    """`entry` is one of a server's `logprobs`."""
    likeliest = {text_at(other, "token"): _probability(other) for other in rows_at(entry, "top_logprobs")}
    return Choice(text_at(entry, "token"), _probability(entry), likeliest)


def _probability(entry: Json) -> float:
    logprob = entry.get("logprob")
    if isinstance(logprob, int | float) and -20 < logprob <= 0:
        return round(math.exp(logprob), 3)
    return 0


def alternatives(dictation: str, choices: Sequence[Choice]) -> tuple[Alternative, ...]:
    found, at = [], 0
    for choice in choices:
        rest = dictation[at:]
        for token, probability in choice.likeliest.items():
            if rest and probability >= _LEAST_PROBABILITY and _is_text(token) and not rest.startswith(token):
                found.append(Alternative(at, token, probability, probability > choice.probability))
        at += len(choice.token)
    return tuple(found)


def _is_text(token: str) -> bool:
    """A token may be half a character."""
    return not re.search("[\ud800-\udfff\ufffd]", token)


def by_correcting(dictation: str, write: Callable[[str], Sequence[Choice]]) -> list[Choice]:
    """For a server with no grammars: the model writes until it departs from the text, and is then put right.

    `write` goes on from a start of the dictation. The server has that in its cache, so it costs little.
    """
    choices: list[Choice] = []
    rest = dictation
    while rest:
        # Some servers give no probabilities for the token that ends a reply.
        for choice in write(dictation.removesuffix(rest)) or [Choice("", 0, {})]:
            has_departed = not (choice.token and rest.startswith(choice.token))
            choices.append(_corrected(choice, rest) if has_departed else choice)
            rest = rest.removeprefix(choices[-1].token)
            if has_departed or not rest:
                break
    return choices


def _corrected(choice: Choice, rest: str) -> Choice:
    fitting = [token for token in choice.likeliest if token.strip() and rest.startswith(token)]
    token = max(fitting, key=len) if fitting else _PIECE.findall(rest)[0]
    return Choice(token, choice.likeliest.get(token, 0), choice.likeliest)
