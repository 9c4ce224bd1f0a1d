"""The private, content-addressed store of snapshots and candidates.

It is a bare SHA-256 git repository with no refs and no index, so that a kill can leave no lock
behind. Bytes go in raw: no filter and no line-end conversion ever sees them.
"""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.errors import NeedsInspection, Paused
from hornet_pipeline.source.git import git

FILE, EXECUTABLE, LINK = "100644", "100755", "120000"
_BATCH_BYTES = 4 * 2**20
_KEPT_BYTES = 32 * 2**20
_SMALL_PROJECT_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    blob: str


@dataclass(frozen=True)
class Change:
    path: str
    before: Entry | None
    after: Entry | None


@dataclass(frozen=True)
class Content:
    mode: str
    data: bytes


def blob_id(data: bytes) -> str:
    return hashlib.sha256(b"blob %d\0" % len(data) + data).hexdigest()


def _quoted(path: str) -> bytes:
    return b'"%s"' % b"".join(b"\\%03o" % c if c in b'"\\\n' else b"%c" % c for c in os.fsencode(path))


def _lines(names: Iterable[str]) -> list[bytes]:
    return [f"{name}\n".encode() for name in names]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Trees and blobs never change, so each is asked of git once.
        self.entries = lru_cache(maxsize=2)(self._entries)
        self.changes = lru_cache(maxsize=64)(self._changes)
        self.renames = lru_cache(maxsize=8)(self._renames)
        self.patch = lru_cache(maxsize=2)(self._patch)
        self._kept: dict[str, bytes] = {}
        self._kept_bytes = 0

    def create(self) -> None:
        if self.folder.is_dir():
            return
        draft = self.folder.with_name(f".store-{os.urandom(6).hex()}")
        draft.mkdir(parents=True)
        try:
            self._git("init", "--bare", "--template=", "--object-format=sha256", ".", folder=draft)
            # A copy of the project that drops empty folders must still hold a repository.
            (draft / "refs" / ".keep").touch()
            durable.patiently(lambda: draft.rename(self.folder))
        except OSError:
            if not self.folder.is_dir():
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def borrow(self, other: "Store") -> None:
        """Reads that store too. Not before this one's writing: git touches each object that it reuses."""
        objects = os.fsencode(other.folder / "objects")
        (self.folder / "objects" / "info" / "alternates").write_bytes(objects + b"\n")

    def put(self, files: Iterable[tuple[str, Content | None]], base: str | None = None) -> str:
        """The id of the tree that is `base` with these files written, or deleted where None."""

        def stream() -> Iterator[bytes]:
            yield b"commit refs/heads/draft\ncommitter Hornet <> 0 +0000\ndata 0\n"
            if base:
                yield b'M 040000 %s ""\n' % base.encode()
            for path, content in files:
                if content is None:
                    yield b"D %s\n" % _quoted(path)
                else:
                    yield b"M %s inline %s\n" % (content.mode.encode(), _quoted(path))
                    yield b"data %d\n%s\n" % (len(content.data), content.data)
                    # An edit is judged next, and a small project goes to the worker next.
                    if base or self._kept_bytes + len(content.data) < _SMALL_PROJECT_BYTES:
                        self._remember(blob_id(content.data), content.data)
            # Resetting the branch to nothing keeps the objects and writes no ref.
            yield b'ls ""\n\nreset refs/heads/draft\n\ndone\n'

        settings = ("core.fsync=objects", "core.compression=1", "core.ignoreCase=false")
        options = [part for setting in settings for part in ("-c", setting)]
        answer = self._git(*options, "fast-import", "--quiet", "--done", "--depth=0", feed=stream())
        return answer.split()[2].decode()

    def _entries(self, tree: str) -> Mapping[str, Entry]:
        found = {}
        for line in self._git("ls-tree", "-r", "-z", tree).split(b"\0")[:-1]:
            head, _, path = line.partition(b"\t")
            mode, _, blob = head.decode().split()
            found[os.fsdecode(path)] = Entry(mode, blob)
        return found

    def _changes(self, old: str, new: str) -> tuple[Change, ...]:
        if old == new:
            return ()
        parts = self._git("diff-tree", "-r", "-z", "--no-renames", old, new).split(b"\0")[:-1]
        found = []
        for head, path in zip(parts[::2], parts[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, kind = head[1:].decode().split()
            before = None if kind == "A" else Entry(old_mode, old_blob)
            after = None if kind == "D" else Entry(new_mode, new_blob)
            found.append(Change(os.fsdecode(path), before, after))
        return tuple(found)

    def _renames(self, old: str, new: str) -> Mapping[str, str]:
        options = ("-r", "-z", "--name-status", "--find-renames", "--diff-filter=R")
        parts = self._git("diff-tree", *options, old, new).split(b"\0")[:-1]
        return dict(zip(map(os.fsdecode, parts[2::3]), map(os.fsdecode, parts[1::3]), strict=True))

    def blob(self, blob: str) -> bytes:
        """Each rule reads every changed file, and a moved folder has hundreds. So recent ones are kept."""
        data = self._kept.get(blob)
        if data is None:
            data = self._checked(blob, self._git("cat-file", "blob", blob))
            self._remember(blob, data)
        return data

    def _remember(self, blob: str, data: bytes) -> None:
        if self._kept_bytes > _KEPT_BYTES:
            self._kept, self._kept_bytes = {}, 0
        self._kept[blob] = data
        self._kept_bytes += len(data)

    def blobs(self, wanted: Iterable[str]) -> Iterator[dict[str, bytes]]:
        """Many blobs, a few megabytes at a time."""
        wanted, kept = set(wanted), self._kept
        known = {blob: kept[blob] for blob in wanted if blob in kept}
        if len(known) == len(wanted) and sum(map(len, known.values())) <= _BATCH_BYTES:
            yield known
        else:
            yield from self._read_blobs(wanted)

    def _read_blobs(self, wanted: Iterable[str]) -> Iterator[dict[str, bytes]]:
        batch: list[str] = []
        size = 0
        for blob, *_, length in self._described(wanted):
            if not length.isdigit():
                raise self._damaged(f"object {blob} is missing")
            batch.append(blob)
            size += int(length)
            if size > _BATCH_BYTES:
                yield self._batch(batch)
                batch, size = [], 0
        if batch:
            yield self._batch(batch)

    def _described(self, names: Iterable[str]) -> list[list[str]]:
        """Each name with its kind and its size, or with "missing"."""
        found = self._git("cat-file", "--batch-check", feed=_lines(names))
        return [line.split() for line in found.decode().splitlines()]

    def _batch(self, wanted: list[str]) -> dict[str, bytes]:
        output, at, found = self._git("cat-file", "--batch", feed=_lines(wanted)), 0, {}
        for blob in wanted:
            start = output.index(b"\n", at) + 1
            end = start + int(output[at:start].split()[2])
            found[blob], at = self._checked(blob, output[start:end]), end + 1
            self._remember(blob, found[blob])
        return found

    def _patch(self, old: str, new: str, *paths: str) -> bytes:
        # --text: a binary patch would name SHA-256 blobs, which the user's repository does not know.
        options = ("-p", "--text", "--no-renames", "--no-ext-diff")
        return self._git("--literal-pathspecs", "diff-tree", *options, old, new, "--", *paths)

    def grep(self, tree: str, *options: str) -> list[bytes]:
        found = git("--git-dir=.", "grep", "-I", "-z", *options, tree, cwd=self.folder).stdout
        return found.replace(f"{tree}:".encode(), b"").split(b"\0" if "-l" in options else b"\n")[:-1]

    def validate(self, tree: str) -> None:
        """Read every file of the tree, which checks it against its hash."""
        for _ in self._read_blobs({entry.blob for entry in self.entries(tree).values()}):
            pass

    def keep_only(self, names: Iterable[str]) -> None:
        """Drop all that the trees among these names do not hold. Nothing else may be using the store."""
        objects = self.folder / "objects"
        feed = _lines(name for name, kind, *_ in self._described(names) if kind == "tree")
        kept = self._git("pack-objects", "-q", "--revs", "objects/pack/pack", feed=feed).strip().decode()
        for path in list(objects.glob("*/*")):
            if kept not in path.name:
                path.chmod(0o644)  # Windows will not delete a read-only file
                path.unlink()

    def _checked(self, blob: str, data: bytes) -> bytes:
        if blob_id(data) != blob:
            raise self._damaged(f"object {blob} does not match its hash")
        return data

    def _damaged(self, cause: str) -> NeedsInspection:
        return NeedsInspection(
            f"The saved source state in {self.folder} is damaged: {cause}. "
            "Restore it from a copy, or start afresh: hornet clean --force"
        )

    def _git(self, *arguments: str, feed: Iterable[bytes] = (), folder: Path | None = None) -> bytes:
        if not (folder or self.folder).is_dir():
            raise self._damaged("the folder is missing")
        done = git(*(() if folder else ("--git-dir=.",)), *arguments, cwd=folder or self.folder, feed=feed)
        if done.returncode == 0:
            return done.stdout
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        if b"No space left" in done.stderr or b"uota exceeded" in done.stderr or b"diskspace" in done.stderr:
            raise OSError(errno.ENOSPC, "No space left on device", str(self.folder))
        if done.returncode < 0 or folder or "fast-import" in arguments:
            raise Paused(f"git could not write to {self.folder}: {cause or 'it was killed'}.")
        raise self._damaged(cause)
