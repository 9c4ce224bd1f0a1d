"""A temporary index on a commit, and the way between a file on disk and its blob in git.

Paths are relative to the source. Each file goes through a scratch work tree that holds only the rules for it,
so git itself decides what it becomes.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from hornet_pipeline.delivery.commits.repository import Repository, complaint
from hornet_pipeline.errors import Failed
from hornet_pipeline.source.snapshot import read_content
from hornet_pipeline.source.store import EXECUTABLE, LINK, Content, Entry
from hornet_pipeline.source.tree import Tree

_SUBMODULE = "160000"
RULE_FILES = (".gitignore", ".gitattributes")
Rules = Mapping[str, bytes]
"""Those of the `RULE_FILES` that are to be read in place of the user's."""


class Staging:
    def __init__(self, repository: Repository, base: str, scratch: Path) -> None:
        self.repository = repository
        self.prefix = repository.prefix
        self._base = base
        self._scratch = scratch
        self._folder = scratch / "tree"
        self._index = repository.with_variables(GIT_INDEX_FILE=str(scratch / "index"))
        self._in_folder = self._index.with_work_tree(self._folder)
        # What is only tried goes here, so that no uncommitted edit is left among the user's objects.
        self._trial = self._in_folder.with_variables(
            GIT_OBJECT_DIRECTORY=str(scratch / "objects"), GIT_INDEX_FILE=str(scratch / "trial-index")
        )
        objects = repository.top / repository.line("rev-parse", "--git-path", "objects")
        (scratch / "objects" / "info").mkdir(parents=True)
        (scratch / "objects" / "info" / "alternates").write_bytes(os.fsencode(objects) + b"\n")
        self._index.read("read-tree", base)
        shutil.copy(scratch / "index", scratch / "trial-index")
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

    def rules(self, tree: Tree, paths: Iterable[str]) -> dict[str, bytes]:
        """The files of rules among these paths, as the tree has them, and with the lines that the user has added."""
        found = {}
        for path in paths:
            if PurePosixPath(path).name in RULE_FILES:
                lines = (tree.read(path) or b"").splitlines()
                committed = self.repository.attempt("cat-file", "blob", f"HEAD:{self.prefix}{path}").stdout
                known = {*lines, *committed.splitlines()}
                lines += [line for line in self._users(self.prefix + path).splitlines() if line not in known]
                found[path] = b"\n".join(lines)
        return found

    def changed_on_branch(self) -> list[str]:
        """The paths in which the base differs from HEAD."""
        listed = self.repository.attempt("diff-tree", "-r", "-z", "--name-only", "HEAD", self._base, "--")
        return self._in_source(listed.stdout)

    def ignored(self, paths: Iterable[str], rules: Rules) -> set[str]:
        """Those that `git add` would pass over. A tracked file is never among them."""
        asked = {f"./{self.prefix}{path}": path for path in paths if path not in self.files}
        if not asked:
            return set()
        self._lay_out(asked.values(), rules)
        feed = [b"".join(os.fsencode(path) + b"\0" for path in asked)]
        found = self._in_folder.attempt("check-ignore", "--no-index", "-z", "--stdin", feed=feed)
        if found.returncode not in (0, 1):
            raise Failed(f"Nothing was committed: git cannot tell what it ignores: {complaint(found)}")
        return {asked[path] for path in os.fsdecode(found.stdout).split("\0")[:-1]}

    def edited(self) -> set[str]:
        """The base's files that are otherwise in the work tree, whatever the user's own index assumes."""
        self._index.attempt("update-index", "-q", "--ignore-submodules", "--refresh")
        listed = self._index.read("diff-files", "-z", "--name-only", "--ignore-submodules")
        return self.files.keys() & self._in_source(listed)

    def _in_source(self, listed: bytes) -> list[str]:
        """Of the paths that git has listed from the top, with -z."""
        paths = os.fsdecode(listed).split("\0")[:-1]
        return [path.removeprefix(self.prefix) for path in paths if path.startswith(self.prefix)]

    def checked_out(self, paths: Iterable[str]) -> dict[str, Content]:
        """Files of the base, as a checkout would write them."""
        folder = self._scratch / "files"
        wanted = sorted(paths)
        feed = [b"".join(os.fsencode(self.prefix + path) + b"\0" for path in wanted)]
        options = ("-f", "-z", "--stdin", f"--prefix={folder.as_posix()}/")
        self._index.read("checkout-index", *options, feed=feed)
        contents = {}
        for path in wanted:
            if content := read_content(folder / self.prefix / path):
                contents[path] = Content(self.files[path].mode, content.data)
        return contents

    def round_trip(self, path: str, content: Content, rules: Rules) -> Content:
        """As it would be after a commit and a checkout. git counts the two as one file, and so must a merge."""
        if content.mode == LINK:
            return content
        self._add(path, content, rules, self._trial, "--replace")
        data = self._trial.read("cat-file", "--filters", f":0:{self.prefix}{path}")
        return Content(content.mode, data)

    def stage(self, parent: str, before: Tree, after: Tree, rules: Rules) -> str:
        """git's tree for the commit `parent` with this change."""
        self._index.read("read-tree", parent)
        changes = after.changes_from(before)
        for change in sorted(changes, key=lambda change: change.after is not None):  # deletions make room
            if content := after.content(change.path):
                self._add(change.path, content, rules, self._in_folder)
            else:
                self._index.read("update-index", "--force-remove", "--", self.prefix + change.path)
        return self._index.line("write-tree")

    def _add(self, path: str, content: Content, rules: Rules, index: Repository, *options: str) -> None:
        """git refuses a file in a folder's place, and a path that it forbids."""
        self._lay_out([path], rules)
        (self._folder / self.prefix / path).write_bytes(content.data)
        mode = "--chmod=+x" if content.mode == EXECUTABLE else "--chmod=-x"
        index.read("update-index", "--add", mode, *options, "--", self.prefix + path)

    def _lay_out(self, paths: Iterable[str], rules: Rules) -> None:
        """Leaves the scratch work tree with the folders above these paths, and the rules in them."""
        shutil.rmtree(self._folder, ignore_errors=True)
        from_top = {self.prefix + path: data for path, data in rules.items()}
        for folder in {folder for path in paths for folder in PurePosixPath(self.prefix + path).parents}:
            (self._folder / folder).mkdir(parents=True, exist_ok=True)
            for file in (str(folder / name) for name in RULE_FILES):
                # Where there is no file, git reads the index's attributes, as it does in a sparse checkout.
                if file in from_top:
                    (self._folder / file).write_bytes(from_top[file])
                elif os.path.lexists(self.repository.top / file):
                    (self._folder / file).write_bytes(self._users(file))

    def _users(self, file: str) -> bytes:
        """`file` is from the top. git follows no link to rules."""
        content = read_content(self.repository.top / file)
        return content.data if content and content.mode != LINK else b""
