"""How a test runner tells the controller about each test: one JSON object a line, the last one counts."""

from __future__ import annotations

import os
from json import dumps  # bound now, as a test may patch the modules
from os import write

ROOT = os.environ.get("HORNET_ROOT", "")


class Outcomes:
    def __init__(self, runner: str) -> None:
        self._file = os.open(os.environ["HORNET_REPORT"], os.O_WRONLY | os.O_APPEND)
        self._write({"runner": runner})

    def record(self, test: str, outcome: str, detail: str = "") -> None:
        self._write({"test": test, "outcome": outcome, "detail": detail.replace(f"{ROOT}/", "")[-2000:]})

    def mark(self, test: str, mark: str) -> None:
        self._write({"test": test, "mark": mark})

    def _write(self, line: dict[str, str]) -> None:
        write(self._file, dumps(line).encode() + b"\n")


def claim(runner: str) -> Outcomes | None:
    """Only the outermost runner reports: a test may start another, on a project of its own."""
    return Outcomes(runner) if os.environ.pop("HORNET_WATCH_TESTS", None) else None


def relative(path: object) -> str:
    return os.path.relpath(str(path), ROOT)
