"""Joins hornet_coverage.py to pytest. It has no assertions, so: PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Any

import pytest
from hornet_coverage import Recorder
from hornet_outcomes import relative


def _name(item: Any) -> str:
    _, separator, rest = str(item.nodeid).partition("::")
    return str(relative(getattr(item, "path", None) or item.fspath) + separator + rest)


class Coverage:
    def __init__(self) -> None:
        self._recorder = Recorder()
        self._passed = True

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = self._recorder.in_order(items, _name)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Any:
        self._passed = True
        self._recorder.start(_name(item))
        yield
        self._recorder.stop(self._passed)
        if self._recorder.has_enough():
            item.session.shouldstop = "Hornet has seen enough tests"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        self._passed = self._passed and report.passed
