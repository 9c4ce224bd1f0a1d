"""Finding a wrong attempt out without the whole of a slow suite. Nothing here can make an attempt pass."""

from collections.abc import Sequence

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.testing.likely import likely_to_break
from hornet_pipeline.checks.testing.names import covers, file_of
from hornet_pipeline.checks.testing.selecting import MOST_SELECTED
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

Failure = tuple[SuiteRun, list[str]]
"""A run, and the tests in it that are to blame."""


def likely_tests(tests: Tests, tree: Tree) -> list[str]:
    """Empty where the whole suite is as good a place to start."""
    if not tests.can_narrow or not tests.baseline.suite:
        return []
    return likely_to_break(tests.baseline.suite, tree, tests.snapshot, tests.broken_before)


def first_broken(
    commands: CommandRunner, tree: Tree, tests: Tests, retire: Sequence[str], select: Sequence[str] = ()
) -> Failure | None:
    """Runs these tests, or else all of them, as far as the first that the change has broken."""
    if not tests.can_narrow or tests.whole_run(commands, tree):
        return None
    written = [path for path in tree.changed_from(tests.snapshot) if is_test(path)]
    may_fail = sorted({*tests.baseline.already_failing, *tests.flaky, *retire, *written})
    if len(may_fail) > MOST_SELECTED:
        may_fail = ["."]
    run = tests.run(commands, tree, select, may_fail=may_fail)
    broken = tests.confirmed(commands, tree, run, retire)
    return (run, broken) if broken else None


def still_failing(commands: CommandRunner, tree: Tree, tests: Tests) -> Failure | None:
    """For a check that wants the whole suite to pass: one of the tests that failed before, and fails still."""
    before = tests.baseline.suite
    failing = [test for test in tests.baseline.already_failing if test not in tests.flaky][:MOST_SELECTED]
    if not before or not failing or not tests.can_narrow or tests.whole_run(commands, tree):
        return None
    failing = [test for test in failing if tree.entry(file_of(test))]
    if not failing:
        return None
    run = tests.run(commands, tree, failing)
    tests.observe(commands, run.having("failed"), failing, runs=2, seconds=0)
    # One that fails in another way when it runs alone may need the tests before it.
    alone = tests.first_on_snapshot(commands, failing)
    blamed = []
    for test in run.having("failed"):
        own = [name for name in failing if covers(name, test)]
        if own and test not in tests.flaky and _last_line(alone, own[0]) == _last_line(before, own[0]):
            blamed.append(test)
    return (run, blamed) if blamed else None


def _last_line(run: SuiteRun, test: str) -> tuple[str | None, str]:
    return run.tests.get(test), run.details.get(test, "").strip().rpartition("\n")[2]
