"""Keeps a made-up call from doing harm, from running for long, and from depending on when it is made."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

_EFFECTS = frozenset(
    """os.chmod os.chown os.exec os.fork os.forkpty os.kill os.killpg os.link os.mkdir os.posix_spawn os.remove
    os.rename os.rmdir os.symlink os.system os.truncate os.utime subprocess.Popen socket.bind socket.connect
    socket.sendto socket.getaddrinfo sqlite3.connect""".split()  # noqa: SIM905
)
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_TIMERS = (signal.ITIMER_VIRTUAL, signal.ITIMER_PROF, signal.ITIMER_REAL)


class Stopped(BaseException):
    pass


class Isolation:
    def __init__(self) -> None:
        self.stopped: str | None = None
        """Why the last call was stopped: `effect` or `time`. The project's code may have caught that."""
        self.slept = 0.0
        signal.signal(signal.SIGVTALRM, self._on_timer)
        signal.signal(signal.SIGALRM, self._on_timer)

    def forbid_effects(self) -> None:
        """Writing files, starting programs and using sockets. What they do could not be compared anyway."""

        def on_event(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open":
                is_effect = isinstance(arguments[0], int) or arguments[2] & _WRITES
                is_effect = is_effect and arguments[0] != os.devnull
            else:
                is_effect = event in _EFFECTS and arguments[:1] != (":memory:",)
            if is_effect:
                self.stopped = "effect"
                raise Stopped

        sys.addaudithook(on_event)

    def stop_clocks(self, now: float) -> None:
        """They move only when the code sleeps, which takes no time."""

        def sleep(seconds: float) -> None:
            if seconds < 0:
                raise ValueError("sleep length must be non-negative")
            self.slept += seconds

        def read(start: float) -> float:
            return start + self.slept

        def read_ns(start: float) -> int:
            return int(read(start) * 10**9)

        # Partial, since a class that holds a function, as `timer = time.time`, would make a method of it.
        for name, start in (("time", now), ("monotonic", 1000.0), ("perf_counter", 1000.0)):
            setattr(time, name, partial(read, start))
            setattr(time, f"{name}_ns", partial(read_ns, start))
        time.sleep = partial(sleep)

    @contextmanager
    def limited(self, seconds: float) -> Iterator[None]:
        """In the processor's time, which a busy machine does not stretch. Code that will not stop is killed."""
        self.stopped, self.slept = None, 0.0
        for timer, limit in zip(_TIMERS, (seconds, 2 * seconds + 0.1, 4 * seconds + 0.3), strict=True):
            signal.setitimer(timer, limit)
        try:
            yield
        finally:
            for timer in _TIMERS:
                signal.setitimer(timer, 0)

    def _on_timer(self, number: int, frame: object) -> None:
        self.stopped = "time"
        raise Stopped
