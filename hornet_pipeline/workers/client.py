"""Running commands in a worker, on a copy of a given tree, with a receipt for each."""

import base64
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import Any, Literal, TypeVar

import msgspec

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import NeedsInspection, NotIsolated, Paused
from hornet_pipeline.evidence.operations import Operation, Operations
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.rendering import shipped
from hornet_pipeline.source.line_ends import LineEnds
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import lent_pytest, variables
from hornet_pipeline.workers.commands import BASE, Command, CommandResult, Environment, Repository
from hornet_pipeline.workers.toolchain import Toolchain
from hornet_pipeline.workers.transport import ConnectionLost, Site, Transport

T = TypeVar("T")
RECONNECTS = 2
PATIENCE = 600.0
"""Seconds that a worker may take over and above a command's own time: an emulated guest is slow."""
MAX_OUTPUT_CHARS = 256 * 1024
PIECE_BYTES = 8 * 2**20


@dataclass(frozen=True)
class _Greeting:
    hornet_worker: int
    python: tuple[int, int, int]


@dataclass(frozen=True)
class _Hello:
    workspace: str
    problem: str | None
    has_lent: bool


@dataclass(frozen=True)
class _Renewed:
    workspace: str


@dataclass(frozen=True)
class _HasCommit:
    holds: bool


@dataclass(frozen=True)
class _Sealed:
    note: str | None


@dataclass(frozen=True)
class _Wanted:
    missing: tuple[str, ...]


@dataclass(frozen=True)
class _Receipt:
    state: Literal["done", "started", "unknown"]
    result: CommandResult | None = None


@cache
def program() -> dict[str, str]:
    folder = shipped("worker")
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


class Worker:
    """Connects when first used. Nothing that comes back is trusted beyond its declared shape."""

    def __init__(
        self,
        site: Site,
        goal: str,
        toolchain: Toolchain,
        operations: Operations,
        spare: str | None = None,
        cancellation: Cancellation | None = None,
        line_ends: LineEnds | None = None,
    ) -> None:
        """A goal that has no folder yet takes over one that was released under the same `spare`."""
        self.site = site
        self._spare = spare
        self._line_ends = line_ends
        self._cancellation = cancellation or Cancellation()
        self._goal = goal
        self._toolchain = toolchain
        self._operations = operations
        self._line: Transport | None = None
        self._workspace = ""
        self._holds: Tree | None = None
        self._secrets = variables.values_of(toolchain.passed)
        self._setups: list[str] = []
        self._checked = False
        self._is_online = False
        self._has_commit = False
        self.services: tuple[tuple[str, str], ...] = ()
        """For each, the command that starts it and the one that succeeds when it is ready."""
        self.repository: Repository | None = None
        self.environment_for: Callable[[Tree], Environment] = lambda tree: Environment()

    @property
    def users_environments(self) -> list[tuple[str, str]]:
        """The user's own folders of packages that commands see: each one's path, and its place there."""
        return [mount for mount in self._toolchain.mounts if mount[1] in self._toolchain.writable]

    @property
    def secret_names(self) -> list[str]:
        return list(self._secrets)

    def run(self, tree: Tree, command: Command, label: str) -> CommandResult:
        """Runs once for a label: asked again, even by a later process, it returns the worker's receipt."""
        self._cancellation.check()
        self.check()  # an earlier operation in doubt stops all later ones
        environment = command.environment or (BASE if command.setup else self.environment_for(tree).key)
        is_first_setup = command.setup and environment == BASE
        once = is_first_setup or self.site.network
        services = self.services if command.services and not (command.setup or command.builds) else ()
        # A receipt from before the environment was mended says nothing about it now.
        place: tuple[object, ...] | None = None if command.setup else (tree.id, self._toolchain, self._setups)
        if environment != BASE or services:
            place = (place, environment, services)
        key = fingerprint(label, command.line, command.input, command.env, place, self._workspace)
        name = self._operations.begin(key, once, command.line, tree.id, self.site.name, self._workspace)
        request = {"id": name, "once": once, "environment": environment, "services": services}
        request |= self._request(tree, command, environment)
        workspace = self._workspace
        self._switch_network(command, name)

        def send() -> _Receipt:
            if self._workspace != workspace:
                raise Paused(f"Worker {self.site.name} lost this goal's folder. Go on with: hornet resume")
            self._commit_snapshot()
            self._hold(tree)
            # A command whose effects last would be left in doubt, so it is not cut short.
            return self._call("run", _Receipt, request, command.timeout, None if once else self._cancellation)

        ran = self._persist(send).result
        if ran is None:
            raise self._uncertain(Operation(name, command.line, tree.id, self.site.name, workspace))
        if len(ran.output) > MAX_OUTPUT_CHARS:
            raise self._untrusted("more output than a worker keeps")
        if any({"", ".", ".."} & set(path.split("/")) for path in (*ran.touched, *ran.changed, *ran.copied)):
            raise self._untrusted("a path that leaves the project")
        if tree.lacking(source for _, source in ran.copied.values()):
            raise self._untrusted("a copy of a file that is not in the project")
        if once:
            self._operations.settle(name, f"exit {ran.exit}", again=command.setup and not ran.succeeded)
        if is_first_setup and name not in self._setups:
            self._setups.append(name)
        return self._with_users_line_ends(tree, ran)

    def sealed_note(self, key: str) -> str | None:
        """None unless the worker has this environment, whole."""
        return self._persist(partial(self._call, "environment", _Sealed, {"key": key})).note

    def begin_bare(self, key: str, copies: Sequence[str]) -> None:
        """Starts an environment with nothing but copies of the user's own, which are named by their places."""
        self._persist(partial(self._call, "begin", dict, {"key": key, "parent": None, "copies": copies}))

    def begin_from(self, key: str, parent: str, without: Sequence[str], installs: bool) -> None:
        """Starts an environment as another is, less some of the files made in it."""
        request = {"key": key, "parent": parent, "copies": (), "without": without, "installs": installs}
        self._persist(partial(self._call, "begin", dict, request))

    def seal(self, key: str, note: str) -> None:
        self._persist(partial(self._call, "seal", dict, {"key": key, "note": note}))

    def check(self) -> None:
        """Raises unless the worker is reachable, isolated, and no operation is in doubt."""
        if self._checked:
            return
        self._persist(lambda: None)
        for operation in self._operations.unsettled():
            receipt = self._persist(partial(self._call, "receipt", _Receipt, {"id": operation.id}))
            if receipt.result:
                continue  # the receipt is there for `run` to fetch
            if receipt.state == "started" or operation.workspace != self._workspace:
                raise self._uncertain(operation)
            self._operations.settle(operation.id, "never started", again=True)
        self._checked = True

    def renew(self, inputs: str) -> None:
        """Starts from a bare folder, if setup has run in this one with other inputs."""
        renewed = self._persist(lambda: self._call("renew", _Renewed, {"inputs": inputs}))
        self._workspace, self._holds = renewed.workspace[:64], None

    def release(self) -> None:
        """Hand this goal's folder on. No receipt in it may be needed any more."""
        if self._spare and self._line:
            with suppress(ConnectionLost, Paused):  # the next goal makes its own
                self._call("release", dict, {"setups": self._setups})
        self.close()

    def forget(self) -> None:
        """Remove this goal's folder from the worker."""
        self._persist(lambda: self._call("forget", dict, {}))
        self.close()

    def close(self) -> None:
        line, self._line, self._holds = self._line, None, None
        self._has_commit = False
        if line:
            line.close()

    def _request(self, tree: Tree, command: Command, environment: str) -> dict[str, Any]:
        request: dict[str, Any] = {"command": command.line, "keep": command.setup}
        request["makes"] = command.setup or command.builds
        request |= {field: getattr(command, field) for field in ("timeout", "input", "network", "collect")}
        request["env"] = command.env
        # The manifest's variables, and those that the user passes, win over these.
        request["defaults"] = self.site.variables | command.sources.variables
        request |= {"shown": command.sources.paths, "settings": command.sources.files}
        request["cache"] = self._cache_use(tree, command, environment)
        request["commit"] = None
        if repository := self.repository:
            changed = () if command.shows_change else tree.changed_from(repository.snapshot)
            request["commit"] = {"tag": repository.tag, "paths": repository.tracked(changed)}
        return request

    def _commit_snapshot(self) -> None:
        repository = self.repository
        if repository is None or self._has_commit:
            return
        key = fingerprint(repository.snapshot.id, repository.tag, repository.untracked)
        if not self._call("has_commit", _HasCommit, {"key": key}).holds:
            self._hold(repository.snapshot)
            paths = repository.tracked(repository.snapshot.paths)
            self._call("commit", dict, {"key": key, "tag": repository.tag, "paths": paths})
        self._has_commit = True

    def _hold(self, tree: Tree) -> None:
        copy = self._line_ends.for_worker(tree) if self._line_ends else tree
        if self._holds != copy:
            with self.site.sending():
                self._sync(copy)

    def _with_users_line_ends(self, tree: Tree, ran: CommandResult) -> CommandResult:
        if self._line_ends is None:
            return ran
        changed = dict(ran.changed)
        for path, entry in ran.changed.items():
            if entry:
                changed[path] = (entry[0], self._line_ends.for_user(tree, path, entry[1]))
        if ran.trace:
            opened = dict(ran.trace.opened)
            for change in self._line_ends.for_worker(tree).changes_from(tree):
                if change.before and change.after and opened.get(change.path) == change.after.blob:
                    opened[change.path] = change.before.blob
            ran = replace(ran, trace=replace(ran.trace, opened=opened))
        return replace(ran, changed=changed)

    def _switch_network(self, command: Command, name: str) -> None:
        """A container has a network only while a command that may use one is still to be run."""
        if not self.site.connect_with_network:
            return
        ask = partial(self._call, "receipt", _Receipt, {"id": name})
        is_needed = command.network and self._persist(ask).state == "unknown"
        if is_needed != self._is_online:
            self.close()
            self._is_online = is_needed

    def _cache_use(self, tree: Tree, command: Command, environment: str) -> dict[str, object] | None:
        snapshot = command.cache_of
        if snapshot is None or environment != BASE:
            return None
        return {
            "key": fingerprint(snapshot.id, self._toolchain, self._setups),
            "changed": list(tree.changed_from(snapshot)),
            "saves": command.saves_cache and tree == snapshot,
        }

    def _persist(self, action: Callable[[], T]) -> T:
        for _ in range(1 + RECONNECTS):
            try:
                if self._line is None:
                    self._connect()
                return action()
            except ConnectionLost as error:
                self.close()
                cause = error
        raise Paused(f"Lost worker {self.site.name}: {cause}. When it is back: hornet resume")

    def _connect(self) -> None:
        if self._is_online and self.site.connect_with_network:
            self._line = self.site.connect_with_network()
        else:
            self._line = self.site.connect()
        greeting = self._receive(_Greeting, 0)
        if greeting.python < (3, 10):
            raise Paused(
                f"Worker {self.site.name} has Python 3.{greeting.python[1]}; Hornet needs 3.10 or later."
            )
        self._line.send(json.dumps({"files": program(), "local": self.site.local}).encode() + b"\n")
        lent = {} if self.site.local else lent_pytest.sources()
        request: dict[str, Any] = {
            "goal": self._goal,
            "lent": fingerprint(lent)[:16],
            "linger": not (self.site.local or self.site.image),
        }
        request |= {"sandboxed": not self.site.dedicated, "spare": self._spare, "secrets": self._secrets}
        request |= {"has_services": bool(self.services), "has_repository": self.repository is not None}
        hello = self._call("hello", _Hello, request | asdict(self._toolchain))
        if hello.problem:
            self.close()
            raise NotIsolated(
                f"Hornet runs nothing without isolation, and on worker {self.site.name} {hello.problem}"
            )
        if lent and not hello.has_lent:
            self._call("lend", dict, {"files": lent})
        self._workspace = hello.workspace[:64]

    def _sync(self, tree: Tree) -> None:
        """Only files that the worker lacks travel."""
        if self._holds:
            entries = {change.path: change.after for change in tree.changes_from(self._holds)}
        else:
            entries = {path: tree.entry(path) for path in tree.paths}
        listing = {path: entry and (entry.mode, entry.blob) for path, entry in entries.items()}
        missing = self._call("want", _Wanted, {"entries": listing, "whole": not self._holds}).missing
        # The store also holds other goals' files, which this worker has no claim to.
        ours = {entry.blob for entry in entries.values() if entry}
        if not ours.issuperset(missing) and not {e.blob for p in tree.paths if (e := tree.entry(p))} >= {
            *missing
        }:
            raise self._untrusted("a request for a file that is not in the project")
        for batch in tree.store.blobs(missing) if missing else ():
            small = []
            for data in batch.values():
                if len(data) > PIECE_BYTES:
                    self._send_in_pieces(data)
                else:
                    small.append(base64.b64encode(data).decode())
            self._call("store", dict, {"blobs": small})
        self._holds = tree

    def _send_in_pieces(self, data: bytes) -> None:
        for start in range(0, len(data), PIECE_BYTES):
            end = start + PIECE_BYTES
            piece = base64.b64encode(data[start:end]).decode()
            self._call("piece", dict, {"data": piece, "first": start == 0, "last": end >= len(data)})

    def _call(
        self,
        op: str,
        kind: type[T],
        request: dict[str, Any],
        seconds: float = 0,
        cancellation: Cancellation | None = None,
    ) -> T:
        assert self._line
        self._line.send(json.dumps({"op": op, **request}).encode() + b"\n")
        return self._receive(kind, seconds, cancellation)

    def _receive(self, kind: type[T], seconds: float, cancellation: Cancellation | None = None) -> T:
        assert self._line
        try:
            reply = json.loads(self._line.receive(seconds + PATIENCE, cancellation))
            if "error" in reply:
                raise Paused(f"Worker {self.site.name} cannot go on: {str(reply['error'])[:500]}")
            return msgspec.convert(reply, kind)
        except Paused:
            self.close()  # a reply that is still to come must not be taken for another's
            raise
        except (ValueError, TypeError, RecursionError):
            raise self._untrusted("a reply that is not in Hornet's protocol") from None

    def _untrusted(self, what: str) -> NeedsInspection:
        self.close()
        return NeedsInspection(f"Worker {self.site.name} sent {what}. Inspect it, or make a new one.")

    def _uncertain(self, operation: Operation) -> NeedsInspection:
        return NeedsInspection(
            f"Operation {operation.id} started on worker {operation.worker} and left no receipt: "
            f"{operation.command}\nIt may have had effects that last. Look at what that command installs, "
            f"sends or changes (its folder on the worker is goals/{self._goal}). "
            f"To run it again: hornet resume --retry {operation.id}"
        )
