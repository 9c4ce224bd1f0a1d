"""What Hornet can ask of a test runner, and what one reports."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import msgspec

from hornet_pipeline.source.kinds import usual_test_name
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


class TestRunner:
    """The defaults are for one of which only the exit code is known."""

    name: ClassVar[str]
    """Saved with each run of the suite. It starts the ids of tests whose file is not known."""
    selects: ClassVar[bool] = True
    """It can be told to run only some of its tests."""
    builds_all: ClassVar[bool] = False
    """It builds the whole project, however few tests it runs."""
    exit_with_no_tests: ClassVar[int | None] = None
    usual_command: ClassVar[str] = "false"
    """For a `test` check in a project whose suite is another runner's."""
    marker: ClassVar[str] = ""
    """A file that shows the project to use it."""
    noise: ClassVar[tuple[str, ...]] = ()
    """Patterns for the start of lines that say nothing about a failure."""
    framework: ClassVar[str] = ""
    """What the verifier is told to write a test for. Empty if it is to write none."""
    suffixes: ClassVar[tuple[str, ...]] = ()
    """Of the files that hold its tests, and the code that they test."""
    project_files: ClassVar[tuple[str, ...]] = ()
    """Files that say how a test imports the project's code."""
    failure_start: ClassVar[str] = ""
    """Where it reports no detail for each test, a pattern for the line that it prints above one."""

    def detect(self, tree: Tree) -> str | None:
        """The suite's command, if the project plainly uses this runner."""
        return self.usual_command if tree.entry(self.marker) else None

    def guess(self, tree: Tree) -> str | None:
        """The same on weaker signs. It is asked only when no runner was detected."""
        return None

    def environment(self, select: Sequence[str]) -> dict[str, str]:
        """Variables that make it report each test, and run only the selected ones if there are any."""
        return {}

    def read_report(self, lines: Sequence[Line], tree: Tree, found: Results) -> None:
        """Adds the tests in what its wrapper, in worker/inside/runners, has sent."""

    def read_output(self, output: str) -> list[tuple[str, str]] | None:
        """Each test's id and outcome, where no wrapper saw them. None if this runner did not print the output."""
        return None

    def can_run(self, file: str, is_new: bool) -> bool:
        """Whether the suite's command can run the tests of a file in which the baseline saw none."""
        return False

    def new_test_path(self, stem: str, subject: str, example: str | None, tree: Tree) -> str:
        """Where it would find a new test of `subject`. `example` is one of the project's test files."""
        folder, name = posixpath.split(example or posixpath.basename(subject))
        return posixpath.join(folder, usual_test_name(stem + posixpath.splitext(name)[1], example or ""))

    def command_for(self, file: str, tree: Tree) -> str | None:
        """A command that runs one test file, where the suite's own command cannot select it."""
        return None
