"""Reports every test of unittest's text runner, however the project's own command starts it."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Iterator

from hornet_outcomes import claim, relative

TYPE_CHECKING = False  # importing `typing` would slow down every Python process of a suite
if TYPE_CHECKING:
    from typing import Any


def cases(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for child in suite:
            yield from cases(child)
    else:
        yield suite


def name(test: Any) -> str:
    """In pytest's form, `path::Class::method`, so that manifests need only one."""
    kind = type(test)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if kind.__name__ in ("_FailedTest", "ModuleSkipped"):  # stands for a module that was not loaded
        return f"{test._testMethodName.replace('.', '/')}.py"
    # The standard library lies inside the project when a conda environment does.
    if (
        not file
        or relative(file).startswith("..")
        or kind.__module__.split(".")[0] in ("unittest", "doctest")
    ):
        return str(test.id())
    # A class whose instances are made from data tells them apart by an id of its own.
    variant = "" if kind.id is unittest.TestCase.id else f"[{test.id()}]"
    return f"{relative(file)}::{kind.__qualname__}::{test._testMethodName}{variant}"


def select(suite: Any, outcomes: Any) -> int | None:
    """Leaves only the selected tests in the suite, and returns the first place that one of them has.

    The suites themselves stay, as a project's own kind may prepare for its tests.
    """
    if not isinstance(suite, unittest.TestSuite):
        return outcomes.place_of(name(suite))  # type: ignore[no-any-return]
    kept: list[tuple[int, Any]] = []
    for child in suite:
        place = select(child, outcomes)
        if place is not None:
            kept.append((place, child))
    if outcomes.in_order:
        kept.sort(key=lambda pair: pair[0])
    suite._tests = [child for _, child in kept]
    return min((place for place, _ in kept), default=None)


def watch() -> None:
    if "HORNET_GIVEN" in os.environ:
        __import__("hornet_variables").report()
    original = unittest.TextTestRunner.run

    def run(runner: Any, suite: Any) -> Any:
        outcomes = claim("unittest")
        if outcomes is None:
            return original(runner, suite)
        if outcomes.selected:
            outcomes.note_partial()
            select(suite, outcomes)
        for test in cases(suite):
            outcomes.record(name(test), "never reached")
        outcomes.start_clock()
        subtests: list[tuple[str, bool]] = []

        class Result(runner.resultclass):  # type: ignore[misc]
            def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
                super().addSubTest(test, subtest, error)
                subtests.append((subtest._subDescription(), error is None))

            def addSuccess(self, test: Any) -> None:
                super().addSuccess(test)
                subtests.clear()
                outcomes.record(name(test), "passed")

            def stopTest(self, test: Any) -> None:
                super().stopTest(test)
                outcomes.record_time(name(test))
                if subtests:
                    outcomes.record_subtests(name(test), subtests)
                    subtests.clear()
                for failed, _ in (*self.failures[-1:], *self.errors[-1:]):
                    if getattr(failed, "test_case", failed) is test and outcomes.ends_the_run(name(test)):
                        self.stop()

            def addUnexpectedSuccess(self, test: Any) -> None:
                self.addSuccess(test)
                outcomes.mark(name(test), "unexpected pass")

            def addExpectedFailure(self, test: Any, error: Any) -> None:
                super().addExpectedFailure(test, error)
                outcomes.mark(name(test), "expected failure")

        runner.resultclass, runner.failfast = Result, False
        if "HORNET_COVERAGE" in os.environ:
            suite = __import__("hornet_coverage").follow_unittest(runner, cases(suite), name)
        screen = sys.modules.get("hornet_screen")
        if screen:
            screen.before_tests()
        result = original(runner, suite)
        if screen:
            screen.after_tests()
        for outcome, tests in (
            ("skipped", result.skipped + result.expectedFailures),
            ("failed", result.failures + result.errors),
        ):
            for test, detail in tests:
                outcomes.record(name(getattr(test, "test_case", test)), outcome, detail)
        return result

    unittest.TextTestRunner.run = run  # type: ignore[method-assign, assignment]
