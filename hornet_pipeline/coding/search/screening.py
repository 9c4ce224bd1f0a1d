"""A quick look at many versions of one file: only a few tests run. It can rule a version out, and never in."""

import base64
import json
import re
from collections.abc import Sequence

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.runners.node import in_fewest_files, runs_on_node
from hornet_pipeline.checks.testing.names import unretired
from hornet_pipeline.checks.testing.newly_collected import family_of
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.checks.testing.selecting import selection_for
from hornet_pipeline.coding.search.node_screening import NodeVersions
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

_MOST_TESTS = 8
_MOST_NODE_FILES = 2
_LEAST_SECONDS = 5
_PLAIN_UNITTEST = re.compile(r"python3? -m unittest[\w ./=-]*")
"""Other commands may start several programs, or set up a database that forks would share."""


class Screen:
    def __init__(
        self, checker: Checker, targets: Targets, users: Sequence[str], label: str, timeout: int
    ) -> None:
        """`users` are passing tests that run the function which the versions change."""
        self.checker, self.criteria, self.label = checker, targets.criteria, label
        self.checks = [check for check, _ in targets.failed_checks]
        suite = self.criteria.tests.baseline.suite
        failing = targets.failing_tests()
        if suite and runs_on_node(suite.runner):
            failing = in_fewest_files(failing, _MOST_NODE_FILES)
        self.tests = failing[:: 1 + len(failing) // _MOST_TESTS]
        self.wanted = frozenset(self.tests or [check.id for check in self.checks])
        """Failing tests where there are any, else checks."""
        self.guards = _guards(targets, self.tests, users)
        self.seconds = min(timeout, _LEAST_SECONDS + int(2 * suite.seconds if suite else 0))
        self._calls = 0

    def mended(self, tree: Tree, path: str, versions: Sequence[bytes]) -> list[frozenset[str]]:
        """For each version, those of `wanted` that pass. None, if it is seen to break another test."""
        self._calls += 1
        label = f"{self.label}:{self._calls}"
        passed = self._warm(tree, path, versions, self.tests, label)
        if len(passed) != len(versions):
            return [self._one(tree.with_files({path: data}), f"{label}:cold") for data in versions]
        mended = {data: self.wanted.intersection(passed[number]) for number, data in enumerate(versions)}
        harmful = self._harmful(tree, path, [data for data in mended if mended[data]], f"{label}:guards")
        return [frozenset() if data in harmful else mended[data] for data in versions]

    def _harmful(self, tree: Tree, path: str, versions: list[bytes], label: str) -> set[bytes]:
        """The old file runs too, as a test may fail only because the tests before it are left out."""
        if not versions:
            return set()
        passed = self._warm(tree, path, [tree.read(path) or b"", *versions], self.guards, label)
        if len(passed) != 1 + len(versions):
            return set()
        must_pass = passed[0].intersection(self.guards)
        return {data for number, data in enumerate(versions, 1) if not passed[number] >= must_pass}

    def _warm(
        self, tree: Tree, path: str, versions: Sequence[bytes], names: Sequence[str], label: str
    ) -> dict[int, set[str]]:
        """The tests that pass, by the version's number. Empty if the runner must start anew for each version."""
        tests = self.criteria.tests
        suite = tests.baseline.suite
        if not versions or not names or suite is None or suite.runner is None:
            return {}
        if any(tests.command_for(name) != suite.command for name in names):
            return {}
        selection = selection_for(names, suite, tree, narrow=True)
        if suite.wrapped and runs_on_node(suite.runner):
            in_turn = NodeVersions(self.checker.commands(label), path, versions, self.seconds)
            run_suite(in_turn, tree, suite.command, selection)
            return in_turn.passed
        if suite.runner != "pytest" and not _PLAIN_UNITTEST.fullmatch(suite.command):
            return {}
        commands = self.checker.commands(label)
        warm = _WarmRun(commands, suite.runner, path, versions, self.seconds)
        run_suite(warm, tree, suite.command, selection, wrapped=suite.wrapped)
        return warm.passed

    def _one(self, tree: Tree, label: str) -> frozenset[str]:
        commands, criteria = self.checker.commands(label, cached=True), self.criteria
        if self.tests or all(check.kind == "example" for check in self.checks):
            commands.timeout = self.seconds  # many versions loop for ever
        if self.tests:
            return self.wanted.intersection(
                criteria.tests.on(tree).run(commands, tree, self.tests).having("passed")
            )
        passed = []
        for batch in run_checks(commands, tree, self.checks, criteria.tests, criteria.acceptance.retire):
            passed += [finding.id for finding in batch if finding.passed]
        return frozenset(passed)


def _guards(targets: Targets, failing: Sequence[str], users: Sequence[str]) -> list[str]:
    """Tests that pass, and that a wrong version is likely to break: other cases of those that fail, and `users`."""
    suite, families = targets.baseline.suite, set(map(family_of, failing))
    if suite is None:
        return []
    passing = set(suite.having("passed"))
    cases = sorted(test for test in passing if family_of(test) in families)
    chosen = [*cases[:: 1 + len(cases) // _MOST_TESTS], *(test for test in users if test in passing)]
    guards = unretired(list(dict.fromkeys(chosen)), targets.criteria.acceptance.retire)
    return in_fewest_files(guards, _MOST_NODE_FILES) if runs_on_node(suite.runner) else guards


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
