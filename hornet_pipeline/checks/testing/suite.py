"""Running the project's tests, and telling a broken test from a flaky one."""

from collections.abc import Iterable, Sequence

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.checks.runners.pytest_runner import PYTEST
from hornet_pipeline.checks.runners.table import runner_named
from hornet_pipeline.checks.testing import revealed
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

WHOLE_SUITE = "(the suite)"
"""Stands for the suite's exit code, which is judged like one more test."""
NOT_RUN = ("skipped", "deselected")
_MOST_SELECTED = 200


def covers(name: str, test: str) -> bool:
    """Whether a test, class, file or folder, as a manifest names it, includes this test."""
    return name in (".", test) or test.startswith((f"{name}::", f"{name}/", f"{name}["))


def file_of(test: str) -> str:
    return test.partition("::")[0]


def unretired(tests: Iterable[str], retire: Sequence[str]) -> list[str]:
    return [test for test in tests if not any(covers(name, test) for name in retire)]


def passes(run: SuiteRun) -> set[str]:
    passed = set(run.having("passed"))
    # Where tests are seen one by one, those that failed explain the exit code.
    if run.succeeded or (run.runner and run.having("failed") and not run.stopped):
        passed.add(WHOLE_SUITE)
    return passed


def _suite_last(tests: Iterable[str]) -> list[str]:
    return sorted(tests, key=lambda test: (test == WHOLE_SUITE, test))


def take_baseline(commands: CommandRunner, snapshot: Tree, command: str | None) -> Baseline:
    if command is None:
        return Baseline(None)
    run = run_suite(commands, snapshot, command)
    tests = Tests(snapshot, Baseline(run))
    # A slower suite is repeated only when a verdict hangs on it.
    if run.seconds < 5 and not run.nothing_passes:
        failed = [test for test in run.having("failed") if "::" in test]
        tests.observe(commands, failed, (), runs=3, seconds=5)
    return Baseline(run, tuple(sorted(tests.flaky)), tuple(sorted(commands.touched)))


class Tests:
    """The project's tests, and what is known of them on the untouched snapshot."""

    def __init__(self, snapshot: Tree, baseline: Baseline) -> None:
        self.snapshot, self.baseline = snapshot, baseline
        self.flaky = set(baseline.flaky)
        self._seen: dict[tuple[str, ...], list[SuiteRun]] = {}
        """Runs on the snapshot, by command and selection."""
        if baseline.suite:
            self._seen[baseline.suite.command,] = [baseline.suite]

    def on(self, source: Tree) -> "Tests":
        """For a later state of the user's own source, where tests may have come and gone."""
        moved = Tests(source, self.baseline)
        moved._seen.clear()
        return moved

    def run(
        self,
        commands: CommandRunner,
        tree: Tree,
        select: Sequence[str] = (),
        command: str = "",
        sought: Sequence[str] = (),
    ) -> SuiteRun:
        """The whole suite, or these tests, through the project's own command where that can run them."""
        key = self._key(select, command)
        run = run_suite(commands, tree, key[0], key[1:], sought)
        if tree == self.snapshot:
            # Only runs of one command are compared: a test that fails alone may need another before it.
            seen = self._seen.setdefault(key, [])
            seen.append(run)
            if not run.stopped and not seen[0].stopped:
                self.flaky |= (passes(seen[0]) ^ passes(run)) - {WHOLE_SUITE}
            if not command and not seen[0].runner and seen[0].succeeded != run.succeeded:
                self.flaky.add(WHOLE_SUITE)
        return run

    def before(self, commands: CommandRunner, command: str) -> SuiteRun:
        """What a command does on the snapshot."""
        if seen := self._seen.get((command,)):
            return seen[0]
        return self.run(commands, self.snapshot, command=command)

    def not_run_before(
        self, commands: CommandRunner, names: Sequence[str], select: Sequence[str]
    ) -> set[str]:
        """Those of the tests that the snapshot skips or deselects. `select` runs them."""
        before = self.baseline.suite
        if not before or not all(name in before.tests for name in names):
            seen = self._seen.get(self._key(select, ""))
            before = seen[0] if seen else self.run(commands, self.snapshot, select)
        return {name for name in names if before.tests.get(name) in NOT_RUN}

    def observe(
        self,
        commands: CommandRunner,
        doubted: Iterable[str],
        select: Sequence[str],
        runs: int,
        seconds: float,
        command: str = "",
    ) -> None:
        """Repeat one command on the snapshot, until the doubted tests have shown themselves flaky."""
        seen = self._seen.setdefault(self._key(select, command), [])
        doubted = set(doubted)
        while doubted - self.flaky and len(seen) < runs:
            if len(seen) >= 2 and sum(run.seconds for run in seen) >= seconds:
                return
            self.run(commands, self.snapshot, select, command)

    def broken(self, commands: CommandRunner, tree: Tree, run: SuiteRun, retire: Sequence[str]) -> list[str]:
        """Tests that passed at the baseline and do not now, and those that the change made or revealed and fails."""
        return self._lost(commands, tree, run, retire) or self._revealed(commands, tree, run, retire)

    def _revealed(
        self, commands: CommandRunner, tree: Tree, run: SuiteRun, retire: Sequence[str]
    ) -> list[str]:
        """Failing tests that could not run before, where the change is seen to be at fault. The rest are a concern."""
        assert self.baseline.suite
        failing = unretired(revealed.first_failures(self.baseline.suite, run, tree, self.snapshot), retire)
        failing = [test for test in failing if test not in self.flaky]
        if not failing:
            return []
        blamed = revealed.tests_of_new_code(failing, tree, self.snapshot)
        if len(blamed) < len(failing):
            with_old_code = revealed.with_additions_only(tree, self.snapshot)
            if with_old_code != tree:
                blamed |= passes(self.run(commands, with_old_code)).intersection(failing)
        return sorted(blamed)

    def _lost(self, commands: CommandRunner, tree: Tree, run: SuiteRun, retire: Sequence[str]) -> list[str]:
        assert self.baseline.suite
        lost = set(unretired(self._expected(tree, run) - passes(run), retire))
        lost -= revealed.replaced_cases(lost, self.baseline.suite, run, tree, self.snapshot)
        if retire and run.exit == runner_named(run.runner).exit_with_no_tests:  # all were retired
            lost.discard(WHOLE_SUITE)
        vanished = run.runner and not lost & {*run.having("failed"), WHOLE_SUITE} and len(lost) > 20
        if not lost or vanished or run.stopped:  # no flaky test explains these, and asking again is dear
            return _suite_last(lost)
        self.observe(commands, lost, (), runs=4, seconds=20)
        doubted = lost - (self.flaky - {WHOLE_SUITE})
        if not doubted:
            return []
        select = [] if WHOLE_SUITE in doubted else sorted(doubted)
        again = passes(self.run(commands, tree, select))
        # It comes and goes here. If it never does on the snapshot, the change is to blame.
        if doubted <= again:
            self.observe(commands, doubted, (), runs=16, seconds=120)
        # An exit code cannot say which test failed, so even a flaky suite must be seen to pass.
        excused = self.flaky - ({WHOLE_SUITE} - again)
        return _suite_last(doubted - excused)

    def _expected(self, tree: Tree, run: SuiteRun) -> set[str]:
        before = self.baseline.suite
        assert before
        failed = set(before.having("failed"))
        # Tests in files that did not load, or that the change wrote, are judged elsewhere.
        spared = failed | set(filter(is_test, tree.changed_from(self.snapshot)))
        expected = set(before.having("passed"))
        for test in run.having("failed"):
            if test in failed or file_of(test) in spared:
                continue
            if before.succeeded or (before.runner and test not in before.tests and not before.nothing_passes):
                expected.add(test)
        if before.succeeded:
            expected.add(WHOLE_SUITE)
        return expected

    def _key(self, select: Sequence[str], command: str) -> tuple[str, ...]:
        command = command or self._command_for(select)
        if "." in select or len(select) > _MOST_SELECTED:
            return (command,)
        return (command, *select)

    def _command_for(self, select: Sequence[str]) -> str:
        """The suite's own command if it can run all of these, and otherwise pytest."""
        suite = self.baseline.suite
        if suite is None:
            return PYTEST
        runner = runner_named(suite.runner)
        for file in map(file_of, select):
            if file in (".", suite.runner) or runner.can_run(file, is_new=not self.snapshot.entry(file)):
                continue
            if not any(covers(file, test) for test in suite.tests):
                return PYTEST
        return suite.command
