"""A goal's disposable copy of the project, put back as it should be before each command."""

# Paths are plain strings here: pathlib would cost more than the system calls on a large project.

import json
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .blobs import Blobs, blob_id

EXECUTABLE, LINK = "100755", "120000"
Entry = tuple[str, str]
BASE = "base"
"""The key of the environment that setup makes from the snapshot."""


def remove(path: "str | Path") -> None:
    """Also removes what a command has locked itself out of."""
    if os.path.islink(path) or os.path.exists(path) and not os.path.isdir(path):  # noqa: RUF021
        os.unlink(path)
    elif os.path.isdir(path):
        os.chmod(path, 0o700)
        for folder, children, _ in os.walk(path):
            for child in (os.path.join(folder, name) for name in children):
                if not os.path.islink(child):
                    os.chmod(child, 0o700)
        shutil.rmtree(path)


def copy_folder(source: Path, target: Path) -> None:
    """`cp` keeps hard links and times, and shares blocks where the file system can."""
    target.mkdir(parents=True, exist_ok=True)
    command = ["cp", "-a", f"{source}/.", str(target)]
    copied = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    if copied.returncode != 0:
        raise ValueError(f"{source} could not be copied: {copied.stderr.decode(errors='replace')[:300]}")


def _is_dependencies(folder: str) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return folder.endswith("/node_modules") or any(os.path.exists(f"{folder}/{mark}") for mark in marks)


class Made(NamedTuple):
    """What setup has made."""

    made: dict[str, Entry]
    """Files, which are restored like the project's own."""
    times: dict[str, int]
    """When it made them. With a later time, make or Cargo would take them for up to date."""
    installed: list[str]
    """Folders of packages: too large to walk, and read-only afterwards."""
    folders: list[str]
    """Empty ones."""
    replaces: dict[str, str]
    """The project's own files that it wrote anew, each with the blob that it found there."""
    copied: list[str]
    """The places of the user's own environments, where a copy stands in for one."""
    store: str
    """The key of the environment that owns its home, its folders of packages and its copies."""

    @classmethod
    def read(cls, record: Path, required: bool = False) -> "Made":
        saved = json.loads(record.read_bytes()) if required or record.exists() else {}
        saved["made"] = {path: tuple(entry) for path, entry in saved.get("made", {}).items()}
        return cls({}, {}, [], [], {}, [], BASE)._replace(**saved)

    def without(self, paths: list[str]) -> "Made":
        gone = set(paths)
        return self._replace(
            made={path: entry for path, entry in self.made.items() if path not in gone},
            folders=[folder for folder in self.folders if f"{folder}/" not in gone],
        )


class Checkout:
    def __init__(self, goal: Path, blobs: Blobs, unwalked: list[str]) -> None:
        self.root = str(goal / "project")
        self.blobs = blobs
        self.made = Made.read(goal / "setup.json")
        self.writes = 0
        """How often `restore` has had something to do."""
        self._unwalked = unwalked
        self._tree: dict[str, Entry] = {}
        self._wanted: dict[str, Entry] = {}
        """The tree, and what setup has made."""
        self._stamps: dict[str, int] = {}
        """Change times, which no process can set, of the files known to be right."""
        self._dirty: set[str] = set()
        self._strays: list[str] = []

    def dependencies(self) -> list[str]:
        return [path for path in self.made.installed if not os.path.islink(f"{self.root}/{path}")]

    def unwalked(self) -> list[str]:
        return [*self.made.installed, *self._unwalked]

    def files(self) -> list[str]:
        return list(self._wanted)

    def blob_in_tree(self, path: str) -> str:
        return self._tree[path][1] if path in self._tree else ""

    def use(self, made: Made) -> None:
        """Another environment's files in place of this one's."""
        before, self.made = self.made, made
        self._strays += before.folders
        for path in before.made.keys() | made.made.keys():
            self._decide(path)

    def _decide(self, path: str) -> None:
        entry = self._tree.get(path)
        if entry is None or self.made.replaces.get(path) == entry[1]:
            entry = self.made.made.get(path, entry)
        if entry != self._wanted.get(path):
            self._dirty.add(path)
        if entry:
            self._wanted[path] = entry
        else:
            self._wanted.pop(path, None)

    def wanted(self, path: str) -> "Entry | None":
        return self._wanted.get(path)

    def paths_by_blob(self) -> dict[str, str]:
        """Of the project's own files."""
        return {blob: path for path, (_, blob) in self._wanted.items() if not self.is_from_setup(path)}

    def ending(self, ending: str) -> list[str]:
        return [path for path in self._wanted if path.endswith(ending)]

    def renew(self, paths: list[str]) -> None:
        """Has `restore` write these files again, which makes them new to a build tool."""
        self._dirty.update(paths)

    def is_from_setup(self, path: str) -> bool:
        return path in self.made.made and self._wanted.get(path) == self.made.made[path]

    def want(self, entries: "dict[str, list[str] | None]", whole: bool) -> list[str]:
        """Set the tree, or change it. Returns the blobs that must be sent."""
        if any({"", ".", ".."} & set(path.split("/")) for path in entries):
            raise ValueError("a path leaves the project")
        if whole:
            os.makedirs(self.root, exist_ok=True)
            self._tree, self._wanted, self._stamps = {}, dict(self.made.made), {}
        for path, entry in entries.items():
            if entry:
                self._tree[path] = (entry[0], entry[1])
            else:
                self._tree.pop(path, None)
            self._decide(path)
        if whole:
            self._stamps = {
                p: s.st_ctime_ns for p, s in self._walk() if self._entry(p, s) == self._wanted.get(p)
            }
            self._dirty = set()
            self.inspect()
        needed = {self._wanted[path][1] for path in self._dirty if path in self._wanted}
        return sorted(blob for blob in needed if self.blobs.get(blob) is None)

    def inspect(self) -> list[str]:
        """The files that were written, made or removed since the copy was last right."""
        seen = {path: status.st_ctime_ns for path, status in self._walk()}
        if seen != self._stamps or len(seen) != len(self._wanted):
            self._dirty |= {path for path, stamp in seen.items() if self._stamps.get(path) != stamp}
            self._dirty |= self._wanted.keys() - seen.keys()
        return sorted(self._dirty, key=lambda path: (path not in self._wanted, path))

    def distrust(self) -> None:
        if self._tree and os.path.isdir(self.root):
            self.inspect()

    def restore(self) -> None:
        self.writes += bool(self._dirty)
        for path in sorted(self._dirty):
            self._stamps.pop(path, None)
            if self.is_real(os.path.dirname(path)):
                remove(f"{self.root}/{path}")
                if path not in self._wanted:
                    self._strays.append(os.path.dirname(path))
        for folder in self._strays:
            while folder and folder not in self.made.folders and self._remove_if_empty(folder):
                folder = os.path.dirname(folder)
        for path in self._dirty & self._wanted.keys():
            self._write(path, *self._wanted[path])
        for folder in self.made.folders:
            if self.is_real(folder) and not os.path.lexists(f"{self.root}/{folder}"):
                os.makedirs(f"{self.root}/{folder}")
        self._dirty, self._strays = set(), []

    def adopt(self, installs: bool, may_replace: bool) -> list[str]:
        """Keep what a setup command made, whatever later commands do to it. Returns that; a folder ends in `/`."""
        made, new = self.made, []
        made.installed[:] = [path for path in made.installed if os.path.isdir(f"{self.root}/{path}")]
        found = dict(self._walk(find_installed=installs))
        for path, status in found.items():
            own = self._tree.get(path)
            if self._stamps.get(path) == status.st_ctime_ns or (own and not may_replace):
                continue
            entry = self._entry(path, status, keep=True)
            if entry and entry != own:
                made.made[path] = self._wanted[path] = entry
                made.times[path] = status.st_mtime_ns
                self._stamps[path] = status.st_ctime_ns
                new.append(path)
                if own:
                    made.replaces[path] = own[1]
        for path in made.made.keys() - found.keys():
            del made.made[path]
            self._decide(path)
        new += [f"{folder}/" for folder in set(self._strays) - set(made.folders)]
        made.folders[:] = sorted(set(self._strays))
        return new

    def _walk(self, find_installed: bool = False) -> Iterator[tuple[str, os.stat_result]]:
        skipped = set(self.unwalked())
        pending = [""]
        while pending:
            folder = pending.pop()
            absolute = f"{self.root}/{folder}"
            if not os.access(absolute, os.R_OK | os.W_OK | os.X_OK):
                os.chmod(absolute, 0o755)
            handle = os.open(absolute, os.O_RDONLY | os.O_DIRECTORY)
            try:
                children = list(os.scandir(handle))
                if not children and folder:
                    self._strays.append(folder[:-1])
                for child in children:
                    path = folder + child.name
                    if not child.is_dir(follow_symlinks=False):
                        yield path, child.stat(follow_symlinks=False)
                    elif path in skipped:
                        continue
                    elif find_installed and self.is_new(path) and _is_dependencies(f"{self.root}/{path}"):
                        self.made.installed.append(path)
                    else:
                        pending.append(f"{path}/")
            finally:
                os.close(handle)

    def is_new(self, folder: str) -> bool:
        return not any(path.startswith(f"{folder}/") for path in self._wanted)

    def _entry(self, path: str, status: os.stat_result, keep: bool = False) -> "Entry | tuple[()]":
        file = f"{self.root}/{path}"
        if stat.S_ISLNK(status.st_mode):
            mode, data = LINK, os.fsencode(os.readlink(file))
        elif stat.S_ISREG(status.st_mode) and (keep or path in self._wanted) and os.access(file, os.R_OK):
            mode, data = EXECUTABLE if status.st_mode & stat.S_IXUSR else "100644", Path(file).read_bytes()
        else:
            return ()
        return mode, self.blobs.add(data) if keep else blob_id(data)

    def is_real(self, folder: str) -> bool:
        """Not reached through a link that a command left: this code runs outside the sandbox."""
        return not folder or (
            self.is_real(os.path.dirname(folder)) and not os.path.islink(f"{self.root}/{folder}")
        )

    def remove_links_to(self, path: str) -> None:
        """Any that a command has left in place of this folder, or of one above it."""
        if path:
            self.remove_links_to(os.path.dirname(path))
            if os.path.islink(f"{self.root}/{path}"):
                os.unlink(f"{self.root}/{path}")

    def _remove_if_empty(self, folder: str) -> bool:
        if not self.is_real(folder):
            return False
        try:
            os.rmdir(f"{self.root}/{folder}")
        except OSError:
            return False
        return True

    def _write(self, path: str, mode: str, blob: str) -> None:
        data, file = self.blobs.get(blob), f"{self.root}/{path}"
        if data is None or not self.is_real(os.path.dirname(path)):
            raise ValueError(f"{path} cannot be restored in the worker's copy")
        os.makedirs(os.path.dirname(file), exist_ok=True)
        if mode == LINK:
            os.symlink(os.fsdecode(data), file)
        else:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(file, flags, 0o755 if mode == EXECUTABLE else 0o644), "wb") as written:
                written.write(data)
            if self.is_from_setup(path) and path in self.made.times:
                os.utime(file, ns=(self.made.times[path],) * 2)
        self._stamps[path] = os.lstat(file).st_ctime_ns
