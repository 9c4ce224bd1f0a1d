"""A few tests on many versions of one file, with one start of the test runner."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.runners.node import runs_on_node
from hornet_pipeline.checks.testing.node_versions import NodeVersions
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.checks.testing.selecting import selection_for
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

_LEAST_SECONDS = 5
_PLAIN_UNITTEST = re.compile(r"python3? -m unittest[\w ./=-]*")
"""Other commands may start several programs, or set up a database that forks would share."""


def seconds_a_version(tests: Tests, timeout: int) -> int:
    """Many versions loop for ever."""
    suite = tests.baseline.suite
    return min(timeout, _LEAST_SECONDS + int(2 * suite.seconds if suite else 0))


@dataclass(frozen=True)
class VersionRuns:
    commands: CommandRunner
    tests: Tests
    tree: Tree
    path: str
    seconds: int
    """For each version."""
    most_seconds: int | None = None
    """For all of a run's versions in Python."""

    def passing(self, versions: Sequence[bytes], names: Sequence[str]) -> dict[int, set[str]]:
        """The tests that pass, by the version's number. Empty if the runner must start anew for each version."""
        tree, suite = self.tree, self.tests.baseline.suite
        if not versions or not names or suite is None or suite.runner is None:
            return {}
        if any(self.tests.command_for(name) != suite.command for name in names):
            return {}
        selection = selection_for(names, suite, tree, narrow=True)
        if suite.wrapped and runs_on_node(suite.runner):
            in_turn = NodeVersions(self.commands, self.path, versions, self.seconds)
            run_suite(in_turn, tree, suite.command, selection)
            return in_turn.passed
        if suite.runner != "pytest" and not _PLAIN_UNITTEST.fullmatch(suite.command):
            return {}
        warm = _WarmRun(self.commands, suite.runner, self.path, versions, self.seconds)
        warm.timeout = self.most_seconds or warm.timeout
        run_suite(warm, tree, suite.command, selection, wrapped=suite.wrapped)
        return warm.passed

    def harmful(self, versions: Sequence[bytes], names: Sequence[str]) -> set[bytes]:
        """Those that are seen to break one of these tests.

        The old file runs too, as a test may fail only because the tests before it are left out.
        """
        if not versions:
            return set()
        passed = self.passing([self.tree.read(self.path) or b"", *versions], names)
        if len(passed) != 1 + len(versions):
            return set()
        must_pass = passed[0].intersection(names)
        return {data for number, data in enumerate(versions, 1) if not passed[number] >= must_pass}


class _WarmRun(CommandRunner):
    """The runner starts once, and hornet_screen.py forks it for each version."""

    def __init__(
        self, commands: CommandRunner, runner: str, path: str, versions: Sequence[bytes], seconds: int
    ) -> None:
        super().__init__(commands.worker, commands.label, (len(versions) + 2) * seconds)
        self._runner = runner
        encoded = [base64.b64encode(data).decode() for data in versions]
        self._input = json.dumps({"path": path, "versions": encoded, "seconds": seconds})
        self.passed: dict[int, set[str]] = {}
        """By the version's number."""

    def run(
        self,
        tree: Tree,
        line: str,
        input: str = "",
        env: dict[str, str] | None = None,
        timeout: int | None = None,
    ) -> CommandResult:
        env = dict(env or {})
        env["HORNET_PLUGINS"] = f"hornet_screen,{env['HORNET_PLUGINS']}"
        env |= {"HORNET_SCREEN": self._runner, "PYTEST_ADDOPTS": "--assert=plain"}
        result = super().run(tree, line, self._input, env, timeout)
        passed: set[str] = set()
        for entry in report_lines(result):
            if isinstance(number := entry.get("version"), int):
                passed = self.passed[number] = set()
            elif entry.get("outcome") == "passed":
                passed.add(str(entry.get("test")))
        return result
