"""What the wrappers of the runners share. Each is started as `wrap_NAME.py REAL_PROGRAM ARGUMENTS...`.

A wrapper asks its runner for machine-readable results and to go on after a failure. What the runner prints,
and its exit code, stay as they would be.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any, NoReturn

ROOT = os.environ.get("HORNET_ROOT", "")


def hand_over(command: list[str]) -> NoReturn:
    for name in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that
        signal.signal(name, signal.SIG_DFL)
    os.execv(command[0], command)


def claim() -> None:
    """Only the outermost runner reports: a test may start another."""
    os.environ.pop("HORNET_WATCH_TESTS", None)


def report(line: dict[str, Any]) -> None:
    with open(os.environ["HORNET_REPORT"], "ab", buffering=0) as file:
        file.write(json.dumps(line).replace(json.dumps(f"{ROOT}/")[1:-1], "").encode() + b"\n")


def show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def selected_files() -> list[str]:
    """From the working folder. Empty if all tests are to run."""
    files = json.loads(os.environ.get("HORNET_SELECT_FILES", "[]"))
    return [os.path.relpath(os.path.join(ROOT, file)) for file in files]


def follow(command: list[str], on_line: Callable[[str], None], with_errors: bool = True) -> int:
    errors = subprocess.STDOUT if with_errors else None
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
        assert process.stdout
        for line in process.stdout:
            on_line(line.decode(errors="replace"))
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def json_object(line: str) -> dict[str, Any]:
    """Empty for any other line."""
    try:
        return dict(json.loads(line)) if line.startswith("{") else {}
    except ValueError:
        return {}
