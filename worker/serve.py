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
from .checkout import BASE, Checkout, remove
from .environments import Environments
from .reads import Reads
from .repository import Commit, Repository
from .variables import Secrets

Message = dict[str, Any]
_REQUESTS = (
    *("hello", "lend", "renew", "want", "store", "piece", "receipt", "run", "release", "forget"),
    *("has_commit", "commit", "environment", "begin", "seal"),
)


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
            has_services=request["has_services"],
        )
        unwalked = self.place.mount_points() + ([".git"] if request["has_repository"] else [])
        self.checkout = Checkout(self.folder, self.blobs, unwalked)
        self.caches = Caches(self.folder, self.checkout)
        self.environments = Environments(self.folder, self.checkout)
        self.repository = Repository(self.folder, self.checkout)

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
                self.environments.load()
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
                self.environments.discard()
                for name in ("identity", "setup.json", "project", "home"):
                    remove(self.folder / name)
                self.environments.load()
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

    def has_commit(self, request: Message) -> Message:
        return {"holds": self.repository.holds(request["key"])}

    def commit(self, request: Message) -> Message:
        self.environments.enter(BASE)
        self.repository.save(request["key"], Commit(request["tag"], request["paths"]))
        return {}

    def environment(self, request: Message) -> Message:
        return {"note": self.environments.note(_name(request["key"]))}

    def begin(self, request: Message) -> Message:
        mounts = self.place.mounts
        sources = {place: source for source, place in mounts if place in request["copies"]}
        self.environments.begin(_name(request["key"]), request, sources)
        return {}

    def seal(self, request: Message) -> Message:
        self._flush()
        self.environments.seal(_name(request["key"]), request["note"])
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
        name = _name(request["id"])
        self.environments.enter(_name(request["environment"]))
        use = None
        if request["cache"]:  # compiled code holds the path that it was built at
            use = Use(**request["cache"] | {"key": request["cache"]["key"] + self.place.root})
        self.caches.prepare(use)
        if request["commit"]:
            self.repository.prepare(Commit(**request["commit"]), self.place.git_objects, request["makes"])
        started = self.receipts / f"{name}.started"
        write_whole(started, b"", durable=request["once"])
        result = self._make(request, started) if request["makes"] else self._run(request)
        self.caches.put_away(use, has_ended=not result["stopped"])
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

    def _run(self, request: Message) -> Message:
        place = self.place.with_copies(self.environments.copies(), request["shown"])
        return commands.run(place, request, self.checkout.dependencies(), self.linger)

    def _make(self, request: Message, started: Path) -> Message:
        """Runs a command whose products are kept, and says what they were made from."""
        with Reads(self.checkout.root, self.checkout.files()) as reads:
            result = self._run(request)
        made = self.environments.adopt(installs=request["keep"])
        self._flush()
        installs = request["keep"] and self.environments.has_changed_store(since=started.stat().st_ctime_ns)
        opened = {path: self.checkout.blob_in_tree(path) for path in reads.opened}
        return result | {
            "trace": {"opened": opened, "listed": reads.listings(), "made": made, "installs": installs}
        }

    def _flush(self) -> None:
        """A guest's power can be cut, and installed files are not checked again once they are vouched for."""
        if not self.place.sandboxed:
            os.sync()

    def release(self, request: Message) -> Message:
        """Leave the folder, with what setup made and its receipts, for the next goal of this kind."""
        self.environments.enter(BASE)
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
