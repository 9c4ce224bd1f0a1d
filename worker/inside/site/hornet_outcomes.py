"""How a test runner tells the controller about each test: one JSON object a line, the last one counts."""

from __future__ import annotations

import os
from json import dumps, loads  # bound now, as a test may patch the modules
from os import write
from time import monotonic

ROOT = os.environ.get("HORNET_ROOT", "")


class Outcomes:
    def __init__(self, runner: str) -> None:
        self._file = os.open(os.environ["HORNET_REPORT"], os.O_WRONLY | os.O_APPEND)
        self._write({"runner": runner})
        self.selected: list[str] = loads(os.environ.pop("HORNET_SELECT", "[]"))
        self._may_fail: list[str] | None = loads(os.environ.pop("HORNET_MAY_FAIL", "null"))
        self.in_order = bool(os.environ.pop("HORNET_IN_ORDER", None))
        """The tests are to run in the order of their selection."""
        self._started = monotonic()

    def place_of(self, test: str) -> int | None:
        """Where the selection names it."""
        for place, name in enumerate(self.selected):
            if covers(name, test) or covers(test, name):
                return place
        return None

    def note_partial(self) -> None:
        self._write({"partial": True})

    def ends_the_run(self, failed: str) -> bool:
        """Whether this failure is the one that the controller is looking for."""
        if self._may_fail is None or any(covers(name, failed) for name in self._may_fail):
            return False
        self.note_partial()
        return True

    def start_clock(self) -> None:
        self._started = monotonic()

    def record_time(self, test: str, seconds: float | None = None) -> None:
        """Without `seconds`, the time since the last call, so that a class's set-up counts too."""
        self._write({"test": test, "seconds": monotonic() - self._started if seconds is None else seconds})
        self.start_clock()

    def record(self, test: str, outcome: str, detail: str = "") -> None:
        self._write({"test": test, "outcome": outcome, "detail": detail.replace(f"{ROOT}/", "")[-2000:]})

    def record_subtests(self, test: str, subtests: list[tuple[str, bool]]) -> None:
        """Of a test that has failed: each one's description, and whether it passed."""
        self._write({"test": test, "subtests": [(label[:200], passed) for label, passed in subtests]})

    def mark(self, test: str, mark: str) -> None:
        self._write({"test": test, "mark": mark})

    def _write(self, line: dict[str, object]) -> None:
        write(self._file, dumps(line).encode() + b"\n")


def covers(name: str, test: str) -> bool:
    return name in (".", test) or test.startswith((f"{name}::", f"{name}/", f"{name}["))


def claim(runner: str) -> Outcomes | None:
    """Only the outermost runner reports: a test may start another, on a project of its own."""
    return Outcomes(runner) if os.environ.pop("HORNET_WATCH_TESTS", None) else None


def relative(path: object) -> str:
    return os.path.relpath(str(path), ROOT)
