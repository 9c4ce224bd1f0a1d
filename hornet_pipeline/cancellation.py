"""Asking work in other threads to stop."""

import threading
import time
from collections.abc import Callable

from hornet_pipeline.errors import Interrupted

INTERRUPTED = "Interrupted; nothing is lost. To go on: hornet resume"
_TICK_SECONDS = 0.1


class Cancellation:
    """A token. Any thread may cancel it; the work calls `check` wherever it can stop and lose nothing."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._other_checks: tuple[Callable[[], None], ...] = ()

    def cancel(self) -> None:
        self._event.set()

    @property
    def is_cancelled(self) -> bool:
        return self._event.is_set()

    def check(self) -> None:
        if self.is_cancelled:
            raise Interrupted(INTERRUPTED)
        for check in self._other_checks:
            check()

    def child(self, *checks: Callable[[], None]) -> "Cancellation":
        """A token that stops the work when this one does, when it is cancelled itself, or when a check raises."""
        token = Cancellation()
        token._other_checks = (self.check, *checks)
        return token

    def sleep(self, seconds: float) -> None:
        """Work that is cancelled does not wait it out."""
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self.check()
            time.sleep(min(left, _TICK_SECONDS))
