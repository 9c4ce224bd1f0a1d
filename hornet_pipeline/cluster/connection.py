"""The connection to a Dask scheduler. TLS comes from Dask's own configuration."""

import json
import logging
import math
import queue
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hornet_pipeline.errors import BadInput, Paused

CONNECT_SECONDS = 10
_COUNT_SECONDS = 2
_TICK_SECONDS = 0.25

Message = dict[str, Any]
PROTOCOL = 5
"""Goes up when a message changes its shape."""


class SchedulerLost(Exception):
    pass


@contextmanager
def _reaching_scheduler() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask has no one type for a lost connection
        raise SchedulerLost(error) from None


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise BadInput(
                "--cluster needs Dask. Install Hornet's extra `cluster`: pip install distributed"
            ) from None
        # Dask logs a traceback for each fault that Hornet reports in words.
        for name in ("distributed", "distributed.client", "tornado", "asyncio"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", module="distributed")
        self.address = address
        self.sending: dict[str, threading.Lock] = {}
        """For each Dask worker, held while files go to it."""
        try:
            self.client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise BadInput(f"--cluster {address}: {error}. Give an address such as tcp://HOST:8786") from None
        except (OSError, RuntimeError) as error:
            raise Paused(
                f"The Dask scheduler at {address} cannot be reached: {error.__cause__ or error}. "
                "Check the address and, for tls://, Dask's TLS settings. To work here instead, pass --worker sandbox"
            ) from None
        self._is_lost = False
        self._threads = 0
        self._counted_at = -math.inf
        self._had_workers_at = time.monotonic()

    @property
    def is_connected(self) -> bool:
        return not self._is_lost and self.client.status == "running"

    def lost(self) -> Paused:
        self._is_lost = True
        return Paused(
            f"Lost the Dask scheduler at {self.address}. When it is back: hornet resume. "
            "To go on here instead, add --worker sandbox"
        )

    def capacity(self) -> int:
        """How many goals the cluster can hold at once."""
        try:
            return max(1, self._count_threads())
        except SchedulerLost:
            raise self.lost() from None

    def _count_threads(self) -> int:
        if (now := time.monotonic()) - self._counted_at > _COUNT_SECONDS:
            self._counted_at = now
            with _reaching_scheduler():
                self._threads = sum(self.client.nthreads().values())
            if self._threads:
                self._had_workers_at = now
        return self._threads

    def seconds_without_workers(self) -> float:
        return 0 if self._count_threads() else time.monotonic() - self._had_workers_at

    def submit(self, task: Callable[[], None], name: str) -> Any:
        with _reaching_scheduler():
            return self.client.submit(task, key=name)

    def close(self) -> None:
        with suppress(Exception):
            self.client.close(timeout=2)


class Mailbox:
    """JSON messages through a Dask queue. They pass the scheduler, so a worker need not be reachable."""

    def __init__(self, name: str, client: Any) -> None:
        from distributed import Queue

        with _reaching_scheduler():
            self._queue: Any = Queue(name, client)
        self._arrived: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._is_read = False

    def put(self, message: Message) -> None:
        with _reaching_scheduler():
            self._queue.put(json.dumps(message))

    def get(self) -> Message | None:
        """None after a tick with no message. Raises ValueError for one that is no JSON object."""
        if not self._is_read:
            self._is_read = True
            # A thread waits, since Dask's own timeout writes a traceback to the scheduler's log.
            threading.Thread(target=self._read, daemon=True).start()
        try:
            item = self._arrived.get(timeout=_TICK_SECONDS)
        except queue.Empty:
            return None
        if isinstance(item, SchedulerLost):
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
            self._arrived.put(SchedulerLost(error))
