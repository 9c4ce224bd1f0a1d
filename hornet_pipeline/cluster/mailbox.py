"""JSON messages through Dask's queues. They pass the scheduler, so a worker need not be reachable."""

import json
import queue
import threading
from contextlib import suppress
from typing import Any

Message = dict[str, Any]
PROTOCOL = 4
"""Goes up when a message changes its shape."""
TICK_SECONDS = 0.25


class MailLost(Exception):
    """The scheduler is gone."""


class Mailbox:
    def __init__(self, name: str, client: Any) -> None:
        from distributed import Queue

        try:
            self._queue: Any = Queue(name, client)
        except Exception as error:
            raise MailLost(error) from None
        self._arrived: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._is_read = False

    def put(self, message: Message) -> None:
        try:
            self._queue.put(json.dumps(message))
        except Exception as error:  # Dask has no one type for a lost connection
            raise MailLost(error) from None

    def get(self) -> Message | None:
        """None after a tick with no message. Raises ValueError for one that is no JSON object."""
        if not self._is_read:
            self._is_read = True
            # A thread waits, since Dask's own timeout writes a traceback to the scheduler's log.
            threading.Thread(target=self._read, daemon=True).start()
        try:
            item = self._arrived.get(timeout=TICK_SECONDS)
        except queue.Empty:
            return None
        if isinstance(item, MailLost):
            self._arrived.put(item)
            raise item
        if not (isinstance(item, str) and isinstance(message := json.loads(item), dict)):
            raise ValueError(item)
        return message

    def close(self) -> None:
        with suppress(Exception):
            if self._is_read:
                self._queue.put(None)
            self._queue.close()

    def _read(self) -> None:
        try:
            while (item := self._queue.get()) is not None:
                self._arrived.put(item)
        except Exception as error:
            self._arrived.put(MailLost(error))
