"""What Hornet can ask of a test runner. The defaults are for one of which only the exit code is known."""

from collections.abc import Sequence
from typing import ClassVar

from hornet_pipeline.source.tree import Tree


class TestRunner:
    name: ClassVar[str]
    """Saved with each run of the suite. It starts the ids of tests whose file is not known."""
    knows_files: ClassVar[bool] = False
    """A test's id starts with its file."""
    exit_with_no_tests: ClassVar[int | None] = None
    noise: ClassVar[tuple[str, ...]] = ()
    """Patterns for the start of lines that say nothing about a failure."""

    def detect(self, tree: Tree) -> str | None:
        """The suite's command, if the project plainly uses this runner."""
        return None

    def guess(self, tree: Tree) -> str | None:
        """The same on weaker signs. It is asked only when no runner was detected."""
        return None

    def environment(self, select: Sequence[str]) -> dict[str, str]:
        """Variables that make it report each test, and run only the selected ones if there are any."""
        return {}

    def read_output(self, output: str) -> list[tuple[str, str]] | None:
        """Each test's id and outcome. None if this runner did not print the output."""
        return None

    def can_run(self, file: str, is_new: bool) -> bool:
        """Whether the suite's command can run the tests of a file in which the baseline saw none."""
        return False
