"""A quick look at many versions of one file: only a few tests run. It can rule a version out, and never in."""

from collections.abc import Sequence

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.runners.node import in_fewest_files, runs_on_node
from hornet_pipeline.checks.testing.names import unretired
from hornet_pipeline.checks.testing.newly_collected import family_of
from hornet_pipeline.checks.testing.versions import VersionRuns, seconds_a_version
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.source.tree import Tree

_MOST_TESTS = 8
_MOST_NODE_FILES = 2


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
        self.seconds = seconds_a_version(self.criteria.tests, timeout)
        self._calls = 0

    def mended(self, tree: Tree, path: str, versions: Sequence[bytes]) -> list[frozenset[str]]:
        """For each version, those of `wanted` that pass. None, if it is seen to break another test."""
        self._calls += 1
        label = f"{self.label}:{self._calls}"
        runs = VersionRuns(self.checker.commands(label), self.criteria.tests, tree, path, self.seconds)
        passed = runs.passing(versions, self.tests)
        if len(passed) != len(versions):
            return [self._one(tree.with_files({path: data}), f"{label}:cold") for data in versions]
        mended = {data: self.wanted.intersection(passed[number]) for number, data in enumerate(versions)}
        harmful = runs.harmful([data for data in mended if mended[data]], self.guards)
        return [frozenset() if data in harmful else mended[data] for data in versions]

    def _one(self, tree: Tree, label: str) -> frozenset[str]:
        commands, criteria = self.checker.commands(label, cached=True), self.criteria
        if self.tests or all(check.kind == "example" for check in self.checks):
            commands.timeout = self.seconds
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
