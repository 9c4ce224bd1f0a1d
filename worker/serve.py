"""The request loop: one JSON object a line in, one out."""

import base64
import contextlib
import errno
import fcntl
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import changes, commands, launch, runner_reports, spares
from .blobs import Blobs, write_whole
from .caches import Caches, Use
from .checkout import Checkout, remove
from .variables import Secrets

Message = dict[str, Any]
_REQUESTS = ("hello", "lend", "renew", "want", "store", "piece", "receipt", "run", "release", "forget")


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise ValueError(f"bad name: {text!r}")
    return text


class Goal:
    """One goal's folder: its copy of the project, its home, and the receipts of its operations."""

    def __init__(self, workspace: Path, request: Message) -> None:
        self.folder = workspace / "goals" / _name(request["goal"])
        self.spares = workspace / "spare"
        self.kind = request["spare"] and _name(request["spare"])
        spares.claim(self.spares, self.folder, self.kind)
        self.receipts = self.folder / "receipts"
        self.receipts.mkdir(parents=True, exist_ok=True)
        self.lent = workspace / "lent" / _name(request["lent"])
        self.token = os.urandom(8).hex()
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
            writable=request["writable"],
            variables=dict(request["variables"]),
            secrets=Secrets(request["secrets"]),
        )
        self.checkout = Checkout(self.folder, self.blobs, self.place.mount_points())
        self.caches = Caches(self.folder, self.checkout)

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
        return {
            "workspace": self._identity(),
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

    def renew(self, request: Message) -> Message:
        """Undoes all that setup has made, if that was from other dependency lists."""
        record = self.folder / "set-up-from"
        before = record.read_text() if record.exists() else None
        if before != request["inputs"]:
            if before is not None:
                # Under a new identity, no receipt stands for a setup command any more.
                for name in ("identity", "setup.json", "project", "home"):
                    remove(self.folder / name)
                spares.mark(self.folder, self.kind or "")
            write_whole(record, request["inputs"].encode())
        return {"workspace": self._identity()}

    def _identity(self) -> str:
        identity = self.folder / "identity"
        if not identity.exists():
            write_whole(identity, os.urandom(8).hex().encode())
        return identity.read_text()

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
        use = None
        if request["cache"]:  # compiled code holds the path that it was built at
            use = Use(**request["cache"] | {"key": request["cache"]["key"] + self.place.root})
        self.caches.prepare(use)
        write_whole(self.receipts / f"{name}.started", b"", durable=request["once"])
        result = commands.run(self.place, request, self.checkout.dependencies(), self.linger)
        self.caches.put_away(use, has_ended=not result["stopped"])
        if keep:
            self.checkout.adopt()
            self._flush()
        touched = self.checkout.inspect()
        private = self.place.secrets
        if private.values:
            touched = [
                path
                for path in touched
                if self.checkout.wanted(path) or not private.count_in(os.fsencode(path))
            ]
        result["touched"] = touched[:1000]
        reports = runner_reports.junit_reports(self.checkout, self.place.root, touched, request["env"])
        result["report"] += private.hidden_in_report(reports.encode())
        if request["collect"] is not None:
            result |= changes.collect(self.checkout, touched, request["collect"], private)
        if private.values:  # the command may have written one to a file
            self.checkout.restore()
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
        if self.place.secrets.values:  # a compiler may have built one in
            self.caches.discard()
        spares.release(self.spares, self.folder, self.blobs)
        return {}

    def forget(self, request: Message) -> Message:
        remove(self.folder)
        # Another goal may need any blob, also those that its setup made.
        if not any(self.folder.parent.iterdir()) and not any(self.spares.glob("*/setup.json")):
            remove(self.spares)
            remove(self.blobs.folder)
        return {}


def main(workspace: Path) -> None:
    os.umask(0o022)
    _serve(workspace)
    os._exit(0)  # the controller waits for the end, and nothing is left to tidy


def _serve(workspace: Path) -> None:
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
            return
