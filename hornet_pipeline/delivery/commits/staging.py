"""A temporary index on a commit, and the way between a file on disk and its blob in git.

Paths are relative to the source. git runs at the top of the user's work tree, where filters expect to be.
"""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from hornet_pipeline.delivery.commits.repository import Repository
from hornet_pipeline.source.snapshot import read_content
from hornet_pipeline.source.store import LINK, Content, Entry
from hornet_pipeline.source.tree import Tree

_SUBMODULE = "160000"


class Staging:
    def __init__(self, repository: Repository, base: str, scratch: Path) -> None:
        self.repository = repository
        self.prefix = repository.prefix
        self._scratch = scratch
        self._index = {"GIT_INDEX_FILE": str(scratch / "index")}
        # What is only tried goes here, so that no uncommitted edit is left among the user's objects.
        self._trial = {"GIT_OBJECT_DIRECTORY": str(scratch / "objects")}
        objects = repository.top / repository.line("rev-parse", "--git-path", "objects")
        (scratch / "objects" / "info").mkdir(parents=True)
        (scratch / "objects" / "info" / "alternates").write_bytes(os.fsencode(objects) + b"\n")
        repository.read("read-tree", base, variables=self._index)
        self.files: dict[str, Entry] = {}
        """Those of the base commit."""
        self._submodules: set[str] = set()
        for row in repository.read("ls-tree", "-r", "-z", base).split(b"\0")[:-1]:
            head, _, path = os.fsdecode(row).partition("\t")
            mode, _, blob = head.split()
            if not path.startswith(self.prefix):
                continue
            if mode == _SUBMODULE:
                self._submodules.add(path.removeprefix(self.prefix))
            else:
                self.files[path.removeprefix(self.prefix)] = Entry(mode, blob)

    def is_in_submodule(self, path: str) -> bool:
        return any(str(folder) in self._submodules for folder in PurePosixPath(path).parents)

    def is_in_other_repository(self, path: str) -> bool:
        source = self.repository.top / self.prefix
        folders = PurePosixPath(path).parents[:-1]
        return self.is_in_submodule(path) or any((source / folder / ".git").exists() for folder in folders)

    def is_ignored(self, path: str) -> bool:
        if path in self.files:
            return False
        asked = self.repository.attempt("check-ignore", "-q", "--no-index", f"./{self.prefix}{path}")
        return asked.returncode == 0

    def edited(self) -> set[str]:
        """The base's files that are otherwise in the work tree, whatever the user's own index assumes."""
        self.repository.attempt(
            "update-index", "-q", "--ignore-submodules", "--refresh", variables=self._index
        )
        listed = self.repository.read(
            "diff-files", "-z", "--name-only", "--ignore-submodules", variables=self._index
        )
        paths = os.fsdecode(listed).split("\0")
        inside = {path.removeprefix(self.prefix) for path in paths if path.startswith(self.prefix)}
        return inside & self.files.keys()

    def checked_out(self, paths: Iterable[str]) -> dict[str, Content]:
        """Files of the base, as a checkout would write them."""
        folder = self._scratch / "files"
        wanted = sorted(paths)
        feed = [b"".join(os.fsencode(self.prefix + path) + b"\0" for path in wanted)]
        options = ("-f", "-z", "--stdin", f"--prefix={folder.as_posix()}/")
        self.repository.read("checkout-index", *options, feed=feed, variables=self._index)
        contents = {}
        for path in wanted:
            if content := read_content(folder / self.prefix / path):
                contents[path] = Content(self.files[path].mode, content.data)
        return contents

    def round_trip(self, path: str, content: Content) -> Content:
        """As it would be after a commit and a checkout. git counts the two as one file, and so must a merge."""
        if content.mode == LINK:
            return content
        blob = self._store(path, content, self._trial)
        options = ("--filters", f"--path={self.prefix}{path}")
        return Content(content.mode, self.repository.read("cat-file", *options, blob, variables=self._trial))

    def stage(self, before: Tree, after: Tree) -> str:
        """Adds the change to the index, and gives the id of git's tree."""
        changes = after.changes_from(before)
        for change in sorted(changes, key=lambda change: change.after is not None):  # deletions make room
            content = after.content(change.path)
            options = ["--force-remove", "--"]
            if content:
                # Unlike --index-info, this refuses a file in a folder's place, and a path that git forbids.
                options = ["--add", "--cacheinfo", content.mode, self._store(change.path, content, {})]
            self.repository.read("update-index", *options, self.prefix + change.path, variables=self._index)
        return self.repository.line("write-tree", variables=self._index)

    def _store(self, path: str, content: Content, variables: dict[str, str]) -> str:
        def hashed(data: bytes, *options: str) -> str:
            return self.repository.line("hash-object", *options, "--stdin", feed=[data], variables=variables)

        filtered = f"--path={self.prefix}{path}"
        if content.mode == LINK:
            return hashed(content.data, "-w", "--no-filters")
        # `git add` leaves the line ends of a file that was committed with CRLF. hash-object does not look.
        if b"\r\n" in content.data and self._was_committed_with_crlf(path):
            with_lf = hashed(content.data.replace(b"\r\n", b"\n"), "--no-filters")
            if hashed(content.data, filtered) == with_lf:
                return hashed(content.data, "-w", "--no-filters")
        return hashed(content.data, "-w", filtered)

    def _was_committed_with_crlf(self, path: str) -> bool:
        entry = self.files.get(path)
        return entry is not None and b"\r\n" in self.repository.read("cat-file", "blob", entry.blob)
