"""The request loop: one JSON object a line in, one out."""

import base64
import contextlib
import errno
import fcntl
import json
import os
import re
import secrets
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import changes, commands, launch
from .blobs import Blobs, write_whole
from .checkout import Checkout, remove

Message = dict[str, Any]
SPARE_SECONDS = 24 * 3600
_REQUESTS = ("hello", "lend", "want", "store", "piece", "receipt", "run", "release", "forget")


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise ValueError(f"bad name: {text!r}")
    return text


class Goal:
    """One goal's folder: its copy of the project, its home, and the receipts of its operations."""

    def __init__(self, workspace: Path, request: Message) -> None:
        self.folder = workspace / "goals" / _name(request["goal"])
        self.spares = workspace / "spare"
        if request["spare"] and not self.folder.exists():
            self._claim(_name(request["spare"]))
        self.receipts = self.folder / "receipts"
        self.receipts.mkdir(parents=True, exist_ok=True)
        self.lent = workspace / "lent" / _name(request["lent"])
        self.token = secrets.token_hex(8)
        self.linger = request["linger"]
        self.blobs = Blobs(workspace / "baseline")
        self.place = launch.Place(
            folder=self.folder,
            sandboxed=request["sandboxed"],
            seen_at=request["seen_at"],
            pythons=request["pythons"],
            mounts=request["mounts"],
            path=request["path"],
            lent=self.lent,
        )
        self.checkout = Checkout(self.folder, self.blobs, self.place.mount_points())

    def _claim(self, kind: str) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        for spare in self.spares.glob(f"{kind}-*"):
            with contextlib.suppress(FileNotFoundError):  # another goal was quicker
                spare.rename(self.folder)
                return

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """After a dropped connection, the worker before this one may still be finishing a command."""
        with (self.folder / "lock").open("a+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.seek(0)
            if lock.read() != self.token:  # another worker has had the copy since
                lock.truncate(0)
                lock.write(self.token)
                lock.flush()
                self.checkout.distrust()
            yield

    def hello(self, request: Message) -> Message:
        identity = self.folder / "identity"
        if not identity.exists():
            write_whole(identity, secrets.token_hex(8).encode())
        return {
            "workspace": identity.read_text(),
            "problem": launch.isolation_problem() if self.place.sandboxed else None,
            "has_lent": (self.lent / "complete").exists(),
        }

    def lend(self, request: Message) -> Message:
        for name, text in request["files"].items():
            write_whole(self.lent / name, text.encode())
        commands.run_trusted([sys.executable, "-I", "-m", "compileall", "-q", "-f", str(self.lent)])
        self._flush()
        # Not empty, so that it fails on a disk too full for the files before it.
        write_whole(self.lent / "complete", bytes(1 << 16))
        return {}

    def want(self, request: Message) -> Message:
        return {"missing": self.checkout.want(request["entries"], request["whole"])}

    def store(self, request: Message) -> Message:
        for data in request["blobs"]:
            self.blobs.add(base64.b64decode(data))
        return {}

    def piece(self, request: Message) -> Message:
        """A part of a blob that is too large for one line."""
        incoming = self.folder / "incoming"
        if request["first"]:
            remove(incoming)
        with incoming.open("ab") as file:
            file.write(base64.b64decode(request["data"]))
        if request["last"]:
            data = incoming.read_bytes()
            incoming.unlink()
            self.blobs.add(data)
        return {}

    def receipt(self, request: Message) -> Message:
        name = _name(request["id"])
        try:
            return {"state": "done", "result": json.loads((self.receipts / f"{name}.json").read_bytes())}
        except (FileNotFoundError, ValueError):
            return {"state": "started" if (self.receipts / f"{name}.started").exists() else "unknown"}

    def run(self, request: Message) -> Message:
        known = self.receipt(request)
        if known["state"] == "done" or (known["state"] == "started" and request["once"]):
            return known
        name, keep = _name(request["id"]), request["keep"]
        self.checkout.restore()
        write_whole(self.receipts / f"{name}.started", b"", durable=request["once"])
        result = commands.run(self.place, request, self.checkout.dependencies(), self.linger)
        if keep:
            self.checkout.adopt()
            self._flush()
        touched = self.checkout.inspect()
        result["touched"] = touched[:1000]
        if request["collect"] is not None:
            result |= changes.collect(self.checkout, touched, request["collect"])
        write_whole(self.receipts / f"{name}.json", json.dumps(result).encode(), durable=request["once"])
        return {"state": "done", "result": result}

    def _flush(self) -> None:
        """A guest's power can be cut, and installed files are not checked again once they are vouched for."""
        if not self.place.sandboxed:
            os.sync()

    def release(self, request: Message) -> Message:
        """Leave the folder, with what setup made and its receipts, for the next goal of this kind."""
        for receipt in self.receipts.iterdir():
            if receipt.stem not in request["setups"]:
                receipt.unlink()
        self.spares.mkdir(exist_ok=True)
        for spare in self.spares.iterdir():
            with contextlib.suppress(OSError):
                if time.time() - spare.stat().st_mtime > SPARE_SECONDS:
                    remove(spare.rename(self.spares / f".old-{secrets.token_hex(8)}"))
        os.utime(self.folder)
        self.folder.rename(self.spares / f"{_name(request['spare'])}-{self.token}")
        return {}

    def forget(self, request: Message) -> Message:
        remove(self.folder)
        if not any(self.folder.parent.iterdir()):  # another goal may need any blob, also those its setup made
            remove(self.spares)
            remove(self.blobs.folder)
        return {}


def main(workspace: Path) -> None:
    os.umask(0o022)
    goal = None
    for line in sys.stdin.buffer:
        if not line.endswith(b"\n"):
            return
        request = json.loads(line)
        try:
            if request["op"] == "hello":
                goal = Goal(workspace.absolute(), request)
            if goal is None or request["op"] not in _REQUESTS:
                raise ValueError(f"unexpected request: {request['op']}")
            with goal.turn():
                reply = getattr(goal, request["op"])(request)
        except commands.ControllerGone:
            return
        except (OSError, ValueError) as error:
            full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
            reply = {"error": f"its disk is full ({error})" if full else str(error)}
        try:
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
        except BrokenPipeError:
            os._exit(0)
