"""The tests that a change wrote, run against other code."""

import math
from dataclasses import dataclass
from functools import cached_property

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import ChangedText, PassedChange
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.simple import runs_tests
from hornet_pipeline.checks.strength import GRACE, SLOWDOWN
from hornet_pipeline.checks.testing.names import covers
from hornet_pipeline.checks.testing.suite import WHOLE_SUITE
from hornet_pipeline.languages.python.tests import idle_tests
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.tree import Tree


def _name(test: str) -> str:
    return test.rpartition("::")[2]


def passed_in(run: SuiteRun) -> set[str]:
    if run.runner:
        return set(run.having("passed"))
    return {WHOLE_SUITE} if run.succeeded else set()


@dataclass(frozen=True)
class NewTests:
    change: PassedChange
    files: list[ChangedText]

    @cached_property
    def written(self) -> list[str]:
        """The ids of the tests that are new or edited, in the languages whose tests can be listed."""
        found = []
        for file in self.files:
            language = language_of(file.path)
            old, new = language.functions(file.old), language.functions(file.new)
            for test in language.defined_tests(file.path, file.new):
                if old.get(_name(test)) != new.get(_name(test)):
                    found.append(test)
        return sorted(found)

    @cached_property
    def added_text(self) -> str:
        lines = []
        for file in self.files:
            old = set(file.old.split("\n"))
            lines += [line for line in file.new.split("\n") if line not in old]
        return "\n".join(lines)

    @property
    def are_idle(self) -> bool:
        idle: set[str] = set()
        for file in self.files:
            if language_of(file.path).lists_tests:
                idle |= idle_tests(file.new)
        return bool(self.written) and all(_name(test) in idle for test in self.written)

    @cached_property
    def command(self) -> str | None:
        """Empty for the suite's own. None if nothing can run them."""
        if self.written or self.change.verdict.suite:
            return ""
        for check in self.change.criteria.checks:
            if check.kind == "run" and runs_tests(check):
                return check.target
        return None

    def run(self, tree: Tree, commands: CommandRunner | None = None) -> SuiteRun:
        """With the old tests too, where the new ones cannot be selected."""
        tests = self.change.criteria.tests
        return tests.run(commands or self.change.commands, tree, self.written, self.command or "")

    @cached_property
    def _on_candidate(self) -> SuiteRun:
        suite = self.change.verdict.suite
        if suite and all(any(covers(name, test) for test in suite.tests) for name in self.written):
            return suite
        return self.run(self.change.after)

    @cached_property
    def passing(self) -> set[str]:
        passed = passed_in(self._on_candidate) - self.change.criteria.tests.flaky
        if self.written:
            return {test for test in passed if any(covers(name, test) for name in self.written)}
        return passed

    @cached_property
    def _certainly_new(self) -> set[str]:
        before = self.change.criteria.tests.baseline.suite
        if self.written:
            return self.passing
        return self.passing - {WHOLE_SUITE, *before.tests} if before else set()

    @cached_property
    def _hurried(self) -> CommandRunner:
        """Broken code may loop."""
        commands = self.change.commands
        timeout = min(commands.timeout, math.ceil(5 * GRACE + SLOWDOWN * self._on_candidate.seconds))
        label = f"{commands.label}:teeth"
        return CommandRunner(
            commands.worker, label, timeout, commands.cache_of, test_timeout=commands.test_timeout
        )

    def notice(self, with_new_tests: Tree, with_old_tests: Tree) -> bool | None:
        """Whether they fail on this code. None if the old tests' failures hide the answer."""
        if not self.passing:
            return None
        run = self.run(with_new_tests, self._hurried)
        lost = self.passing - passed_in(run)
        if lost & self._certainly_new:
            return True
        if not lost or self.written:
            return False
        # An old test that fails counts only if it does so because of what the change added to it.
        if lost & passed_in(self.run(with_old_tests, self._hurried)):
            return True
        return False if self._certainly_new else None
