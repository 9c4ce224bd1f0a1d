"""Running the project's tests no more often than need be, and noticing which are flaky on the snapshot."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hornet_pipeline.checks.commands import CommandRunner, shows
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.checks.runners.pytest_runner import PYTEST
from hornet_pipeline.checks.runners.table import runner_named
from hornet_pipeline.checks.testing.outcomes import Selection, run_suite
from hornet_pipeline.checks.testing.selecting import command_for, selection_for
from hornet_pipeline.source.tree import Tree

WHOLE_SUITE = "(the suite)"
"""Stands for the suite's exit code, which is judged like one more test."""
SLOW_RUN, SLOW_TESTS = 5, 1
"""Seconds from which a suite is slow: for its command, or for its tests alone."""
_SPARE_SHARE = 0.01
_Key = tuple[str, Selection]
_ALL = Selection()


def passes(run: SuiteRun) -> set[str]:
    passed = set(run.having("passed"))
    # Where tests are seen one by one, those that failed explain the exit code.
    if run.succeeded or (run.runner and run.having("failed") and not run.stopped):
        passed.add(WHOLE_SUITE)
    return passed


def _is_slow(suite: SuiteRun) -> bool:
    return suite.seconds >= SLOW_RUN or sum(suite.durations.values()) >= SLOW_TESTS


def _spare_seconds(suite: SuiteRun) -> float:
    return 2 if suite.seconds < 20 else _SPARE_SHARE * suite.seconds


def _gains_by_selection(suite: SuiteRun) -> bool:
    runner = runner_named(suite.runner)
    if not suite.runner or not suite.wrapped or not runner.selects:
        return False
    return not runner.builds_all or sum(suite.durations.values()) >= suite.seconds / 2


class TestRuns:
    def __init__(self, snapshot: Tree, baseline: Baseline) -> None:
        self.snapshot, self.baseline = snapshot, baseline
        self.flaky = set(baseline.flaky)
        self._seen: dict[_Key, list[SuiteRun]] = {}
        """Runs on the snapshot."""
        self._ran_all: set[_Key] = set()
        """Selections that the runner was seen to make nothing of."""
        suite = baseline.suite
        if suite:
            self._seen[suite.command, _ALL] = [suite]
        self.is_slow = bool(suite and _is_slow(suite))
        self.can_narrow = bool(suite and self.is_slow and _gains_by_selection(suite))
        """It is worth running a part of the suite, and that can be done."""
        self.spare_seconds = _spare_seconds(suite) if suite and self.is_slow else 20
        """What may go on looking for flakiness in a test that has shown none."""

    def run(
        self,
        commands: CommandRunner,
        tree: Tree,
        select: Sequence[str] = (),
        command: str = "",
        sought: Sequence[str] = (),
        *,
        again: bool = False,
        may_fail: Sequence[str] | None = None,
    ) -> SuiteRun:
        """The whole suite, or these tests, through the project's own command where that can run them.

        Without `again`, a run that these commands have made already is not repeated. With `may_fail`, the tests
        run in the order of `select`, and may stop at the first failure of any other.
        """
        key = self._key(select, command, tree)
        known = commands.runs.get((tree.id, *key))
        if tree == self.snapshot and self.is_slow and key in self._seen and self._seen[key]:
            known = known or self._seen[key][0]
        if known and not again and shows(known, sought):
            return known
        selection = replace(key[1], in_order=bool(key[1].python)) if may_fail is not None else key[1]
        # A baseline of format 1 has other names for the tests, so the runs that it is compared with must too.
        wrapped = self.baseline.suite is None or self.baseline.suite.wrapped
        run = run_suite(commands, tree, key[0], selection, sought, may_fail, wrapped)
        if run.partial and may_fail is not None:
            return run
        if not run.partial and run.tests:
            self._ran_all.add(key)
            key = (key[0], _ALL)
        commands.runs[tree.id, *key] = run
        if tree == self.snapshot:
            self._compare(key, run, is_suite=not command)
        return run

    def whole_run(self, commands: CommandRunner, tree: Tree) -> SuiteRun | None:
        """The whole suite on this tree, if these commands have run it."""
        return commands.runs.get((tree.id, *self._key((), "", tree)))

    def take_over(self, commands: CommandRunner, tree: Tree, run: SuiteRun) -> None:
        """Lets these commands use a run of the whole suite that an earlier verdict made on this tree."""
        commands.runs[tree.id, run.command, _ALL] = run

    def before(self, commands: CommandRunner, command: str) -> SuiteRun:
        """What a command does on the snapshot."""
        return self.first_on_snapshot(commands, (), command)

    def first_on_snapshot(
        self, commands: CommandRunner, select: Sequence[str], command: str = ""
    ) -> SuiteRun:
        if seen := self._seen.get(self._key(select, command, self.snapshot)):
            return seen[0]
        return self.run(commands, self.snapshot, select, command)

    def observe(
        self,
        commands: CommandRunner,
        doubted: Iterable[str],
        select: Sequence[str],
        runs: int,
        seconds: float,
        command: str = "",
        least: int = 2,
    ) -> None:
        """Repeat one command on the snapshot, until the doubted tests have shown themselves flaky."""
        doubted = set(doubted)
        for _ in range(runs):
            key = self._key(select, command, self.snapshot)
            seen = self._seen.get(key, [])
            if not doubted - self.flaky or len(seen) >= runs:
                return
            if len(seen) >= least and sum(run.seconds for run in seen) >= seconds:
                return
            if (
                seen and select and self.is_slow and key[1] == _ALL
            ):  # a part was asked for, and all is too dear
                return
            self.run(commands, self.snapshot, select, command, again=True)

    def command_for(self, name: str) -> str:
        return command_for(name, self.baseline.suite, self.snapshot)

    def _compare(self, key: _Key, run: SuiteRun, is_suite: bool) -> None:
        """Only runs of one command are compared: a test that fails alone may need another before it."""
        seen = self._seen.setdefault(key, [])
        seen.append(run)
        if not run.stopped and not seen[0].stopped:
            self.flaky |= (passes(seen[0]) ^ passes(run)) - {WHOLE_SUITE}
        if is_suite and not seen[0].runner and seen[0].succeeded != run.succeeded:
            self.flaky.add(WHOLE_SUITE)

    def _key(self, select: Sequence[str], command: str, tree: Tree) -> _Key:
        suite = self.baseline.suite
        own = suite.command if suite else PYTEST
        if not command:
            others = (each for each in map(self.command_for, select) if each != own)
            command = next(others, own)
        is_own = suite is not None and command == own
        key = (command, selection_for(select, suite if is_own else None, tree, is_own and self.can_narrow))
        return (command, _ALL) if key in self._ran_all else key
