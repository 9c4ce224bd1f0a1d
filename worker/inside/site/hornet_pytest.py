"""A pytest plugin that reports every test, however the project's own command starts pytest.

It has no assertions, so: PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from typing import Any

import pytest
from hornet_deadline import deadline
from hornet_outcomes import ROOT, Outcomes, claim, relative

UNEXPECTED_PASS = ("[XPASS(strict)]", "Unexpected success")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Any:
    """A strict xfail that passes has passed: it is its mark, which the change may not edit, that is out of date."""
    report = (yield).get_result()
    if report.failed and report.longreprtext.startswith(UNEXPECTED_PASS):
        report.outcome, report.longrepr, report.hornet_unexpected = "passed", None, True


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> Any:
    with deadline():
        yield


def pytest_configure(config: Any) -> None:
    is_helper = hasattr(config, "workerinput")
    # Xdist's helpers read the command line afresh, so they need this plugin too. A test's own pytest does not.
    if is_helper or getattr(config.option, "dist", "no") == "no":
        os.environ.pop("PYTEST_PLUGINS", None)
    outcomes = claim("pytest")
    if outcomes is None and not is_helper:
        return
    # One failure must not hide the state of the other tests.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.tbstyle = "short"
    if "HORNET_COVERAGE" in os.environ and (is_helper or getattr(config.option, "dist", "no") == "no"):
        config.pluginmanager.register(__import__("hornet_pytest_coverage").Coverage())
    if outcomes is None:
        return
    if outcomes.selected:
        outcomes.note_partial()
        paths = {f"{ROOT}/{name.partition('::')[0]}" for name in outcomes.selected}
        config.args[:] = sorted(filter(os.path.exists, paths)) or config.args
    config.pluginmanager.register(Watcher(config, outcomes))


class Watcher:
    def __init__(self, config: Any, outcomes: Outcomes) -> None:
        self.rootdir = str(config.rootdir)
        self.files: dict[str, str] = {}
        self.outcomes = outcomes
        self.selected = tuple(outcomes.selected)
        self.session: Any = None
        """Once it has started a test itself, which under xdist it never does."""
        self.states: dict[str, str] = {}
        self.subtests: dict[str, list[tuple[str, bool]]] = {}

    def name(self, node: Any) -> str:
        """From the project's top. Pytest's own names start at its rootdir, which need not hold the file."""
        file, separator, rest = str(node.nodeid).partition("::")
        return (self.files.get(node.nodeid) or relative(os.path.join(self.rootdir, file))) + separator + rest

    def locate(self, node: Any) -> None:
        self.files[node.nodeid] = relative(getattr(node, "path", None) or node.fspath)

    def record(self, node: Any, outcome: str, detail: str = "") -> None:
        self.states[node.nodeid] = outcome
        self.outcomes.record(self.name(node), outcome, detail)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        for item in items:
            self.locate(item)
        if self.selected:
            starts = tuple(name + end for name in self.selected for end in ("::", "/", "[", "\0"))
            items[:] = [item for item in items if f"{self.name(item)}\0".startswith(starts)]
        if self.outcomes.in_order:
            items.sort(key=lambda item: self.outcomes.place_of(self.name(item)) or 0)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self.locate(item)
            self.record(item, "never reached")

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in items:
            self.locate(item)
            self.record(item, "deselected")

    def pytest_collectstart(self, collector: Any) -> None:
        self.locate(collector)

    def pytest_runtest_protocol(self, item: Any) -> None:
        self.locate(item)  # again, since files outside the rootdir can share a name
        self.session = item.session

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.record(report, report.outcome, report.longreprtext)

    def follow_subtests(self, report: Any) -> None:
        if hasattr(report, "context") and not report.skipped:
            label = f"{report.context.msg or ''} {report.context.kwargs}".strip()
            self.subtests.setdefault(report.nodeid, []).append((label, report.passed))
        elif report.when == "teardown":
            subtests = self.subtests.pop(report.nodeid, None)
            if subtests and self.states.get(report.nodeid) == "failed":
                self.outcomes.record_subtests(self.name(report), subtests)

    def pytest_runtest_logreport(self, report: Any) -> None:
        """A test has passed only once its teardown has, and none of its subtests failed."""
        settled = self.states.get(report.nodeid) in ("failed", "skipped")
        self.follow_subtests(report)
        if report.duration >= 0.001 and not hasattr(report, "context"):
            self.outcomes.record_time(self.name(report), report.duration)
        if report.failed:
            if self.session and self.outcomes.ends_the_run(self.name(report)):
                self.session.shouldfail = "stopping after the first broken test"
            if self.states.get(report.nodeid) != "failed":
                self.record(report, "failed", report.longreprtext)
        elif report.skipped:
            if not settled and not hasattr(report, "context"):  # a skipped subtest is not a skipped test
                self.record(report, "skipped", report.longreprtext)
                if hasattr(report, "wasxfail"):
                    self.outcomes.mark(self.name(report), "expected failure")
        elif report.when == "setup":
            self.states[report.nodeid] = "started"
        elif report.when == "call" and not settled:
            self.states[report.nodeid] = "called"
            if hasattr(report, "hornet_unexpected"):
                self.outcomes.mark(self.name(report), "unexpected pass")
        elif report.when == "teardown" and self.states.get(report.nodeid) == "called":
            self.record(report, "passed")
