"""Learning what a model can do, by a few tiny requests. What they show is kept in the data folder."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from hornet_pipeline import durable
from hornet_pipeline.data_folder import data_folder
from hornet_pipeline.errors import Paused, ServerAway
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.model.exchange import Abilities, Gap, PromptTooLong, Reply, Request, system_and_user

Send = Callable[[Request, Abilities], Reply]
"""Sends a request as to a model with these abilities."""

_ONE_AT_A_TIME = threading.Lock()
"""The goals of a batch start together, and the first probes for all."""
_PROBES_VERSION = 1
"""Raise it when a probe changes, so that old results are not used."""
_WORD = "Reply with one word: ready"
_TOKENS_FOR_A_WORD, _TOKENS_FOR_A_CALL, _TOKENS_FOR_THOUGHT = 24, 64, 1024
_COPY = "Write this line of code: print(seven_zebras + 41)"
_OPENING, _GOES_ON = "```python\nprint(seven_zebras", "+"
_UNLIKELY = " - 5"
_GAP = Gap("def", "(n):\n    return n + 1\n\n\nprint(zebra(3))\n")
_USE_A_TOOL = "Read the file notes.txt with your tool."
_PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
_TOOL = {"type": "function", "function": {"name": "read", "description": "Read a file.", "parameters": _PATH}}


class Probe:
    def __init__(self, send: Send, name: str | None) -> None:
        self._send = send
        self._plain = Request(system_and_user("", _WORD), name, _TOKENS_FOR_A_WORD, 0, 0, think=False)

    def run(self) -> Abilities:
        """Raises if the server does not answer the plainest request."""
        can = Abilities(is_tried=True)
        if _has_thought(self._send(replace(self._plain, think=True), can)):
            always = _has_thought(self._send(self._plain, can))
            can = replace(can, thinks=True, always_thinks=always)
        can = self._with_started_replies(can)
        return replace(can, fills_gaps=self._fills_gaps(can), calls_tools=self._calls_tools(can))

    def _with_started_replies(self, can: Abilities) -> Abilities:
        """Two tokens are too few to type the opening again, as a model would that took it for a past turn."""
        started = replace(self._plain, messages=system_and_user("", _COPY), opening=_OPENING, max_tokens=2)
        written = self._try(started, replace(can, continues=True)).text.removeprefix(_OPENING)
        if not written.lstrip().startswith(_GOES_ON):
            return can
        can = replace(can, continues=True)
        dictated = replace(started, dictation=_UNLIKELY, max_tokens=len(_UNLIKELY))
        reply = self._try(dictated, replace(can, obeys_grammar=True))
        if reply.text == _OPENING + _UNLIKELY:
            return replace(can, obeys_grammar=True, gives_alternatives=bool(reply.alternatives))
        return replace(can, gives_alternatives=bool(self._try(dictated, can).alternatives))

    def _fills_gaps(self, can: Abilities) -> bool:
        """Only the code after the gap says what belongs in it."""
        request = replace(self._plain, gap=_GAP, max_tokens=4)
        return "zebra" in self._try(request, replace(can, fills_gaps=True)).text

    def _calls_tools(self, can: Abilities) -> bool:
        tokens = _TOKENS_FOR_THOUGHT if can.always_thinks else _TOKENS_FOR_A_CALL
        messages = system_and_user("", _USE_A_TOOL)
        reply = self._try(replace(self._plain, messages=messages, tools=(_TOOL,), max_tokens=tokens), can)
        return any(call.name == "read" for call in reply.tool_calls)

    def _try(self, request: Request, can: Abilities) -> Reply:
        """Empty if the server refuses it."""
        try:
            return self._send(request, can)
        except ServerAway:
            self._send(self._plain, can)  # An outage must not be remembered as something that it cannot do.
        except (Paused, PromptTooLong):
            pass
        return Reply("", "stop")


def _has_thought(reply: Reply) -> bool:
    """Reasoning may be hidden, or come unmarked. Then the tokens run out before the word is said."""
    is_late = reply.finish == "length" and not re.match(r"\W*ready", reply.text, re.I)
    return bool(reply.reasoning or reply.reasoning_tokens) or is_late


def recall(identity: object) -> Abilities | None:
    """`identity` is whatever tells this model, on this server, from all others."""
    try:
        return msgspec.json.decode(_file(identity).read_bytes(), type=Abilities)
    except (OSError, msgspec.MsgspecError):
        return None


def learn(identity: object, probe: Callable[[], Abilities], afresh: bool, report: Reporter) -> Abilities:
    with _ONE_AT_A_TIME:
        if not afresh:
            if can := recall(identity):
                return can
            report(Note("Trying what the model can do. This is done once."))
        can = probe()
        with suppress(OSError):  # With nowhere to write, the next build probes again.
            durable.write(_file(identity), msgspec.json.encode(can))
        return can


def _file(identity: object) -> Path:
    return data_folder() / "abilities" / f"{fingerprint(_PROBES_VERSION, identity)[:32]}.json"
