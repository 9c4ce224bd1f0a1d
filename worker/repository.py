"""A git repository in the goal's copy: one commit, one tag, and nothing of the user's own repository.

Each command gets a new `.git`, so nothing that one does there reaches the next, or the git that runs here, outside
the sandbox. The snapshot's objects are made once, and lent read-only.
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import IO, NamedTuple

from .blobs import write_whole
from .checkout import Checkout, remove

OBJECTS = "git/objects"
_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tcompression = 0
\tcheckStat = minimal
\tfsync = none
[user]
\tname = Hornet
\temail = hornet@localhost
[gc]
\tauto = 0
[maintenance]
\tauto = false
"""
_AS_THEY_ARE = "* -text -filter -ident -working-tree-encoding\n"
_DATE = "2000-01-01T00:00:00Z"
"""The same tree makes the same commit."""


class Commit(NamedTuple):
    tag: "str | None"
    paths: list[str]
    """All that is tracked; or, for one command, where its commit differs from the snapshot's."""


class Repository:
    def __init__(self, goal: Path, checkout: Checkout) -> None:
        self._checkout = checkout
        self._git = Path(checkout.root, ".git")
        self._saved = goal / "git"
        self._prepared: object = None

    def holds(self, key: str) -> bool:
        file = self._saved / "key"
        return file.exists() and file.read_text() == key

    def save(self, key: str, commit: Commit) -> None:
        """Of the snapshot, which the copy must be."""
        self._checkout.restore()
        self.discard()
        self._start()
        if self._pack(commit.paths) and self._commit(commit):
            self._git.rename(self._saved)
        write_whole(self._saved / "key", key.encode())

    def discard(self) -> None:
        remove(self._saved / "key")
        remove(self._saved)

    def prepare(self, commit: Commit, objects: str, is_watched: bool) -> None:
        """`objects` is where the command sees the snapshot's."""
        if not (self._saved / "index").exists():  # as in a worker that has no git
            remove(self._git)
            return
        if self._prepared == (commit, is_watched, self._checkout.writes, self._stamps()):
            return
        self._start()
        shutil.copy2(self._saved / "index", self._git)
        if commit.paths:
            self._commit(commit)
        else:
            shutil.copytree(self._saved / "refs", self._git / "refs", dirs_exist_ok=True)
            if self._run("update-index", "--refresh"):
                shutil.copy2(self._git / "index", self._saved)
        (self._git / "objects/info/alternates").write_text(f"{objects}\n")
        if is_watched:  # git reads each file that is as new as the index, which would pass for setup's input
            os.utime(self._git / "index", (time.time() + 2,) * 2)
        self._prepared = (commit, is_watched, self._checkout.writes, self._stamps())

    def _stamps(self) -> list[int]:
        stamps = []
        for folder, _, files in os.walk(self._git):
            stamps += [os.lstat(os.path.join(folder, name)).st_ctime_ns for name in ("", *files)]
        return stamps

    def _start(self) -> None:
        remove(self._git)
        for folder in ("objects/info", "refs", "info", "hooks"):
            (self._git / folder).mkdir(parents=True)
        (self._git / "HEAD").write_text("ref: refs/heads/main\n")
        (self._git / "config").write_text(_CONFIG)
        (self._git / "info/attributes").write_text(_AS_THEY_ARE)
        excluded = "".join(f"/{folder}\n" for folder in self._checkout.unwalked())
        (self._git / "info/exclude").write_bytes(os.fsencode(excluded))

    def _pack(self, paths: list[str]) -> bool:
        """One pack is written several times faster than a file for each object."""
        with tempfile.TemporaryFile(dir=self._git) as stream:
            for file in (Path(self._checkout.root, path) for path in paths):
                if file.is_file() and not file.is_symlink():
                    data = file.read_bytes()
                    stream.writelines([b"blob\ndata %d\n" % len(data), data])
            return self._run("fast-import", "--quiet", "--depth=0", given=stream)

    def _commit(self, commit: Commit) -> bool:
        with tempfile.TemporaryFile(dir=self._git) as paths:
            paths.writelines(os.fsencode(path) + b"\0" for path in commit.paths)
            if not self._run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=paths):
                return False
        if not self._run("commit", "--quiet", "--allow-empty", "-uno", "-m", "Snapshot"):
            return False
        return commit.tag is None or self._run("tag", "-a", "-m", commit.tag, "--", commit.tag)

    def _run(self, *arguments: str, given: "IO[bytes] | None" = None) -> bool:
        if given:
            given.seek(0)
        git = shutil.which("git")
        if git is None:
            return False
        env = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_DATE": _DATE, "GIT_COMMITTER_DATE": _DATE}
        env |= {"GIT_DIR": str(self._git), "GIT_WORK_TREE": self._checkout.root}
        if (self._saved / "objects").is_dir():  # relative, as the folder's own path may hold a colon
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f"../{OBJECTS}"
        ran = subprocess.run(
            [git, *arguments],
            cwd=self._checkout.root,
            env=env,
            stdin=given or subprocess.DEVNULL,
            capture_output=True,
        )
        return ran.returncode == 0
