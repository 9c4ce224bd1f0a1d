"""Has pytest run the tests first that are likeliest to reach the change, and none for long.

It has no assertions, so: PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import signal
import sys
from functools import cache
from typing import Any

import pytest

from . import ROOT
from .recording import RECORDER

_SHARE_OF_A_TEST = 0.08


def pytest_configure(config: Any) -> None:
    os.environ.pop("PYTEST_PLUGINS", None)
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.tbstyle = "no"
    config.option.dist = "no"


def _is_own(item: Any) -> bool:
    return RECORDER.is_own_test(os.path.relpath(item.fspath, ROOT), item.name.partition("[")[0])


@cache
def _text_of(file: str) -> str:
    with open(file, errors="replace") as source:
        return source.read()


def pytest_collection_modifyitems(items: list[Any]) -> None:
    names = RECORDER.request["names"]
    turns: dict[str, int] = {}

    def rank(item: Any) -> tuple[bool, bool, int]:
        used = getattr(getattr(getattr(item, "function", None), "__code__", None), "co_names", ())
        family = item.nodeid.partition("[")[0]
        turns[family] = turns.get(family, 0) + 1
        in_test = (at for at, name in enumerate(names) if name in used or name in item.nodeid)
        in_file = (len(names) + at for at, name in enumerate(names) if name in _text_of(str(item.fspath)))
        nearness = next(in_test, None)
        if nearness is None:
            nearness = next(in_file, 2 * len(names))
        return not _is_own(item), turns[family] > 40, nearness

    items.sort(key=rank)


def _skip(number: int, frame: object) -> None:
    pytest.skip("Hornet has seen enough of this test")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_setup(item: Any) -> Any:
    RECORDER.start(_is_own(item))
    yield
    sys.settrace(None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: Any) -> Any:
    signal.signal(signal.SIGVTALRM, _skip)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SHARE_OF_A_TEST * RECORDER.request["recording_seconds"])
    RECORDER.start(_is_own(item))
    yield
    sys.settrace(None)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
