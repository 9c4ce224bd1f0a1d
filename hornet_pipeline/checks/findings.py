"""What running checks finds. All of these are saved as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hornet_pipeline.checks.runners.base import Part
from hornet_pipeline.concerns import Concern, ConcernKind

GENERAL = "(general)"
"""The id of the gate that hard-coded answers fail. No check can have it."""
SAME_BEHAVIOUR = "(same behaviour)"


@dataclass(frozen=True)
class Measured:
    """What a `measure` check saw. Each number is the median of its runs."""

    command: str
    before: float | None
    """None if the old code was not run."""
    after: float
    runs: int


@dataclass(frozen=True)
class Finding:
    """The result of one check, or of one of Hornet's own gates."""

    id: str
    label: str
    passed: bool
    detail: str = ""
    """Why it failed, short enough for a prompt. A measure gives its numbers when it passes too."""
    output: str = ""
    observed: str | None = None
    """For an example that ran: `== value` or `raises Name`, as it would have to read to pass."""
    undefined: str | None = None
    """A name that the example needs and the project lacks."""
    ambiguous: bool = False
    """That name is undefined because several files define it."""
    raised: str | None = None
    """The exception that ended an example."""
    exit: int | None = None
    """For a command that ended by itself."""
    unpassed: dict[str, str] = field(default_factory=dict)
    """For a `test` check, each test that kept it from passing, with its outcome."""
    excused: dict[str, str] = field(default_factory=dict)
    """For a `test` check, each test that does not count, as the untouched source skips it too, with its outcome."""
    awaited: bool = False
    """The example calls an `async def`."""
    only_in_suite: bool = False
    """The `test` check passes alone, and fails in the whole suite."""
    measured: Measured | None = None

    @property
    def has_failed_test(self) -> bool:
        """A test ran and failed, as opposed to being absent or skipped."""
        return "failed" in self.unpassed.values()


@dataclass(frozen=True)
class SuiteRun:
    command: str
    succeeded: bool
    exit: int
    output: str
    seconds: float
    runner: str | None = None
    """The `TestRunner`'s name, when the tests were seen one by one."""
    tests: dict[str, str] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    stopped: str | None = None
    """Why Hornet ended it, if it did."""
    expected_failures: tuple[str, ...] = ()
    """Tests that failed, as they are marked to. They count as skipped."""
    unexpected_passes: tuple[str, ...] = ()
    """Tests that passed against such a mark. They count as passed, though their runner would fail them."""
    durations: dict[str, float] = field(default_factory=dict)
    """In seconds, of the tests that took a millisecond or more."""
    partial: bool = False
    """Hornet had the runner leave tests out, or stop early."""
    wrapped: bool = False
    """Runners other than Python's reported through Hornet's wrappers. In format 1 none did, and ids differ."""
    parts: dict[str, tuple[Part, ...]] = field(default_factory=dict)
    """Of failing tests, so that a part which fails already cannot hide one that a change breaks."""
    variables: dict[str, str] = field(default_factory=dict)
    """What the command itself set for Python, in a baseline. `[$NAME]` in a value stands for that variable."""

    def having(self, outcome: str) -> list[str]:
        return [test for test, state in self.tests.items() if state == outcome]

    @property
    def found_no_tests(self) -> bool:
        from hornet_pipeline.checks.runners.table import runner_named

        return (
            bool(self.runner)
            and not self.tests
            and self.exit in (0, runner_named(self.runner).exit_with_no_tests)
        )

    @property
    def nothing_passes(self) -> bool:
        return not self.having("passed") if self.runner else not self.succeeded


def listed(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def flaky_message(test: str) -> str:
    return f"This test is flaky, so Hornet ignores it: {test}"


@dataclass(frozen=True)
class Baseline:
    """The project's own tests on the untouched snapshot."""

    suite: SuiteRun | None
    flaky: tuple[str, ...] = ()
    touched: tuple[str, ...] = ()
    """Protected files that the suite writes to of its own accord."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Failing tests, each with a file that it needs, which the user has and the snapshot lacks."""
    test_timeout: int = 0
    """What the limit was raised to, for tests that are slow and do end."""
    causes: dict[str, str] = field(default_factory=dict)
    """Other tests that fail for want of something in the worker, each with the cause and its remedy."""

    @property
    def already_failing(self) -> list[str]:
        if self.suite is None:
            return []
        return [test for test in self.suite.having("failed") if test not in self.flaky]

    def summary(self) -> list[str]:
        suite = self.suite
        if suite is None:
            return ["No suite."]
        failing = self.already_failing
        if suite.runner:
            lines = [f"{suite.command}: {len(suite.having('passed'))} passed, {len(failing)} failed"]
        else:
            lines = [f"{suite.command}: exit {suite.exit}"]
        if suite.stopped:
            lines.append(f"It {suite.stopped}, so tests after that point guard nothing.")
        if self.test_timeout:
            lines.append(f"Some tests are slow and do end, so each gets {self.test_timeout} s.")
        for test in failing[:10]:
            cause, path = "", self.left_out.get(test)
            if path and not any(f"[{path}]" in line for line in lines):
                cause = f", for want of {path}, which is left out of the snapshot. Add: include: [{path}]"
            lines.append(f"Already fails: {test}{cause}")
        for cause in list(dict.fromkeys(self.causes.values()))[:5]:
            tests = [test for test in self.causes if self.causes[test] == cause]
            lines += f"Cannot run in the worker: {listed(tests)}, as {cause}".splitlines()
        lines.extend(map(flaky_message, self.flaky))
        return lines


@dataclass(frozen=True)
class Difference:
    call: str
    before: str
    after: str
    objection: str = ""
    """`crash`, `hang` or `unrelated`, for one that the goal does not seem to ask for."""


REMOVED_LINE = " (removed)"
"""Follows the number of a line that only the old code has."""


@dataclass(frozen=True)
class Behaviour:
    """How the new code compares with the old."""

    calls: int = 0
    """That ran changed lines, on both."""
    differences: tuple[Difference, ...] = ()
    """A few of different kinds, without the goal's own cases."""
    not_reached: tuple[str, ...] = ()
    """Changed lines that no compared call ran, as `path:line`."""
    not_compared: tuple[str, ...] = ()
    """Changed files that could not be run in this way."""
    differing: int = 0
    """How many of the calls differ."""

    @property
    def needed_no_call(self) -> bool:
        return self == Behaviour()


@dataclass(frozen=True)
class Verdict:
    tree: str
    findings: tuple[Finding, ...]
    suite: SuiteRun | None = None
    regressions: tuple[Finding, ...] = ()
    """Tests that a cell before the last has broken. They block nothing yet."""
    flaky: tuple[str, ...] = ()
    concerns: tuple[Concern, ...] = ()
    """Looked for only in a tree that has passed."""
    behaviour: Behaviour | None = None
    """For a finished change that has passed its checks."""

    def still_failing(self, baseline: Baseline) -> list[str]:
        """Those of the tests that failed before the change."""
        failed = set(self.suite.having("failed") if self.suite else ())
        return [test for test in baseline.already_failing if test in failed and test not in self.flaky]

    @property
    def is_hard_coded(self) -> bool:
        """Proven, and so a failure; or suspected, and so a concern."""
        is_suspected = any(concern.kind == ConcernKind.HARD_CODED for concern in self.concerns)
        return is_suspected or any(finding.id == GENERAL for finding in self.failures)

    @property
    def failures(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.passed)

    @property
    def passed(self) -> bool:
        return not self.failures
