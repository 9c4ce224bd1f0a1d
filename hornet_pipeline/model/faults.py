"""What went wrong with one try at a request. Servers say the same things in many ways."""

import json
import re
from dataclasses import dataclass
from enum import Enum, auto

from hornet_pipeline.model.json_fields import Json, at, parsed, text_at


class Cause(Enum):
    BAD_CALL = auto()
    OVERFLOW = auto()
    LOADING = auto()
    KEY = auto()
    MODEL = auto()
    PATH = auto()
    ROLES = auto()
    TOOLS = auto()
    REQUEST = auto()
    QUOTA = auto()
    RATE_LIMIT = auto()
    TRANSIENT = auto()
    SILENCE = auto()
    OTHER = auto()


_OLLAMA_BAD_CALL = "error parsing tool call"
_WORDING = {
    # First, because it quotes the model, which may have written any of the words below.
    Cause.BAD_CALL: rf"{_OLLAMA_BAD_CALL}|failed to parse tool call|tool_use_failed"
    r"|XML syntax error on line|failed to parse input at pos|model produced output that does not match",
    Cause.OVERFLOW: r"exceed_context_size|context_length_exceeded|context the overflows|n_keep.*>=.*n_ctx"
    r"|context size has been exceeded|maximum (context|model) length|no user query found|prompt is too long"
    r"|(exceeds?|greater than|longer than) the (available |model.s )?(maximum )?context"
    r"|context length is only|too long and exceeds limit",
    Cause.LOADING: r"(?<!error )(?<!failed )loading model|model is (still |currently )?loading",
    Cause.ROLES: r"system (role|message|prompt)s?.{0,20}(not|n't) (supported|allowed)"
    r"|roles must alternate|only user and assistant roles|not support.{0,20}system"
    r"|unexpected role",
    Cause.TOOLS: r"not support tools|enable-auto-tool-choice|tools param requires",
    Cause.MODEL: r"model_not_found|\bmodel\b[^{}]{0,200}(not found|not exist)|invalid model|no models? loaded"
    r"|model (name )?is (required|missing)|not a valid model",
    Cause.PATH: r"unexpected endpoint",
    Cause.REQUEST: r"grammar|json.schema|response_format|tool call ids? should be",
    Cause.QUOTA: r"insufficient.(quota|credits)",
}
_STATUSES = {
    Cause.OVERFLOW: (413,),
    Cause.KEY: (401, 403),
    Cause.PATH: (404, 405, 501),
    Cause.REQUEST: (400, 422),
    Cause.QUOTA: (402,),
    Cause.RATE_LIMIT: (429,),
    Cause.TRANSIENT: (200, 408, 425, 500, 502, 503, 504, 529),
}
_WINDOW = re.compile(
    r"(?:n_ctx\W{1,5}|(?:context|model) (?:length|size) (?:is only |is |of (?:only )?|\()|exceeds limit of )"
    r"(\d{1,9})"
)


@dataclass(eq=False)
class Fault(Exception):
    cause: Cause
    message: str
    """Completes the sentence "The model server at URL ..."."""
    window: int | None = None
    retry_after: float = 0
    said: str = ""
    """The server's own words."""


def refusal(status: int, body: str, document: Json | None, retry_after: str = "") -> Fault:
    error = at(document, "error")
    said = text_at(error) or text_at(error, "message") or text_at(document, "message") or body
    if cause := text_at(error, "metadata", "raw"):  # A gateway's own message says only that another failed.
        said = f"{said}: {text_at(parsed(cause), 'error', 'message') or cause}"
    # Only the error is searched, because some servers quote the whole request beside it.
    whole = json.dumps(error) if isinstance(error, dict) else said
    window = _WINDOW.search(whole)
    return Fault(
        _cause(status, whole[:4000]),
        f"answered {'with an error' if status == 200 else status}: {said.strip() or 'no reason given'}",
        window=int(window[1]) or None if window else None,
        retry_after=int(retry_after) if re.fullmatch(r"[0-9]{1,6}", retry_after) else 0,
        said=said.strip(),
    )


def _cause(status: int, error: str) -> Cause:
    """The wording decides before the status does: a 500 may be final, and a 200 may be an error."""
    for cause, words in _WORDING.items():
        if re.search(words, error, re.I):
            return cause
    for cause, statuses in _STATUSES.items():
        if status in statuses:
            return cause
    return Cause.OTHER


def raise_if_error(event: Json) -> None:
    if _OLLAMA_BAD_CALL in event:  # Some versions put the message where the key belongs.
        raise refusal(200, f"{_OLLAMA_BAD_CALL}: {event[_OLLAMA_BAD_CALL]}", None)
    if event.get("error") or event.get("object") == "error":
        code = at(event, "error", "code") or event.get("code")
        raise refusal(code if isinstance(code, int) and code >= 400 else 200, json.dumps(event), event)
