"""What the worker's operating system refuses to do, whichever program or language reports it."""

import re
from dataclasses import dataclass

from hornet_pipeline.languages.tracebacks import without_colour
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

SERVICES = "Start it in the worker with `services: [{run: COMMAND, ready: COMMAND}]` in the manifest."

_SERVICE_IS_GONE = "None of the `services` answers there. See whether one has another port, or has ended."


@dataclass(frozen=True)
class _Refusal:
    errors: dict[str, str]
    """Each error's name, as Node prints it, with the C library's words, which all other programs pass on."""
    topic: str
    """A goal with such words may be about this very error."""
    cause: str
    remedy: str
    is_of_network: bool = False

    @property
    def pattern(self) -> str:
        # After a dot or a quote, the name is part of some quoted code.
        return "|".join(rf"(?<![\w.'\"]){name}\b|(?i:{words})" for name, words in self.errors.items())


_REFUSALS = (
    _Refusal(
        {"EROFS": "read-only file system"},
        "read-only",
        "it writes where the sandbox only reads",
        "Point it at the project or at /tmp, with `env:` if it has a variable for that.",
    ),
    _Refusal(
        {
            "ENETUNREACH": "network is unreachable",
            "EHOSTUNREACH": "no route to host",
            "EAI_AGAIN": "temporary failure in name resolution|could not resolve host",
            "ENOTFOUND": "name or service not known",
        },
        "network|offline|internet",
        "it needs the network, which commands do not have",
        "Fetch what it needs in `setup`, with --setup-network, or start a stand-in with `services`, "
        "or leave that test out.",
        is_of_network=True,
    ),
    _Refusal(
        {"ECONNREFUSED": "connection refused"},
        r"\w*refused\w*|reconnect\w*|listen\w*",
        "it connects to a server, and the worker cannot reach those on your machine",
        SERVICES,
    ),
)
ANY_REFUSAL = "|".join(refusal.pattern for refusal in _REFUSALS)


def refusal_in(output: str, goal: Goal, snapshot: Tree, *, has_network: bool) -> str | None:
    """The cause and its remedy, unless the goal is about such errors or a test makes this one up."""
    for refusal in _REFUSALS:
        found = re.search(rf"^.*?({refusal.pattern}).*", output, re.M)
        if not found or is_in_goal(goal, f"(?i:{refusal.topic})"):
            continue
        if refusal.is_of_network and has_network:
            continue
        if not _is_made_up(snapshot, output, found[1]):
            line = without_colour(found[0]).removeprefix("E ").strip()  # pytest's mark
            is_unserved = goal.services and refusal.remedy == SERVICES
            return f"{refusal.cause}: {line[:300]}\n{_SERVICE_IS_GONE if is_unserved else refusal.remedy}"
    return None


def is_in_goal(goal: Goal, pattern: str) -> bool:
    return any(re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text) for text in goal.wording)


def _is_made_up(snapshot: Tree, output: str, words: str) -> bool:
    tests = (path for path in snapshot.paths if path in output and is_test(path))
    return any(words in (snapshot.text(path) or "") for path in tests)
