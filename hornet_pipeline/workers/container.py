"""A worker in a Podman or Docker container. It is given no path of the controller's: files travel by line."""

import queue
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from pathlib import Path

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import BadInput, HornetError, Paused
from hornet_pipeline.manifest.settings import config_path
from hornet_pipeline.rendering import shipped
from hornet_pipeline.workers import container_engine
from hornet_pipeline.workers.container_engine import Engine, Image, confined, last_words
from hornet_pipeline.workers.transport import MAX_LINE, TICK_SECONDS, ConnectionLost, Site

WORKSPACE = "/hornet"
_NOT_FOUND, _TOO_OLD = 127, 90
"""Exit codes: the engines' for a missing program, and Hornet's for an old Python."""
_REQUIRE_PYTHON = f"""import sys
if sys.version_info < (3, 10):
    sys.stderr.write("it has Python %d.%d" % sys.version_info[:2])
    sys.exit({_TOO_OLD})
"""
# The worker program is not kept in the volume, so no container runs what an earlier one made of it.
_IN_MEMORY = ("/tmp", "/var/tmp", f"{WORKSPACE}/program")
_SET_BY_THE_WORKER = ("PATH", "HOME", "PYTHONPATH")
START_SECONDS, STOP_SECONDS = 300, 20
_ERROR_BYTES = 4096


def site(engine_name: str, image_name: str | None, workspace: Path) -> Site:
    """`workspace` is the project's folder for workers, on the controller."""
    if not image_name:
        raise BadInput(
            f"Worker {engine_name} needs an image with Python 3.10 or newer and the project's tools. "
            f"Pass --image NAME, or put `image: NAME` in {config_path()}"
        )
    engine = Engine.find(engine_name)
    image = engine.image(image_name)
    launcher = _Launcher(engine, image, workspace)
    variables = {name: value for name, value in image.variables.items() if name not in _SET_BY_THE_WORKER}
    return Site(
        name=engine.name,
        identity=image.id,
        connect=partial(launcher.connect, with_network=False),
        local=False,
        dedicated=True,
        network=False,
        image=image.name,
        connect_with_network=partial(launcher.connect, with_network=True),
        path=tuple(folder for folder in image.variables.get("PATH", "").split(":") if folder),
        variables=variables,
    )


class _ContainerPipe:
    """The standard input and output of `podman run` or `docker run`.

    The worker program ends when its input does, however the controller ends, and the engine then removes
    the container.
    """

    def __init__(self, engine: Engine, arguments: list[str]) -> None:
        """`arguments` are for `run`."""
        self._engine = engine
        self._name = f"hornet-{secrets.token_hex(8)}"
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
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

    def wait_for_start(self) -> None:
        """Raises ConnectionLost unless the container prints something."""
        assert isinstance(self._process.stdout, BufferedReader)
        if not _within(START_SECONDS, self._process.stdout.peek):
            raise ConnectionLost("the container ended")

    def send(self, line: bytes) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(line)
            self._process.stdin.flush()
        except OSError:
            raise ConnectionLost("the container ended") from None

    def receive(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        assert self._process.stdout
        line = _within(timeout, partial(self._process.stdout.readline, MAX_LINE), cancellation)
        if not line.endswith(b"\n"):
            raise ConnectionLost("the container ended")
        return line

    def close(self) -> None:
        if not self._errors.closed:
            self.stop()

    def stop(self) -> tuple[int, str]:
        """Returns the exit code, and the end of what the engine and the container wrote to standard error."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._process.returncode:
            with suppress(Paused):
                self._engine.call("rm", "--force", self._name)
        assert self._process.stdout
        threading.Thread(target=self._process.stdout.close, daemon=True).start()  # a read may still block
        with self._errors as errors:
            errors.seek(max(0, errors.seek(0, 2) - _ERROR_BYTES))
            return self._process.returncode, last_words(errors.read().decode(errors="replace"))


def _within(seconds: float, read: Callable[[], bytes], cancellation: Cancellation | None = None) -> bytes:
    """A thread does the reading, since Windows cannot wait on a pipe with a timeout."""
    deadline, results = time.monotonic() + seconds, queue.SimpleQueue[bytes]()
    threading.Thread(target=lambda: results.put(read()), daemon=True).start()
    while time.monotonic() < deadline:
        with suppress(queue.Empty):
            return results.get(timeout=TICK_SECONDS)
        if cancellation:
            cancellation.check()
    raise ConnectionLost("the container does not answer")


@dataclass
class _Launcher:
    engine: Engine
    image: Image
    workspace: Path
    has_volume: bool = False

    @property
    def volume(self) -> str:
        return container_engine.name_for(self.workspace, self.engine.name, self.image.id)

    def connect(self, with_network: bool) -> _ContainerPipe:
        if not self.has_volume:
            self._make_volume()
        options = [] if with_network else ["--network", "none"]
        for folder in _IN_MEMORY:
            options += ["--tmpfs", f"{folder}:rw,exec,size=1g,mode=1777"]
        return self._start(options, (shipped("worker") / "boot.py").read_text(encoding="utf-8"))

    def _make_volume(self) -> None:
        container_engine.create(self.workspace, self.engine, self.volume)
        if self.image.user not in ("", "0", "root"):  # a new volume is root's
            open_up = "import os; os.chmod(sys.argv[1], 0o777); print()"
            self._start(["--network", "none", "--user", "0"], open_up).close()
        self.has_volume = True

    def _start(self, options: list[str], program: str) -> _ContainerPipe:
        arguments = [*confined(), *options, "--shm-size", "1g", "--volume", f"{self.volume}:{WORKSPACE}"]
        if self.engine.name == "docker":  # Podman has this cap by default, wherever it can be enforced
            arguments += ["--pids-limit", "2048"]
        arguments += ["--entrypoint", "python3", self.image.id]
        arguments += ["-I", "-c", _REQUIRE_PYTHON + program, WORKSPACE]
        pipe = _ContainerPipe(self.engine, arguments)
        try:
            pipe.wait_for_start()
        except ConnectionLost:
            raise self._explained(*pipe.stop()) from None
        return pipe

    def _explained(self, exit_code: int, failure: str) -> HornetError:
        if exit_code in (_NOT_FOUND, _TOO_OLD):
            return BadInput(
                f"The image {self.image.name} needs Python 3.10 or newer, as python3 on its PATH ({failure}). "
                "Add that to the image, or choose another with --image."
            )
        self.engine.require_running()
        return Paused(
            f"{self.engine.name} could not start a container from {self.image.name}: {failure}\n"
            "Mend that, then repeat the command."
        )
