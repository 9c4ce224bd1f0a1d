"""Runs a command of JavaScript tests once for each version of one file. The first version is the present one.

Jest and Vitest can stay from one version to the next: see staying.cjs.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time

from hornet_wrapping import ROOT, report

_SPARE_SECONDS = 2
_SLOWER = 3
"""A version that takes this many times as long as any before it is taken to loop for ever."""


class Runner:
    def __init__(self, command: str, file: str, may_stay: bool) -> None:
        pipes = tempfile.mkdtemp()
        self._done, self._next = _pipe(f"{pipes}/done"), _pipe(f"{pipes}/next")
        env = dict(os.environ)
        if may_stay:
            env |= {"HORNET_SCREEN_PIPES": pipes, "HORNET_SCREEN_FILE": file}
        self._process = subprocess.Popen(command, shell=True, env=env, start_new_session=True)

    def go_on(self) -> None:
        os.write(self._next, b"\n")

    def stays(self, seconds: float) -> bool:
        """Waits for the tests. False if the runner has ended, or takes too long."""
        deadline = time.monotonic() + seconds
        while self._process.poll() is None and time.monotonic() < deadline:
            if select.select([self._done], [], [], 0.005)[0]:
                return bool(os.read(self._done, 1))
        return False

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._done)
        os.close(self._next)


def _pipe(path: str) -> int:
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)


def _put_in_place(file: str, number: int, version: bytes) -> None:
    with open(file, "wb") as written:
        written.write(version)
    # Caches go by a file's time, and builds by whether it is the later one.
    later = time.time() + number
    os.utime(file, (later, later))
    report({"version": number})


class Patience:
    """How long a version may take. A runner that stayed needs far less time than one that must start."""

    def __init__(self, most: float) -> None:
        self._most = most
        self._slowest: dict[bool, float] = {}

    def seconds(self, stayed: bool) -> float:
        slowest = self._slowest.get(stayed) or self._slowest.get(False)
        return min(self._most, _SPARE_SECONDS + _SLOWER * slowest) if slowest else self._most

    def note(self, stayed: bool, seconds: float) -> None:
        if seconds < self.seconds(stayed):
            self._slowest[stayed] = max(seconds, self._slowest.get(stayed, 0))


def main() -> None:
    request = json.load(sys.stdin)
    file, patience = os.path.join(ROOT, request["path"]), Patience(request["seconds"])
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # The worker stops a command that prints too much.
        os.dup2(nowhere, stream)
    runner = None
    for number, version in enumerate(request["versions"]):
        _put_in_place(file, number, base64.b64decode(version))
        started, stayed = time.monotonic(), runner is not None
        if runner:
            runner.go_on()
        else:
            runner = Runner(request["command"], file, request["may_stay"])
        stays = runner.stays(patience.seconds(stayed))
        patience.note(stayed, time.monotonic() - started)
        if not stays:
            runner.end()
            runner = None
    if runner:
        runner.end()


if __name__ == "__main__":
    main()
