"""llama.cpp's server in a child process, behind the same client as any other server."""

import json
import math
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.errors import Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.model.client import Client
from hornet_pipeline.model.exchange import Reply, Request
from hornet_pipeline.model.header import chat_template, trained_window
from hornet_pipeline.model.link import Link
from hornet_pipeline.rendering import shipped


class Embedded:
    def __init__(self, wanted_window: int, report: Reporter) -> None:
        self._wanted_window = wanted_window
        self._report = report
        self._files: dict[str | None, Path] = {}
        self._child: Child | None = None

    def window(self, name: str | None) -> int:
        return min(self._wanted_window, trained_window(self._file(name)) or self._wanted_window)

    def complete(self, request: Request, enough: Callable[[str], bool] | None = None) -> Reply:
        path = self._file(request.model)
        if self._child is None or self._child.path != path or self._child.process.poll() is not None:
            self.close()
            self._child = Child(path, self.window(request.model), self._report)
        try:
            return self._child.client.complete(replace(request, model=None), enough)
        except Paused:
            if self._child.process.poll() is None:
                raise
            raise self._child.obituary() from None

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def _file(self, name: str | None) -> Path:
        from hornet_pipeline.model.hub import local_model

        if name not in self._files:
            if not self._files:
                self._report(Note("No model server is configured, so Hornet runs the model itself."))
            self._files[name] = local_model(name, self._report)
        return self._files[name]


def _template(path: Path) -> str:
    """Empty for the model's own. One that knows no tools would drop a `native` request's, unseen."""
    own = chat_template(path)
    if "<|im_start|>" in own and "<|im_end|>" in own and "tools" not in own and "think" not in own:
        return (shipped("templates") / "protocols" / "chatml-with-tools.jinja").read_text(encoding="utf-8")
    return ""


class Child:
    """One server process for one model file, ready for requests."""

    def __init__(self, path: Path, window: int, report: Reporter) -> None:
        self.path = path
        self.key = key = secrets.token_urlsafe(24)
        settings = {
            "path": str(path),
            "name": path.stem,
            "key": key,
            "window": window,
            "template": _template(path),
        }
        report(Note(f"Starting the embedded server with {path.name}."))
        with ExitStack() as stack:
            self._log = stack.enter_context(tempfile.TemporaryFile())
            self.process = stack.enter_context(
                subprocess.Popen(
                    # -P keeps the script's folder, with its own module names, off the import path.
                    [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))],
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
            self.address = address = self.process.stdout.readline().decode().strip()
            if not address:
                raise self.obituary()
            self.client = stack.enter_context(closing(Client(Link(address, key, math.inf), window, report)))
            self.close = stack.pop_all().close

    def obituary(self) -> Paused:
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
