"""The order in which results came, and which were found to fit. It is no evidence: without it, they are tried again."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from hornet_pipeline.evidence.ancestry import run_chain
from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run

FILE = "integrated.json"


@dataclass
class Integrated:
    results: dict[str, str] = field(default_factory=dict)
    """In order, each run with the completion that fitted those before it. That is empty for one built alone."""
    settled: dict[str, str] = field(default_factory=dict)
    """For each source, a fingerprint of the results that last passed all their checks together."""

    @classmethod
    def load(cls, root: Root) -> "Integrated":
        try:
            saved = msgspec.json.decode((root.state / FILE).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return cls()
        return cls(
            {name: each for name, each in saved.results.items() if root.run(name).exists}, saved.settled
        )

    def save(self, root: Root) -> None:
        with suppress(OSError):
            (root.state / FILE).write_bytes(msgspec.json.encode(self))


def note_completed(root: Root, name: str) -> None:
    """For a result that was built alone."""
    memory = Integrated.load(root)
    if name not in memory.results:
        memory.results[name] = ""
        memory.save(root)


def places_of(root: Root, runs: Mapping[str, Run]) -> dict[str, int]:
    """For completed runs: clean before doubtful, then as they came, then by name.

    Feedback comes before all that builds on its parent, so that the two can be one commit.
    """
    integrated = {name: place for place, name in enumerate(Integrated.load(root).results)}

    def key(name: str) -> tuple[bool, int, str, bool]:
        chain = [each for each in run_chain(runs[name]) if each.name in runs]
        first = chain.pop()
        while chain and first.checkpoint.goal.is_feedback:
            first = chain.pop()
        is_doubtful = bool(first.records.read(COMPLETION, Completion).concerns)
        return is_doubtful, integrated.get(first.name, len(integrated)), first.name, first.name != name

    return {name: place for place, name in enumerate(sorted(runs, key=key))}
