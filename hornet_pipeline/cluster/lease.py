"""One goal's place on the cluster. Dask chooses the worker, and another when that one is lost."""

import importlib
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from hornet_pipeline import __version__
from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.cluster.connection import PROTOCOL, Cluster, Mailbox, Message, SchedulerLost
from hornet_pipeline.errors import BadInput, NeedsInspection, Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.model.exchange import PromptTooLong
from hornet_pipeline.workers.transport import ConnectionLost

T = TypeVar("T")
NO_WORKER_SECONDS = 30


class Moved(Paused):
    """The lease is on another worker now, which has none of what the last one was doing."""


class Lease:
    """It is taken when it is first used, so a goal that is up to date takes none."""

    def __init__(self, cluster: Cluster, report: Reporter, cancellation: Cancellation) -> None:
        self.cluster, self._report = cluster, report
        self._cancellation = cancellation
        self._name = f"hornet-{secrets.token_hex(8)}"
        self._task: Any = None
        self._inbox: Mailbox | None = None
        self._outbox: Mailbox | None = None
        self._remote_task = self._worker = ""
        self._is_asking = False

    def worker(self) -> str:
        """The Dask worker's address."""
        if not self._worker:
            self._guarded(self._take)
        return self._worker

    def call(self, request: Message, kind: type[T], enough: Callable[[str], bool] | None = None) -> T:
        self.worker()
        return self._guarded(lambda: msgspec.convert(self._ask(request, enough), kind))

    def close(self) -> None:
        if self._task is None or not self.cluster.is_connected:
            return
        with suppress(Exception):
            if self._outbox and not self._is_asking:
                self._outbox.put({"op": "leave"})
                self._task.exception(timeout=5)  # so that Dask sees the thread free when it places the next
        with suppress(Exception):
            self._task.cancel()
        for box in filter(None, (self._inbox, self._outbox)):
            box.close()

    def _take(self) -> None:
        name = self._name

        def serve() -> None:  # Pickled by value, so the scheduler needs no Hornet.
            importlib.import_module("hornet_pipeline.cluster.remote_task").serve(name)

        if not self.cluster.is_connected:
            raise SchedulerLost
        if self._task is None:
            self._inbox = Mailbox(self._name, self.cluster.client)
            self._task = self.cluster.submit(serve, self._name)
        self._greet(self._next())

    def _greet(self, hello: Message) -> None:
        worker, remote_task, version = (
            msgspec.convert(hello[key], str) for key in ("hello", "from", "version")
        )
        if version != __version__:
            raise Paused(f"Dask worker {worker} has Hornet {version}. Install {__version__} there.")
        if hello.get("protocol") != PROTOCOL:
            raise Paused(f"Dask worker {worker} has another build of Hornet. Install this one there.")
        if self._outbox:
            self._outbox.close()
        self._outbox = Mailbox(f"{self._name}-{remote_task}", self.cluster.client)
        self._remote_task, self._worker, self._is_asking = remote_task, worker, False
        self._report(Note(f"On Dask worker {worker}."))

    def _ask(self, request: Message, enough: Callable[[str], bool] | None) -> Any:
        assert self._outbox
        self._is_asking = True
        self._outbox.put(request)
        while True:
            message = self._next()
            if "hello" in message:
                lost = f"Lost Dask worker {self._worker}."
                self._report(Note(lost))
                self._greet(message)
                raise Moved(f"{lost} To go on: hornet resume")
            if message["from"] != self._remote_task:
                continue
            if "note" in message:
                self._report(Note(str(message["note"])))
            elif "so_far" in message and enough:
                self._outbox.put({"enough": enough(msgspec.convert(message["so_far"], str))})
            else:
                self._is_asking = False
                return self._value(message)

    def _value(self, reply: Message) -> Any:
        if "error" not in reply:
            return reply["value"]
        if reply["error"] == "too long":
            raise PromptTooLong(msgspec.convert(reply["window"], int | None))
        kind = {"lost": ConnectionLost, "input": BadInput, "paused": Paused}[reply["error"]]
        raise kind(f"On Dask worker {self._worker}: {str(reply['text'])[:2000]}")

    def _next(self) -> Message:
        assert self._inbox
        while (message := self._inbox.get()) is None:
            self._cancellation.check()
            if not self.cluster.is_connected:
                raise SchedulerLost
            if self._task.done():
                raise Paused(_why_ended(self._task))
            if self.cluster.seconds_without_workers() > NO_WORKER_SECONDS:
                raise Paused(
                    f"The cluster at {self.cluster.address} has no worker. Start one, then: hornet resume"
                )
        return message

    def _guarded(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except SchedulerLost:
            raise self.cluster.lost() from None
        except (ValueError, LookupError, TypeError, RecursionError):
            raise NeedsInspection(
                f"Dask worker {self._worker} sent a message that is not in Hornet's protocol. Inspect it."
            ) from None


def _why_ended(task: Any) -> str:
    error = task.exception() if task.status == "error" else None
    if isinstance(error, ImportError):
        return f"A Dask worker lacks Hornet ({error}). Install it where Dask runs."
    return f"The goal's task on the cluster ended: {str(error or task.status)[:500]}. To go on: hornet resume"
