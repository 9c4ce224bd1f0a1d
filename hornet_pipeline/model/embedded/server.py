"""llama.cpp's server in a child process, behind the same client as any other server."""

import importlib.metadata
import importlib.util
import json
import math
import os
import platform
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import BadInput, Paused, ServerAway
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.model import probing
from hornet_pipeline.model.client import Client
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.embedded.gguf_header import Header, read_header
from hornet_pipeline.model.exchange import Abilities, Profile, Reply, Request
from hornet_pipeline.rendering import shipped

MOST_SLOTS = 4
"""Requests that the server batches. Each has a whole window, and so its own share of memory."""
_ASSUMED_MEMORY = 8 * 2**30
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SAVED_PROMPTS_MIB = 256


class Embedded:
    def __init__(
        self,
        wanted_window: int,
        report: Reporter,
        host: "ServerHost | None" = None,
        cancellation: Cancellation | None = None,
    ) -> None:
        """A `host` that is given is shared, and is its owner's to close."""
        self._wanted_window, self._report = wanted_window, report
        self._asked_window = 0
        self._abilities: dict[str | None, Abilities] = {}
        self._cancellation = cancellation
        self._host, self._is_own = host or ServerHost(), host is None

    def window(self, name: str | None) -> int:
        """What the user's limits call for is theirs to decide. Beyond that, it grows as far as memory allows."""
        header = self._host.model(name, self._report)[1]
        fitting = memory_budget() // header.bytes_a_token // 256 * 256
        window = max(self._wanted_window, min(self._asked_window, fitting))
        return min(window, header.trained_window or window)

    def ask_for_window(self, tokens: int) -> None:
        self._asked_window = max(self._asked_window, tokens)

    def profile(self, name: str | None, afresh: bool = False) -> Profile:
        try:
            path, header = self._host.model(name, self._report)
        except Paused:
            return Profile()  # The request that follows will try the download again, and report the cause.
        if name not in self._abilities or afresh:
            identity = str(path), path.stat().st_mtime_ns, importlib.metadata.version("xllamacpp")
            self._abilities[name] = probing.learn(identity, partial(self._probe, name), afresh, self._report)
        return Profile(self._abilities[name], header.parameters, "--context-chars")

    def complete(self, request: Request, enough: Callable[[str], bool] | None = None) -> Reply:
        with self._client(request.model, self.profile(request.model).can, request.samples) as client:
            return client.complete(replace(request, model=None), enough)

    def close(self) -> None:
        if self._is_own:
            self._host.close()

    def _probe(self, name: str | None) -> Abilities:
        with self._client(name, None) as client:
            return client.probe(None)

    @contextmanager
    def _client(self, name: str | None, can: Abilities | None, samples: int = 1) -> Iterator[Client]:
        path, window = self._host.model(name, self._report)[0], self.window(name)
        with self._host.serving(path, window, self._report, samples) as child:
            connection = HttpConnection(child.address, child.key, math.inf, self._cancellation)
            try:
                yield Client(connection, window, self._report, known=can)
            except Paused:
                if child.process.poll() is None:
                    raise
                raise ServerAway(str(child.exit_error())) from None  # the next request starts another
            finally:
                connection.close()


class ServerHost:
    """One server at a time, for any number of threads. A request for another model waits until it is idle."""

    def __init__(self, slots: int = 1, idle_seconds: float | None = None) -> None:
        self._slots, self._idle_seconds = min(slots, MOST_SLOTS), idle_seconds
        self._models: dict[str | None, tuple[Path, Header]] = {}
        self._windows: dict[Path, int] = {}
        """The largest asked for. Smaller requests wait for the restart too, or it might never come."""
        self._fetching, self._turn = threading.Lock(), threading.Condition()
        self._child: ServerProcess | None = None
        self._requests = 0
        self._samples = 1
        self._idle: threading.Timer | None = None

    def model(self, name: str | None, report: Reporter) -> tuple[Path, Header]:
        from hornet_pipeline.model.embedded.hub import local_model

        with self._fetching:
            if name not in self._models:
                if not self._models:
                    require_engine()
                    report(Note("No model server is configured, so Hornet runs the model itself."))
                path = local_model(name, report)
                self._models[name] = path, read_header(path)
            return self._models[name]

    @contextmanager
    def serving(
        self, path: Path, window: int, report: Reporter, samples: int = 1
    ) -> Iterator["ServerProcess"]:
        def suits() -> bool:
            child = self._child
            if child is None or child.process.poll() is not None:
                return False
            return (
                child.path == path and child.window >= self._windows[path] and child.samples >= self._samples
            )

        with self._turn:
            self._windows[path] = max(window, self._windows.get(path, 0))
            self._samples = max(samples, self._samples)
            self._turn.wait_for(lambda: not self._requests or suits())
            if not (self._child and suits()):
                self.close()
                self._child = ServerProcess(path, self._windows[path], report, self._slots, self._samples)
            child, self._requests = self._child, self._requests + 1
        try:
            yield child
        finally:
            with self._turn:
                self._requests -= 1
                self._turn.notify_all()
                self._close_when_idle()

    def close(self) -> None:
        with self._turn:
            if self._child and not self._requests:
                self._child.close()
                self._child = None

    def _close_when_idle(self) -> None:
        if self._idle:
            self._idle.cancel()
        if self._idle_seconds:
            self._idle = threading.Timer(self._idle_seconds, self.close)
            self._idle.daemon = True
            self._idle.start()


def _template(own: str) -> str:
    """Empty for the model's own. One that knows no tools would drop a `native` request's, unseen."""
    if "<|im_start|>" in own and "<|im_end|>" in own and "tools" not in own and "think" not in own:
        return (shipped("templates") / "protocols" / "chatml-with-tools.jinja").read_text(encoding="utf-8")
    return ""


class ServerProcess:
    """One server process for one model file, ready for requests."""

    def __init__(self, path: Path, window: int, report: Reporter, slots: int = 1, samples: int = 1) -> None:
        self.path, self.window, self.samples = path, window, samples
        self.key = secrets.token_urlsafe(24)
        header = read_header(path)
        fitting = slots_that_fit(slots, window * header.bytes_a_token)
        report(Note(f"Starting the embedded server with {path.name}."))
        saved_prompts_mib = _SAVED_PROMPTS_MIB
        if fitting < slots:
            report(Note(f"Memory holds {fitting} of its windows of {window} tokens, so goals take turns."))
            # Room for the prompts that have to leave a slot, which would else be read afresh.
            saved_prompts_mib = max(saved_prompts_mib, memory_budget() // 2 // 2**20)
        settings = {
            "path": str(path),
            "name": path.stem,
            "key": self.key,
            "window": window,
            "slots": fitting,
            "clients": slots,
            "samples": samples,
            "gpu_layers": gpu_layers(),
            "saved_prompts_mib": saved_prompts_mib,
            "template": _template(header.chat_template),
        }
        with ExitStack() as stack:
            self._log = stack.enter_context(tempfile.TemporaryFile())
            self.process = stack.enter_context(
                subprocess.Popen(
                    # -P keeps the script's folder, with its own module names, off the import path.
                    [sys.executable, "-P", str(Path(__file__).with_name("server_main.py"))],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    bufsize=0,
                    env={name: value for name, value in os.environ.items() if name != "HORNET_API_KEY"},
                    start_new_session=True,  # Ctrl-C is for Hornet, which then ends the server.
                )
            )
            stack.callback(self.process.kill)
            assert self.process.stdin and self.process.stdout
            with suppress(OSError):
                self.process.stdin.write(json.dumps(settings).encode() + b"\n")
            self.address = self.process.stdout.readline().decode().strip()
            if not self.address:
                raise self.exit_error()
            self.close = stack.pop_all().close

    def exit_error(self) -> Paused:
        code = self.process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        if any("libgomp.so" in line for line in lines[-3:]):
            return Paused(
                "The embedded server needs libgomp. On Debian or Ubuntu: sudo apt-get install libgomp1"
            )
        errors = [line for line in lines if "error" in line.lower()]
        quoted = "".join(f"\n  {line[:200]}" for line in errors[:3] or lines[-3:])
        return Paused(
            f"The embedded server for {self.path.name} ended with exit code {code}. If memory ran out, "
            f"lower --context-chars or pass a smaller --model; or name your server with --base-url.{quoted}"
        )


def memory_budget() -> int:
    """Bytes for the windows of all slots together: a third of the memory."""
    memory = _ASSUMED_MEMORY
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf.
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(ValueError, OSError):
        memory = min(memory, int(_CONTAINER_LIMIT.read_text(encoding="ascii")))
    return memory // 3


def slots_that_fit(wanted: int, window_bytes: int) -> int:
    return max(1, min(wanted, memory_budget() // window_bytes))


def require_engine() -> None:
    if importlib.util.find_spec("xllamacpp") is None:
        raise BadInput(
            "No model server is configured, and Hornet cannot run a model itself: xllamacpp is not installed. "
            f"It may have no wheel for this platform ({platform.system()} {platform.machine()}). "
            "Start a server such as Ollama or LM Studio and pass --base-url URL, or run: pip install xllamacpp"
        )
    gpu_layers()


def gpu_layers() -> int | None:
    """None leaves it to the engine, which puts as many on a GPU as fit."""
    text = os.environ.get("HORNET_GPU_LAYERS", "").strip()
    if not text:
        return None
    if not text.isdecimal() or len(text) > 6:
        raise BadInput(f"HORNET_GPU_LAYERS is {text!r}. Give a number of layers, or 0 to use only the CPU.")
    return int(text)
