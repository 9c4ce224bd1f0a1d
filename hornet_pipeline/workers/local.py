"""The sandbox: the worker program as a child process, reached over a pipe."""

import contextlib
import os
import select
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import get_ident

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import NotIsolated
from hornet_pipeline.rendering import shipped
from hornet_pipeline.workers.transport import MAX_LINE, TICK_SECONDS, ConnectionLost, Site

SANDBOX = "sandbox"
_MOMENT = 0.003
"""Seconds. A reply that takes longer is worth doing a chore for."""

chores: deque[Callable[[], object]] = deque()
"""Work that this process has ahead of it, and may as well do while it waits for a sandbox."""
_early: dict[int, "Pipe"] = {}
"""By thread."""


class Pipe:
    def __init__(self, workspace: Path) -> None:
        if sys.platform != "linux":
            raise NotIsolated(
                "The sandbox needs Linux, and Hornet runs nothing without isolation. "
                "Pass --worker podman or --worker docker, with --image NAME. "
                "Or make a VM worker (hornet worker create --help) and pass --worker NAME."
            )
        self._unread = bytearray()
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", str(shipped("worker") / "boot.py"), str(workspace)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8"},
            cwd="/",
            # Out of Ctrl-C's reach: it ends when its input does, however the controller ends.
            start_new_session=True,
        )

    def send(self, line: bytes) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(line)
            self._process.stdin.flush()
        except BrokenPipeError:
            raise ConnectionLost("the worker program ended") from None

    def receive(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        while chores and not select.select([pipe], [], [], _MOMENT)[0]:
            _do_a_chore()
        deadline = time.monotonic() + timeout
        while not self._unread.endswith(b"\n"):
            if not select.select([pipe], [], [], TICK_SECONDS)[0]:
                if time.monotonic() > deadline:
                    raise ConnectionLost("the worker program does not answer")
                if cancellation:
                    cancellation.check()
                continue
            chunk = os.read(pipe, 1 << 20)
            self._unread += chunk
            if not chunk or len(self._unread) > MAX_LINE:
                raise ConnectionLost("the worker program ended")
        line, self._unread = bytes(self._unread), bytearray()
        return line

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        self._process.stdout.close()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def discard(self) -> None:
        """For one that was never used. It may be about to greet, and would complain of the closed pipe."""
        self._process.kill()
        self.close()


def _do_a_chore() -> None:
    try:
        chore = chores.popleft()
    except IndexError:  # another thread was quicker
        return
    chore()


@contextlib.contextmanager
def started_early(workspace: Path) -> Iterator[None]:
    """The worker program starts up while the controller loads a build's steps, and the next connection gets it."""
    _early[get_ident()] = Pipe(workspace)
    try:
        yield
    finally:
        if unused := _early.pop(get_ident(), None):
            unused.discard()


def sandbox(workspace: Path) -> Site:
    def connect() -> Pipe:
        return _early.pop(get_ident(), None) or Pipe(workspace)

    return Site(SANDBOX, SANDBOX, connect, local=True, dedicated=False, network=False)
