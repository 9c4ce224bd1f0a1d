"""A run's events as lines of JSON, for any process to follow. It is no evidence: nothing reads it back."""

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hornet_pipeline.events import Event, Progress, Reporter, StepStarted, Stopped, Token
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run

_TICK_SECONDS = 0.25
"""Tokens and progress are written at most this often."""


class EventLog:
    """A reporter that appends each event to the log, and passes it on. Only the run's holder has one."""

    def __init__(self, root: Root, run: Run, report: Reporter, deadline: float | None) -> None:
        self._run = run
        self._deadline = deadline
        self._path = root.event_log(run)
        self._report = report
        self._unwritten_tokens = ""
        self._written_at: float | None = None

    def __call__(self, event: Event, /) -> None:
        is_due = self._written_at is None or time.monotonic() - self._written_at >= _TICK_SECONDS
        if isinstance(event, Token):
            self._unwritten_tokens += event.text
            if is_due:
                self._write_tokens()
        elif isinstance(event, Stopped) and self._written_at is None:
            pass  # a command that had nothing to do leaves no entry
        elif is_due or not isinstance(event, Progress) or event.done >= event.total:
            self._write_tokens()
            fields = asdict(event)
            if isinstance(event, StepStarted) and self._deadline:
                fields["deadline"] = datetime.fromtimestamp(self._deadline, UTC).isoformat(timespec="seconds")
            self._write(_name_of(event), fields)
        self._report(event)

    def _write_tokens(self) -> None:
        if self._unwritten_tokens:
            self._write("token", {"text": self._unwritten_tokens})
            self._unwritten_tokens = ""

    def _write(self, name: str, fields: dict[str, Any]) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"at": now, "event": name, **fields}).encode() + b"\n"
        if self._written_at is None and not self._run.folder.is_dir():  # it may never come to be a run
            return
        with suppress(OSError):  # a log that cannot be written must not stop the run
            _append(self._path, line)
            self._written_at = time.monotonic()


def _append(path: Path, line: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read() != b"\n":  # a full disk cut the last line short
                line = b"\n" + line
        file.write(line)


def _name_of(event: Event) -> str:
    """`step_started` for `StepStarted`."""
    return re.sub(r"(?<=.)(?=[A-Z])", "_", type(event).__name__).lower()
