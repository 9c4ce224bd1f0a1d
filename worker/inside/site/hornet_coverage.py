"""Reports what each test runs of the project: failing tests first, then others while there is time.

It calls none of the project's code, not even a `__repr__`, an `__eq__` or a `__len__`.
"""

from __future__ import annotations

import ast
import os
import sys
import threading
import unittest
from collections.abc import Callable, Iterable
from functools import lru_cache
from json import dumps, loads  # bound now, as a test may patch the modules
from os import getcwd, times, write
from os.path import join, normpath, realpath
from typing import Any

_IS_FUNCTION = 1  # in co_flags; modules and class bodies lack it
_HAS_STAR_ARGS, _HAS_STAR_KEYWORDS = 4, 8
_LINES_BETWEEN_CLOCK_READINGS = 10_000
_DESCRIBERS = ("_pytest", "unittest", "reprlib", "pprint")
_DEPENDENCIES = ("/site-packages/", "/dist-packages/")
# By identity, and past the class's own attributes: a metaclass may define hashing, equality and `__name__`.
_PLAIN = {id(kind) for kind in (int, float, str, bytes, list, tuple, dict, set)}
_name_of_class = type.__dict__["__name__"].__get__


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
        self._given: set[tuple[str, int, str, str]] = set()
        self._file = test.partition("::")[0]
        self._assertions = _assertions_in(self._roots[0] + self._file) if self._is_suspect else {}
        self._latest: set[tuple[str, int]] = set()
        """What has run since an assertion last held."""
        self._has_held = self._is_describing = False
        self._earlier = sys.gettrace()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def stop(self, passed: bool) -> None:
        sys.settrace(self._earlier)
        threading.settrace(None)
        if not passed and not self._is_suspect:  # It may have another cause.
            return
        if not self._lines:
            return
        self._passed += passed
        given: dict[str, list[tuple[int, str, str]]] = {}
        for path, line, parameter, kind in self._given.copy():
            given.setdefault(path, []).append((line, parameter, kind))
        trace = {
            "covered_by": self._test,
            "passed": passed,
            "ran": self._by_path(self._lines),
            "given": given,
        }
        if not passed:
            trace["ran_last"] = self._by_path(self._latest)
        write(self._report, dumps(trace).encode() + b"\n")

    def _by_path(self, lines: set[tuple[str, int]]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for file, line in lines.copy():  # A thread may still be running.
            found.setdefault(self._paths[file], []).append(line)
        return found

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
        # A generator is also "called" each time that it resumes.
        if frame.f_lineno == code.co_firstlineno and not code.co_name.startswith("<"):
            self._note_arguments(path, frame)
        if not self._is_suspect:
            return self._on_line
        return self._watching_assertions() if path == self._file else self._on_suspect_line

    def _note_arguments(self, path: str, frame: Any) -> None:
        code, values = frame.f_code, frame.f_locals
        count = code.co_argcount + code.co_kwonlyargcount
        count += bool(code.co_flags & _HAS_STAR_ARGS) + bool(code.co_flags & _HAS_STAR_KEYWORDS)
        for parameter in code.co_varnames[:count]:
            self._given.add((path, code.co_firstlineno, parameter, _kind_of(values.get(parameter))))

    def _on_line(self, frame: Any, event: str, argument: object) -> Any:
        if event == "line":
            self._lines.add((frame.f_code.co_filename, frame.f_lineno or 0))
            self._count += 1
            if self._count % _LINES_BETWEEN_CLOCK_READINGS == 0 and times().elapsed > self._deadline:
                raise TooSlow
        return self._on_line

    def _on_suspect_line(self, frame: Any, event: str, argument: object) -> Any:
        if event == "line":
            if self._has_held:  # Not sooner: several assertions may look at the result of one call.
                self._latest, self._has_held = set(), False
            self._latest.add((frame.f_code.co_filename, frame.f_lineno or 0))
            self._on_line(frame, event, argument)
        return self._on_suspect_line

    def _watching_assertions(self) -> Any:
        """For one call in the test's own file. An assertion has held if it is left without an exception."""
        within = None

        def on_event(frame: Any, event: str, argument: object) -> Any:
            nonlocal within
            if event == "exception":
                within, self._has_held = None, False
            else:
                now = self._assertions.get(frame.f_lineno) if event == "line" else None
                if within is not None and now != within:
                    self._has_held = True
                within = now
            if event == "line":  # With doctests, this file is the code under test too.
                self._latest.add((frame.f_code.co_filename, frame.f_lineno or 0))
                self._on_line(frame, event, argument)
            return on_event

        return on_event

    def _until_described(self, frame: Any, event: str, argument: object) -> Any:
        """The runner describes values only when a test has failed, which would make that code look guilty."""
        if event == "return":
            self._is_describing = False
        return self._until_described


def _kind_of(value: Any) -> str:
    """Its class, and whether it is true, where that can be told without running the project's code."""
    kind = type(value)
    name: str = _name_of_class(kind)
    if kind is bool:
        return str(value)
    if id(kind) in _PLAIN and not value:
        return f"empty {name}"
    return name


@lru_cache
def _assertions_in(file: str) -> dict[int, int]:
    """For each line of an assertion, the line on which that starts."""
    try:
        with open(file, "rb") as source:
            module = ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):  # A doctest's file need not be Python.
        return {}
    starts = {}
    for node in ast.walk(module):
        if isinstance(node, ast.stmt) and _is_assertion(node):
            starts.update(dict.fromkeys(range(node.lineno, (node.end_lineno or 0) + 1), node.lineno))
    return starts


def _is_assertion(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        called = statement.value.func
        return str(getattr(called, "attr", None) or getattr(called, "id", "")).startswith("assert")
    return isinstance(statement, ast.Assert)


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
