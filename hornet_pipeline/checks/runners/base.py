"""What Hornet can ask of a test runner. The defaults are for one of which only the exit code is known."""

import posixpath
from collections.abc import Sequence
from typing import ClassVar

from hornet_pipeline.checks.runners.results import Line, Results
from hornet_pipeline.source.kinds import usual_test_name
from hornet_pipeline.source.tree import Tree


class TestRunner:
    name: ClassVar[str]
    """Saved with each run of the suite. It starts the ids of tests whose file is not known."""
    knows_files: ClassVar[bool] = False
    """A test's id starts with its file."""
    selects: ClassVar[bool] = True
    """It can be told to run only some of its tests."""
    builds_all: ClassVar[bool] = False
    """It builds the whole project, however few tests it runs."""
    exit_with_no_tests: ClassVar[int | None] = None
    usual_command: ClassVar[str] = "false"
    """For a `test` check in a project whose suite is another runner's."""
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
        return None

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

    def can_stand_in(self, file: str, has_suite: bool) -> bool:
        """Whether it can run a new test of this file in a project whose suite was not seen to use it."""
        return False

    def new_test_path(self, stem: str, subject: str, example: str | None, tree: Tree) -> str:
        """Where it would find a new test of `subject`. `example` is one of the project's test files."""
        folder, name = posixpath.split(example or posixpath.basename(subject))
        base, suffix = posixpath.splitext(name)
        if base.endswith("_test"):
            return posixpath.join(folder, f"{stem}_test{suffix}")
        return posixpath.join(folder, usual_test_name(stem + suffix))

    def command_for(self, file: str, tree: Tree) -> str | None:
        """A command that runs one test file, where the suite's own command cannot select it."""
        return None
