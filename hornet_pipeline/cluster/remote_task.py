"""The task that runs on a Dask worker for as long as one goal does. It keeps nothing that the goal needs."""

import json
import secrets
import sys
import threading
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from hornet_pipeline import __version__
from hornet_pipeline.cluster.connection import PROTOCOL, Mailbox, Message, SchedulerLost
from hornet_pipeline.errors import BadInput, HornetError
from hornet_pipeline.events import Event, Note
from hornet_pipeline.manifest.settings import Choices, api_key, from_config, with_environment
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.embedded.server import ServerHost
from hornet_pipeline.model.exchange import Model, PromptTooLong, Request
from hornet_pipeline.workers import toolchain
from hornet_pipeline.workers.local import Pipe
from hornet_pipeline.workers.transport import ConnectionLost

IDLE_SECONDS = 120
"""How long the embedded server outlives its last request."""
_ONE_HOST = threading.Lock()


class _Dismissed(Exception):
    pass


@cache
def _host(slots: int) -> ServerHost:
    return ServerHost(slots, IDLE_SECONDS)


def serve(lease: str) -> None:
    """After a worker is lost, Dask runs this again on another, whose greeting tells the controller so."""
    from distributed import get_client, get_worker

    name, client = secrets.token_hex(8), get_client()
    with (
        suppress(_Dismissed, SchedulerLost),
        closing(Mailbox(lease, client)) as outbox,
        closing(Mailbox(f"{lease}-{name}", client)) as inbox,
        closing(_RemoteTask(get_worker(), lease, name, inbox, outbox)) as remote_task,
    ):
        remote_task.say({"hello": remote_task.worker.address, "version": __version__, "protocol": PROTOCOL})
        while (request := remote_task.hear())["op"] != "leave":
            remote_task.answer(request)


class _RemoteTask:
    def __init__(self, worker: Any, lease: str, name: str, inbox: Mailbox, outbox: Mailbox) -> None:
        self.worker, self._lease, self._name, self._inbox, self._outbox = worker, lease, name, inbox, outbox
        self._workspace = Path(worker.local_directory, "hornet")
        self._pipe: Pipe | None = None
        self._model: Model | None = None

    def say(self, message: Message) -> None:
        self._outbox.put(message | {"from": self._name})

    def hear(self) -> Message:
        while (message := self._inbox.get()) is None:
            self._require_wanted()
        return message

    def answer(self, request: Message) -> None:
        try:
            reply = {"value": getattr(self, f"do_{request['op']}")(request)}
        except PromptTooLong as error:
            reply = {"error": "too long", "window": error.window}
        except ConnectionLost as error:
            reply = {"error": "lost", "text": str(error)}
        except (HornetError, OSError) as error:
            reply = {"error": "input" if isinstance(error, BadInput) else "paused", "text": str(error)}
        self.say(reply)

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
        if self._model:
            self._model.close()

    def do_connect(self, request: Message) -> None:
        if self._pipe:
            self._pipe.close()
        self._pipe = Pipe(self._workspace)

    def do_exchange(self, request: Message) -> str:
        assert self._pipe
        for sent in map(json.loads, request["lines"]):
            if sent.get("op") == "hello":
                sent |= self._own_tools(sent)
            self._pipe.send(json.dumps(sent).encode() + b"\n")
        return self._pipe.receive(request["timeout"]).decode()

    def do_describe(self, request: Message) -> object:
        """`question` names one of the model's methods that take only a model's name."""
        ask = getattr(self._opened(request), request["question"])
        return msgspec.to_builtins(ask(request["name"] or _own_choices().model))

    def do_complete(self, request: Message) -> Message:
        def enough(answer: str) -> bool:
            self.say({"so_far": answer})
            return bool(self.hear().get("enough"))

        asked = msgspec.convert(request["request"], Request)
        asked = replace(asked, model=asked.model or _own_choices().model)
        return asdict(self._opened(request).complete(asked, enough if request["may_stop"] else None))

    def _opened(self, request: Message) -> Model:
        if self._model is None:
            own = _own_choices().base_url
            with _ONE_HOST:
                host = _host(self.worker.state.nthreads)
            # This machine's key is for this machine's server.
            url, key = (own, api_key()) if own else (request["base_url"], None)
            self._model = open_model(url, key, **request["options"], report=self._report, host=host)
        self._model.ask_for_window(request["asked_window"])
        return self._model

    def _own_tools(self, hello: Message) -> Message:
        tools = toolchain.local(self._workspace, sys.executable, (), map(Path, _own_choices().mounts), ())
        mounts = [mount for mount in tools.mounts if not mount[1].startswith("/hornet/")]
        return {
            "pythons": [*hello["pythons"], *tools.pythons],
            "mounts": mounts,
            "writable": tools.writable,
            "path": tools.path,
            "variables": [*tools.variables, *hello["variables"]],
            "linger": False,
        }

    def _report(self, event: Event) -> None:
        self._require_wanted()
        if isinstance(event, Note):
            self.say({"note": event.text})

    def _require_wanted(self) -> None:
        """Dask cancels the tasks of a controller that was killed, but cannot stop their threads."""
        task = self.worker.state.tasks.get(self._lease)
        if task is None or task.state != "executing":
            raise _Dismissed


def _own_choices() -> Choices:
    return with_environment(Choices()).over(from_config())
