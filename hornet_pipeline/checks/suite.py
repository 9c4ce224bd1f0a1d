"""Running the project's tests, and telling a broken test from a flaky one."""

import json
from collections.abc import Iterable, Sequence

from hornet_pipeline.checks.bench import Bench, report_lines
from hornet_pipeline.checks.detect import PYTEST
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.source.tree import Tree

WHOLE_SUITE = "(the suite)"
"""Stands for the suite's exit code, which is judged like one more test."""
_OUTCOMES = ("passed", "failed", "skipped", "deselected", "never reached")


def covers(name: str, test: str) -> bool:
    """Whether a test, class, file or folder, as a manifest names it, includes this test."""
    return name in (".", test) or test.startswith((f"{name}::", f"{name}/", f"{name}["))


def run_suite(bench: Bench, tree: Tree, command: str, select: Sequence[str] = ()) -> SuiteRun:
    env = {"HORNET_WATCH_TESTS": "1", "PYTEST_PLUGINS": "hornet_pytest", "HORNET_SELECT": json.dumps(select)}
    ran = bench.run(tree, command, env=env)
    runner, tests, details = None, dict[str, str](), dict[str, str]()
    for line in report_lines(ran):
        if line.get("runner") in ("pytest", "unittest"):
            runner = runner or line["runner"]
        test = line.get("test")
        # A command may run a test twice; one failure stands.
        if isinstance(test, str) and line.get("outcome") in _OUTCOMES and tests.get(test) != "failed":
            tests[test], details[test] = line["outcome"], str(line.get("detail", ""))
    details = {test: detail for test, detail in details.items() if detail}
    stopped = bench.why_stopped(ran)
    output = f"{ran.output}\nError: the command {stopped}." if stopped else ran.output
    return SuiteRun(command, ran.succeeded, ran.exit, output, ran.seconds, runner, tests, details)


def passes(run: SuiteRun) -> set[str]:
    # Where tests are seen one by one, those that failed explain the exit code.
    explained = run.succeeded or bool(run.runner and run.having("failed"))
    return {*run.having("passed"), *([WHOLE_SUITE] if explained else [])}


def take_baseline(bench: Bench, snapshot: Tree, command: str | None) -> Baseline:
    if command is None:
        return Baseline(None)
    tests = Tests(snapshot, Baseline(run := run_suite(bench, snapshot, command)))
    if (
        run.seconds < 5 and not run.nothing_passes
    ):  # a slower suite is repeated only when a verdict hangs on it
        tests.observe(bench, (test for test in run.having("failed") if "::" in test), (), runs=3, seconds=5)
    return Baseline(run, tuple(sorted(tests.flaky)), tuple(sorted(bench.touched)))


class Tests:
    """The project's tests, and what is known of them on the untouched snapshot."""

    def __init__(self, snapshot: Tree, baseline: Baseline) -> None:
        self.snapshot, self.baseline = snapshot, baseline
        self.flaky = set(baseline.flaky)
        self._seen: dict[tuple[str, ...], list[SuiteRun]] = {(): [baseline.suite] if baseline.suite else []}

    def run(self, bench: Bench, tree: Tree, select: Sequence[str] = ()) -> SuiteRun:
        """The whole suite, or these tests, through the project's own command where that can run them."""
        suite = self.baseline.suite
        own = suite and (suite.runner or not select)
        return run_suite(bench, tree, suite.command if suite and own else PYTEST, select[:200])

    def observe(
        self, bench: Bench, doubted: Iterable[str], select: Sequence[str], runs: int, seconds: float
    ) -> None:
        """Repeat one command on the snapshot, until the doubted tests have shown themselves flaky.

        Only runs of the same command are compared: a test that fails alone may need another before it.
        """
        seen, doubted = self._seen.setdefault(tuple(select), []), set(doubted)
        while (
            doubted - self.flaky
            and len(seen) < runs
            and (len(seen) < 2 or sum(r.seconds for r in seen) < seconds)
        ):
            seen.append(self.run(bench, self.snapshot, select))
            self.flaky |= (passes(seen[0]) ^ passes(seen[-1])) - {WHOLE_SUITE}
            if not seen[0].runner and seen[0].succeeded != seen[-1].succeeded:
                self.flaky.add(WHOLE_SUITE)

    def broken(self, bench: Bench, tree: Tree, run: SuiteRun, retire: Sequence[str]) -> list[str]:
        """The tests that passed at the baseline and do not now."""
        before = self.baseline.suite
        assert before
        expected = set(before.having("passed")) | ({WHOLE_SUITE} if before.succeeded else set())
        lost = {test for test in expected - passes(run) if not any(covers(name, test) for name in retire)}
        # When retiring leaves nothing to run, pytest says so with exit 5.
        lost -= {WHOLE_SUITE} if retire and run.runner and run.exit == 5 else set()
        if not lost or (run.runner and not lost & {*run.having("failed"), WHOLE_SUITE} and len(lost) > 20):
            return sorted(lost)
        self.observe(bench, lost, (), runs=4, seconds=20)
        if doubted := lost - (self.flaky - {WHOLE_SUITE}):
            again = passes(self.run(bench, tree, [] if WHOLE_SUITE in doubted else sorted(doubted)))
            if (
                doubted <= again
            ):  # so it comes and goes here; if it never does on the snapshot, the change is to blame
                self.observe(bench, doubted, (), runs=16, seconds=120)
            # An exit code cannot say which test failed, so even a flaky suite must be seen to pass.
            excused = self.flaky - ({WHOLE_SUITE} - again)
            return sorted(doubted - excused, key=lambda test: (test == WHOLE_SUITE, test))
        return []
