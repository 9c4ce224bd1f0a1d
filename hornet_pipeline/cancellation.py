"""Asking work in other threads to stop."""

import threading

from hornet_pipeline.errors import Interrupted

INTERRUPTED = "Interrupted; nothing is lost. To go on: hornet resume"


class Cancellation:
    """A token. Any thread may cancel it; the work calls `check` wherever it can stop and lose nothing."""

    def __init__(self) -> None:
        self._event = threading.Event()

    def cancel(self) -> None:
        self._event.set()

    @property
    def is_cancelled(self) -> bool:
        return self._event.is_set()

    def check(self) -> None:
        if self.is_cancelled:
            raise Interrupted(INTERRUPTED)
