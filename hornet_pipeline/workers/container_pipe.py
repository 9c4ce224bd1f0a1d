"""The line to a container: the standard input and output of `podman run` or `docker run`.

The worker program ends when its input does, however the controller ends, and the engine then removes
the container. A thread does the reading, since Windows cannot wait on a pipe with a timeout.
"""

import queue
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import Paused
from hornet_pipeline.workers.container_engine import Engine, last_words
from hornet_pipeline.workers.transport import MAX_LINE, TICK_SECONDS, ConnectionLost

START_SECONDS, STOP_SECONDS = 300, 20
_ERROR_BYTES = 4096


class NotStarted(Exception):
    def __init__(self, exit_code: int, errors: str) -> None:
        super().__init__(last_words(errors))
        self.exit_code = exit_code


class ContainerPipe:
    def __init__(self, engine: Engine, arguments: list[str]) -> None:
        """`arguments` are for `run`. Raises NotStarted unless the container prints a first line."""
        self._engine = engine
        self._name = f"hornet-{secrets.token_hex(8)}"
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._room = threading.Semaphore()
        """Only one line is read ahead, so that a flood cannot fill the controller's memory."""
        self._is_closed = False
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
        self._process = subprocess.Popen(
            [engine.program, "run", "--rm", "--interactive", "--name", self._name, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            # Out of Ctrl-C's reach, so that it lives to remove the container.
            start_new_session=True,
            creationflags=flags,
        )
        threading.Thread(target=self._read, daemon=True).start()
        try:
            self._lines.put(self._next_line(START_SECONDS))
        except ConnectionLost:
            errors = self._stop()
            raise NotStarted(self._process.returncode, errors) from None

    def send(self, line: bytes) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(line)
            self._process.stdin.flush()
        except OSError:
            raise ConnectionLost("the container ended") from None

    def receive(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        line = self._next_line(timeout, cancellation)
        self._room.release()
        return line

    def close(self) -> None:
        if not self._is_closed:
            self._stop()

    def _next_line(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        deadline = time.monotonic() + timeout
        line = None
        while line is None:
            try:
                line = self._lines.get(timeout=TICK_SECONDS)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise ConnectionLost("the container does not answer") from None
                if cancellation:
                    cancellation.check()
        if not line.endswith(b"\n"):
            raise ConnectionLost("the container ended")
        return line

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            while self._room.acquire() and not self._is_closed:
                line = output.readline(MAX_LINE)
                self._lines.put(line)
                if not line.endswith(b"\n"):
                    return

    def _stop(self) -> str:
        """Returns the end of what the engine and the container wrote to standard error."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._is_closed = True
        self._room.release()
        if self._process.returncode:
            with suppress(Paused):
                self._engine.call("rm", "--force", self._name)
        with self._errors as errors:
            errors.seek(max(0, errors.seek(0, 2) - _ERROR_BYTES))
            return errors.read().decode(errors="replace")
