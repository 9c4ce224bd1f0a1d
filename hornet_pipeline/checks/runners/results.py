"""What one command's runners say about its tests."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from hornet_pipeline.source.tree import Tree

T = TypeVar("T")
Line = dict[str, Any]
Part = tuple[str, bool]
"""Its description, and whether it passed."""
ANOTHER_RUN = "another run of it in the same command"
_DETAIL_CHARS = 2000


@dataclass
class Results:
    runner: str | None = None
    tests: dict[str, str] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    marks: dict[str, str] = field(default_factory=dict)
    durations: dict[str, float] = field(default_factory=dict)
    subtests: dict[str, list[Part]] = field(default_factory=dict)
    passes: Counter[str] = field(default_factory=Counter)

    def parts(self) -> dict[str, tuple[Part, ...]]:
        """What each failing test is made of: its subtests, and the times that the command ran it and it passed."""
        found = {}
        for test, outcome in self.tests.items():
            if outcome == "failed":
                parts = (*self.subtests.get(test, ()), *[(ANOTHER_RUN, True)] * self.passes[test])
                if parts:
                    found[test] = parts
        return found

    def marked(self, mark: str) -> tuple[str, ...]:
        return tuple(test for test, given in self.marks.items() if given == mark)

    def add(self, test: str, outcome: str, detail: str = "", seconds: float = 0) -> None:
        self.add_time(test, seconds)
        self.passes[test] += outcome == "passed"
        if self.tests.get(test) == "failed":  # a command may run a test twice, and one failure stands
            return
        self.tests[test] = outcome
        self.details.pop(test, None)
        if detail and outcome != "passed":
            self.details[test] = detail[:_DETAIL_CHARS]

    def add_time(self, test: str, seconds: float) -> None:
        if 0.001 <= seconds < math.inf:
            self.durations[test] = round(self.durations.get(test, 0) + seconds, 3)


class Namesakes:
    """Numbers the tests that share a name, so that one which fails cannot hide another."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def unique(self, test: str) -> str:
        self._seen[test] += 1
        return test if self._seen[test] == 1 else f"{test}[{self._seen[test]}]"


def shaped(lines: Iterable[Line], kind: type[T]) -> Iterator[T]:
    """Code under test can write to the report too, so lines of any other shape are passed over."""
    for line in lines:
        try:
            yield msgspec.convert(line, kind)
        except msgspec.ValidationError:
            continue


def project_file(path: str, tree: Tree) -> str | None:
    """The file of the tree that a runner means, if it has one."""
    path = path.removeprefix("./")
    return path if tree.entry(path) else None
