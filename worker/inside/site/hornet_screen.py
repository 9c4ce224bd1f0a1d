"""Runs the chosen tests once for each version of one file, and starts pytest or unittest only once.

It is imported before any of the project's code: by pytest as a plugin, and for unittest by sitecustomize.py.
Where it can, it also collects the tests only once, and swaps the changed functions' code in a fork.
Any other version gets a fork that goes on as an ordinary run.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import base64
import contextlib
import gc
import inspect
import json
import os
import signal
import sys
import time
from types import CodeType, FrameType, FunctionType
from typing import Any

_LEAST_CPU_SECONDS = 1.5


class _Screen:
    def __init__(self) -> None:
        request = json.load(sys.stdin)
        self.file = os.path.join(os.environ["HORNET_ROOT"], request["path"])
        self.versions = [base64.b64decode(version) for version in request["versions"]]
        self.seconds = request["seconds"]
        self.report = os.open(os.environ["HORNET_REPORT"], os.O_WRONLY | os.O_APPEND)
        self.done, self.done_writer = os.pipe()
        self.is_collecting = False
        self.called: set[CodeType] = set()
        """Code of the file that ran before the tests. Swapping it would come too late."""

    def start(self) -> None:
        """Returns only in a fork."""
        if any(getattr(module, "__file__", None) == self.file for module in list(sys.modules.values())):
            os._exit(0)  # The project is itself a plugin. The controller then tries one version at a time.
        sys.dont_write_bytecode = False  # so that only the first fork compiles the tests
        if self.file.endswith(".py") and _is_fork(self.seconds * (len(self.versions) + 1)):
            self.is_collecting = True
            sys.setprofile(self._note_call)
            return
        os.write(self.done_writer, b"\n")
        done = os.read(self.done, 2**16).decode().split()
        for number in range(len(self.versions)):
            if str(number) not in done:
                self._put_in_place(number)
                if _is_fork(self.seconds):
                    return
        os._exit(0)

    def swap_each_version(self) -> None:
        """Returns only in a fork, whose tests are ready to run."""
        sys.setprofile(None)
        with open(self.file, "rb") as original:
            old = _compiled(original.read(), self.file)
        live = [each for each in gc.get_objects() if type(each) is FunctionType]
        live = [each for each in live if each.__code__.co_filename == self.file]
        slowest = 0.0
        for number, version in enumerate(self.versions):
            swaps = _swaps(old, _compiled(version, self.file), live, self.called)
            if swaps is None:
                continue
            self._put_in_place(number)
            os.write(self.done_writer, f"{number} ".encode())
            started, cpu_seconds = time.monotonic(), _LEAST_CPU_SECONDS + 5 * slowest
            if _is_fork(self.seconds):
                for function, code in swaps:
                    function.__code__ = code
                if slowest:  # Many versions loop for ever. The signal ends the process.
                    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
                return
            if time.monotonic() - started < (cpu_seconds if slowest else self.seconds):
                slowest = max(slowest, time.monotonic() - started)
        os._exit(0)

    def _note_call(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "call" and frame.f_code.co_filename == self.file:
            self.called.add(frame.f_code)

    def _put_in_place(self, number: int) -> None:
        with open(self.file, "wb") as written:
            written.write(self.versions[number])
        os.utime(
            self.file, (number + 1, number + 1)
        )  # a time of its own outdates the last version's bytecode
        os.write(self.report, json.dumps({"version": number}).encode() + b"\n")


def _is_fork(seconds: float) -> bool:
    """True in the fork. The parent first waits for it, and kills it after so long."""
    child, deadline = os.fork(), time.monotonic() + seconds
    if child == 0:
        os.setpgid(0, 0)
        return True
    while not os.waitpid(child, os.WNOHANG)[0]:
        if time.monotonic() > deadline:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
        time.sleep(0.002)
    return False


def _compiled(source: bytes, file: str) -> list[CodeType]:
    """The module, its classes, and their functions. Empty if it does not compile."""
    try:
        found = [compile(source, file, "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return []
    for code in found:  # the list grows
        if not _is_function(code):
            found.extend(each for each in code.co_consts if isinstance(each, CodeType))
    return found


def _is_function(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_NEWLOCALS)


def _meaning(code: CodeType) -> object:
    """Without its place in the file. That of a class or a module leaves out what it defines."""
    constants = []
    for constant in code.co_consts:
        if not isinstance(constant, CodeType):
            constants.append(repr(constant))
        elif _is_function(code):
            constants.append(repr(_meaning(constant)))
    return code.co_name, code.co_code, code.co_names, code.co_varnames, code.co_flags, constants


def _swaps(
    old: list[CodeType], new: list[CodeType], live: list[FunctionType], called: set[CodeType]
) -> list[tuple[FunctionType, CodeType]] | None:
    """None unless the version differs only within functions that exist, and have not run yet."""
    if not new or len(old) != len(new):
        return None
    swaps = []
    for before, after in zip(old, new):  # noqa: B905
        if _meaning(before) == _meaning(after):
            continue
        functions = [function for function in live if function.__code__ == before]
        is_same_sort = (before.co_freevars, before.co_flags) == (after.co_freevars, after.co_flags)
        if not functions or not is_same_sort or before in called:
            return None
        swaps += [(function, after) for function in functions]
    return swaps


def pytest_sessionstart(session: Any) -> None:
    if _screen:
        session.config.option.tbstyle = "no"


def pytest_runtestloop() -> None:
    before_tests()


def pytest_sessionfinish() -> None:
    after_tests()


def before_tests() -> None:
    if _screen and _screen.is_collecting:
        _screen.swap_each_version()


def after_tests() -> None:
    if _screen:
        os._exit(0)  # Every pass is in the report, and tidying up would take longer than the tests.


_screen = _Screen() if os.environ.pop("HORNET_SCREEN", None) else None
if _screen:
    _screen.start()
