"""Reports the lines of the project that each test runs: failing tests first, then others while there is time."""

from __future__ import annotations

import os
import sys
import threading
import unittest
from collections.abc import Callable, Iterable
from json import dumps, loads  # bound now, as a test may patch the modules
from os import getcwd, times, write
from os.path import join, normpath, realpath
from typing import Any

_IS_FUNCTION = 1  # in co_flags; modules and class bodies lack it
_LINES_BETWEEN_CLOCK_READINGS = 10_000
_DESCRIBERS = ("_pytest", "unittest", "reprlib", "pprint")
_DEPENDENCIES = ("/site-packages/", "/dist-packages/")


class TooSlow(BaseException):
    """Ends a test that loops, so that its lines are reported and the others run."""


class Recorder:
    def __init__(self) -> None:
        asked = loads(os.environ.pop("HORNET_COVERAGE"))
        self._failing = tuple(name + end for name in asked["failing"] for end in ("::", "/", "[", "\0"))
        self._failing_files = {name.partition("::")[0] for name in asked["failing"]}
        self._asked = asked
        root = os.environ["HORNET_ROOT"]
        self._roots = (f"{root}/", f"{realpath(root)}/")
        self._report = os.open(os.environ["HORNET_REPORT"], os.O_WRONLY | os.O_APPEND)
        self._paths: dict[str, str] = {}
        self._suspects: set[Any] = set()
        """Code that failing tests ran. No other is followed in the other tests."""
        self._started: float | None = None
        self._passed = self._count = 0

    def in_order(self, tests: Iterable[Any], name_of: Callable[[Any], str]) -> list[Any]:
        """The failing tests, the others in their files, and the rest."""
        failing, near, rest = [], [], []
        for test in tests:
            name = name_of(test)
            if self._is_failing(name):
                failing.append(test)
            elif name.partition("::")[0] in self._failing_files:
                near.append(test)
            else:
                rest.append(test)
        return failing + near + rest

    def has_enough(self) -> bool:
        if self._started is None:
            return False
        is_late = times().elapsed - self._started > self._asked["seconds"]
        return bool(is_late or self._passed >= self._asked["most_passing"])

    def start(self, test: str) -> None:
        # Tests freeze the clocks of the `time` module, and leave this one alone.
        now = times().elapsed
        if self._started is None:
            self._started = now
        self._test, self._is_suspect = test, self._is_failing(test)
        self._deadline = now + self._asked["test_seconds"]
        self._lines: set[tuple[str, int]] = set()
        self._is_describing = False
        self._earlier = sys.gettrace()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def stop(self, passed: bool) -> None:
        sys.settrace(self._earlier)
        threading.settrace(None)
        if not passed and not self._is_suspect:  # It may have another cause.
            return
        ran: dict[str, list[int]] = {}
        for file, line in self._lines.copy():  # A thread may still be running.
            ran.setdefault(self._paths[file], []).append(line)
        if ran:
            self._passed += passed
            write(
                self._report, dumps({"covered_by": self._test, "passed": passed, "ran": ran}).encode() + b"\n"
            )

    def _is_failing(self, test: str) -> bool:
        return f"{test}\0".startswith(self._failing)

    def _path_of(self, file: str) -> str:
        """Empty for a file that is not the project's."""
        if not file.startswith(("/", "<")):
            file = join(getcwd(), file)
        file = normpath(file)
        for root in self._roots:
            if file.startswith(root) and not any(folder in file for folder in _DEPENDENCIES):
                return file[len(root) :]
        return ""

    def _on_call(self, frame: Any, event: str, argument: object) -> Any:
        code = frame.f_code
        path = self._paths.get(code.co_filename)
        if path is None:
            path = self._paths[code.co_filename] = self._path_of(code.co_filename)
        if not path or not code.co_flags & _IS_FUNCTION or self._is_describing:
            return None
        if code.co_name == "__repr__" and _is_runner(frame.f_back):
            self._is_describing = True
            return self._until_described
        if self._is_suspect:
            self._suspects.add(code)
        elif self._suspects and code not in self._suspects:
            return None
        return self._on_line

    def _on_line(self, frame: Any, event: str, argument: object) -> Any:
        if event == "line":
            self._lines.add((frame.f_code.co_filename, frame.f_lineno or 0))
            self._count += 1
            if self._count % _LINES_BETWEEN_CLOCK_READINGS == 0 and times().elapsed > self._deadline:
                raise TooSlow
        return self._on_line

    def _until_described(self, frame: Any, event: str, argument: object) -> Any:
        """The runner describes values only when a test has failed, which would make that code look guilty."""
        if event == "return":
            self._is_describing = False
        return self._until_described


def _is_runner(frame: Any) -> bool:
    return frame is not None and str(frame.f_globals.get("__name__")).partition(".")[0] in _DESCRIBERS


def follow_unittest(runner: Any, tests: Iterable[Any], name_of: Callable[[Any], str]) -> unittest.TestSuite:
    """Makes the runner record each test, and gives the suite that it should run."""
    recorder = Recorder()

    class Result(runner.resultclass):  # type: ignore[misc]
        def startTest(self, test: Any) -> None:
            super().startTest(test)
            self.hornet_passed = False
            recorder.start(name_of(test))

        def addSuccess(self, test: Any) -> None:
            super().addSuccess(test)
            self.hornet_passed = True

        def stopTest(self, test: Any) -> None:
            if hasattr(self, "hornet_passed"):  # Some versions of Python do not start a skipped test.
                recorder.stop(self.hornet_passed)
                del self.hornet_passed
            super().stopTest(test)
            if recorder.has_enough():
                self.stop()

    runner.resultclass = Result
    return unittest.TestSuite(recorder.in_order(tests, name_of))
