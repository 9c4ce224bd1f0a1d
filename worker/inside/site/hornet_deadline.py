"""Makes a test that hangs fail by itself, so that the others still run and its traceback shows where it was."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any

SECONDS = int(os.environ.get("HORNET_TEST_SECONDS", "0"))
__unittest = True  # keeps this module out of unittest's tracebacks


class TestTimeout(AssertionError):
    pass


def _expire(number: int, frame: Any) -> None:
    raise TestTimeout(f"the test did not end within {SECONDS} s, in {frame.f_code.co_name}")


@contextlib.contextmanager
def deadline() -> Iterator[None]:
    """The alarm repeats, since the code under test may catch the first. A project's own alarm comes first."""
    is_ours = (
        threading.current_thread() is threading.main_thread() and not signal.getitimer(signal.ITIMER_REAL)[0]
    )
    if not SECONDS or not is_ours:
        yield
        return
    before = signal.signal(signal.SIGALRM, _expire)
    signal.setitimer(signal.ITIMER_REAL, SECONDS, 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def watch_unittest() -> None:
    """Pytest runs a TestCase through the same method."""
    import unittest

    original = unittest.TestCase._callTestMethod  # type: ignore[attr-defined]

    def call(test: Any, method: Any) -> None:
        with deadline():
            original(test, method)

    unittest.TestCase._callTestMethod = call  # type: ignore[attr-defined]
