"""Running the project's tests, and telling a broken test from a flaky one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hornet_pipeline.checks.commands import CommandRunner, shows
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.checks.runners.base import Part
from hornet_pipeline.checks.runners.python import PYTEST
from hornet_pipeline.checks.runners.table import runner_named
from hornet_pipeline.checks.testing.names import covers, file_of, unretired
from hornet_pipeline.checks.testing.newly_collected import (
    about_new_code,
    first_failures,
    ran,
    replaced_cases,
    with_additions_only,
)
from hornet_pipeline.checks.testing.outcomes import EVERY_TEST, Selection, run_suite
from hornet_pipeline.checks.testing.selecting import command_for, selection_for
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

NOT_RUN = ("skipped", "deselected")
_BOTH = {"passed", "failed"}
_MOST_CONFIRMED = 2
_SHARE_FOR_FLAKINESS = 0.25
"""Of a slow suite's time, what may go on a test that has been seen to come and go."""
WHOLE_SUITE = "(the suite)"
"""Stands for the suite's exit code, which is judged like one more test."""
SLOW_RUN, SLOW_TESTS = 5, 1
"""Seconds from which a suite is slow: for its command, or for its tests alone."""
_SPARE_SHARE = 0.01
_Key = tuple[str, Selection]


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


def _suite_last(tests: Iterable[str]) -> list[str]:
    return sorted(tests, key=lambda test: (test == WHOLE_SUITE, test))


def _passing(parts: Counter[Part]) -> int:
    return sum(times for (_, passed), times in parts.items() if passed)


class Tests:
    """The project's tests: which of them are flaky, and which a change has broken. No run is repeated needlessly."""

    def __init__(self, snapshot: Tree, baseline: Baseline) -> None:
        self.snapshot, self.baseline = snapshot, baseline
        self.flaky = set(baseline.flaky)
        self._seen: dict[_Key, list[SuiteRun]] = {}
        """Runs on the snapshot."""
        self._ran_all: set[_Key] = set()
        """Selections that the runner was seen to make nothing of."""
        suite = baseline.suite
        if suite:
            self._seen[suite.command, EVERY_TEST] = [suite]
        self.is_slow = bool(suite and _is_slow(suite))
        self.can_narrow = bool(suite and self.is_slow and _gains_by_selection(suite))
        """It is worth running a part of the suite, and that can be done."""
        self.spare_seconds = _spare_seconds(suite) if suite and self.is_slow else 20
        """What may go on looking for flakiness in a test that has shown none."""
        self.broken_before: list[str] = []
        """By earlier candidates, the latest first."""
        self.whole_runs: dict[str, SuiteRun] = {}
        """Of a slow suite, on each tree that has passed a verdict in this process."""
        self._is_moved = False

    @property
    def _suite(self) -> SuiteRun:
        """The baseline's run, where there must be one."""
        assert self.baseline.suite
        return self.baseline.suite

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
        if tree == self.snapshot and self.is_slow and key in self._seen:
            known = known or self._seen[key][0]
        if known and not again and shows(known, sought):
            return known
        selection = replace(key[1], in_order=bool(key[1].python)) if may_fail is not None else key[1]
        # A baseline of format 1 has other names for the tests, so the runs that it is compared with must too.
        wrapped = self.baseline.suite is None or self.baseline.suite.wrapped
        seconds = commands.suite_test_timeout if self._was_timed(key[0], select) else 0
        run = run_suite(commands, tree, key[0], selection, sought, may_fail, wrapped, test_timeout=seconds)
        if run.partial and may_fail is not None:
            return run
        if not run.partial and run.tests:
            self._ran_all.add(key)
            key = (key[0], EVERY_TEST)
        commands.runs[tree.id, *key] = run
        if tree == self.snapshot:
            self._compare(key, run, is_suite=not command)
        return run

    def _was_timed(self, command: str, select: Sequence[str]) -> bool:
        """Whether the baseline ran these tests, as far as they were there. A suite often leaves out slow ones."""
        suite = self.baseline.suite
        if not suite or command != suite.command:
            return False
        for name in select:
            is_there = self.snapshot.entry(file_of(name)) or self.snapshot.under(name)
            if is_there and name not in suite.durations:
                ran_then = (test for test, outcome in suite.tests.items() if outcome in _BOTH)
                if not any(covers(name, test) or covers(test, name) for test in ran_then):
                    return False
        return True

    def whole_run(self, commands: CommandRunner, tree: Tree) -> SuiteRun | None:
        """The whole suite on this tree, if these commands have run it."""
        return commands.runs.get((tree.id, *self._key((), "", tree)))

    def take_over(self, commands: CommandRunner, tree: Tree, run: SuiteRun) -> None:
        """Lets these commands use a run of the whole suite that an earlier verdict made on this tree."""
        commands.runs[tree.id, run.command, EVERY_TEST] = run

    def before(self, commands: CommandRunner, command: str = "", select: Sequence[str] = ()) -> SuiteRun:
        """The first run of that command, or of those tests, on the snapshot."""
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
            # A part was asked for, and all is too dear.
            if seen and select and self.is_slow and key[1] == EVERY_TEST:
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
        return (command, EVERY_TEST) if key in self._ran_all else key

    def on(self, source: Tree) -> "Tests":
        """For a later state of the user's own source, where tests may have come and gone."""
        moved = Tests(source, self.baseline)
        moved._seen.clear()
        moved._is_moved = True
        return moved

    def in_their_order(self, commands: CommandRunner, tree: Tree, select: Sequence[str]) -> SuiteRun:
        """A run of these tests. It is the whole suite's, if one of them ends otherwise alone than among the others."""
        run, before = self.run(commands, tree, select), self.baseline.suite
        if not before or self._is_moved or not run.partial or run.command != before.command:
            return run
        odd = {test for test in ran(run) if {run.tests[test], before.tests.get(test)} == _BOTH} - self.flaky
        if tree == self.snapshot:
            return before if odd else run
        # One that passes alone meets the whole suite later in the verdict.
        failing = odd.intersection(run.having("failed"))
        if failing and failing.intersection(self.before(commands, select=select).having("failed")):
            return self.run(commands, tree)
        return run

    def broken_parts(self, run: SuiteRun, retire: Sequence[str]) -> dict[str, str]:
        """Tests that failed before as well, each with a part of it that passed then and does not now."""
        before = self._suite
        found = {}
        for test in unretired(before.parts, retire):
            had, has = Counter(before.parts[test]), Counter(run.parts.get(test, ()))
            lost = [label for label, passed in had - has if passed]
            # A description may hold an address or a time, and so differ from run to run.
            failing = [label for label in lost if has[label, False] > had[label, False]]
            are_fewer = _passing(has) < _passing(had)
            if run.tests.get(test) == "failed" and test not in self.flaky and (failing or are_fewer):
                found[test] = (failing or lost)[0]
        return found

    def not_run_before(
        self, commands: CommandRunner, names: Sequence[str], select: Sequence[str]
    ) -> set[str]:
        """Those of the tests that the snapshot skips or deselects. `select` runs them."""
        before = self.baseline.suite
        if not before or not all(name in before.tests for name in names):
            before = self.before(commands, select=select)
        return {name for name in names if before.tests.get(name) in NOT_RUN}

    def broken(self, commands: CommandRunner, tree: Tree, run: SuiteRun, retire: Sequence[str]) -> list[str]:
        """Tests that passed at the baseline and do not now, and those that the change made or revealed and fails."""
        return (
            self.confirmed(commands, tree, run, retire)
            or self._lost(commands, tree, run, retire)
            or self._revealed(commands, tree, run, retire)
        )

    def confirmed(
        self, commands: CommandRunner, tree: Tree, run: SuiteRun, retire: Sequence[str]
    ) -> list[str]:
        """A slow suite's new failures, if one of them fails on its own here and passes on its own on the snapshot."""
        before = self.baseline.suite
        if not before or not self.can_narrow:
            return []
        passed = set(before.having("passed"))
        known = passed | (set(map(file_of, passed)) - set(before.having("failed")))
        suspects = [test for test in run.having("failed") if test in known and test not in self.flaky]
        suspects = [test for test in unretired(suspects, retire) if "::" in test or not retire]
        for test in suspects[:_MOST_CONFIRMED]:
            if self.run(commands, tree, [test], again=True).tests.get(test) != "failed":
                self.observe(commands, [test], [test], runs=16, seconds=_SHARE_FOR_FLAKINESS * before.seconds)
                continue
            alone = self.before(commands, select=[test])
            self.observe(commands, [test], [test], runs=4, seconds=self.spare_seconds, least=1)
            if test not in self.flaky and alone.tests.get(test) != "failed" and alone.having("passed"):
                self.broken_before = list(dict.fromkeys([test, *self.broken_before]))
                return [test, *(other for other in suspects if other != test and other not in self.flaky)]
        return []

    def _revealed(
        self, commands: CommandRunner, tree: Tree, run: SuiteRun, retire: Sequence[str]
    ) -> list[str]:
        """Failing tests that could not run before, where the change is seen to be at fault. The rest are a concern."""
        failing = unretired(first_failures(self._suite, run, tree, self.snapshot), retire)
        failing = [test for test in failing if test not in self.flaky]
        if not failing:
            return []
        blamed = about_new_code(failing, tree, self.snapshot)
        if len(blamed) < len(failing):
            with_old_code = with_additions_only(tree, self.snapshot)
            if with_old_code != tree:
                select = failing if self.is_slow else []
                blamed |= passes(self.run(commands, with_old_code, select)).intersection(failing)
        return sorted(blamed)

    def _lost(self, commands: CommandRunner, tree: Tree, run: SuiteRun, retire: Sequence[str]) -> list[str]:
        lost = set(unretired(self._expected(tree, run) - passes(run), retire))
        lost -= replaced_cases(lost, self._suite, run, tree, self.snapshot)
        if self._is_unexplained(run):
            lost.add(WHOLE_SUITE)
        if retire and run.exit == runner_named(run.runner).exit_with_no_tests:  # all were retired
            lost.discard(WHOLE_SUITE)
        vanished = run.runner and not lost & {*run.having("failed"), WHOLE_SUITE} and len(lost) > 20
        if not lost or vanished or run.stopped:  # no flaky test explains these, and asking again is dear
            return _suite_last(lost)
        if not self.is_slow:
            self.observe(commands, lost, (), runs=4, seconds=20)
        doubted = lost - (self.flaky - {WHOLE_SUITE})
        if not doubted:
            return []
        select = [] if WHOLE_SUITE in doubted else sorted(doubted)
        again = self._passes_again(commands, tree, select)
        # It comes and goes here. If it never does on the snapshot, the change is to blame.
        if doubted <= again:
            self.observe(commands, doubted, (), runs=16, seconds=120)
        # An exit code cannot say which test failed, so even a flaky suite must be seen to pass.
        excused = self.flaky - ({WHOLE_SUITE} - again)
        return _suite_last(doubted - excused)

    def _passes_again(self, commands: CommandRunner, tree: Tree, select: Sequence[str]) -> set[str]:
        run = self.run(commands, tree, select, again=True)
        return passes(run) - {WHOLE_SUITE} if self._is_unexplained(run) else passes(run)

    def _is_unexplained(self, run: SuiteRun) -> bool:
        """The suite fails now, and its only failing tests did not make it fail before."""
        before = self._suite
        failed = set(run.having("failed"))
        return before.succeeded and not run.succeeded and failed <= set(before.having("failed")) - self.flaky

    def _expected(self, tree: Tree, run: SuiteRun) -> set[str]:
        before = self._suite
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


def take_baseline(commands: CommandRunner, snapshot: Tree, command: str | None) -> Baseline:
    if command is None:
        return Baseline(None)
    run = run_suite(commands, snapshot, command, notes_variables=True)
    tests = Tests(snapshot, Baseline(run))
    # A slower suite is repeated only when a verdict hangs on it.
    if not tests.is_slow and not run.nothing_passes:
        failed = [test for test in run.having("failed") if "::" in test]
        tests.observe(commands, failed, (), runs=3, seconds=5)
    return Baseline(run, tuple(sorted(tests.flaky)), tuple(sorted(commands.touched)))
