"""The worker's copy has the line ends of a checkout on Linux, where a script with CRLF does not run.

Only CRLF that is git's doing, as under `core.autocrlf`, is taken out. Trees, patches and the user's files keep it.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from hornet_pipeline.source.git import git
from hornet_pipeline.source.snapshot import work_tree
from hornet_pipeline.source.store import LINK, Content
from hornet_pipeline.source.tree import Tree


class LineEnds:
    def __init__(self, source: Path) -> None:
        """`source` is the user's folder, whose git settings decide."""
        self._source = source
        self._converted = lru_cache(maxsize=4)(self._convert)
        self._converted_origin = lru_cache(maxsize=2)(self._convert_origin)

    def for_worker(self, tree: Tree) -> Tree:
        return self._converted(tree) if self._checks_out_crlf else tree

    def for_user(self, tree: Tree, path: str, data: bytes) -> bytes:
        """`data` is what a command has made of a file in the worker's copy of `tree`."""
        if b"\0" in data or self.for_worker(tree).entry(path) == tree.entry(path):
            return data
        return data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")

    def _convert(self, tree: Tree) -> Tree:
        """A candidate costs only what it changed."""
        origin = tree.at(tree.origin)
        contents = {path: tree.content(path) for path in tree.changed_from(origin)}
        with_crlf = [path for path, content in contents.items() if content and _has_only_crlf(content)]
        contents.update(self._with_lf(tree, with_crlf))
        return self._converted_origin(origin).with_contents(contents)

    def _convert_origin(self, origin: Tree) -> Tree:
        converted = origin.store.put(self._with_lf(origin, origin.holding("-F", "-e", "\r")), origin.id)
        return Tree(origin.store, converted, converted)

    def _with_lf(self, tree: Tree, paths: Sequence[str]) -> Iterator[tuple[str, Content]]:
        by_blob = defaultdict(list)
        for path in self._converted_by_git(paths):
            if entry := tree.entry(path):
                by_blob[entry.blob].append((path, entry.mode))
        for batch in tree.store.blobs(by_blob):
            for blob, data in batch.items():
                for path, mode in by_blob[blob]:
                    if _has_only_crlf(Content(mode, data)):
                        yield path, Content(mode, data.replace(b"\r\n", b"\n"))

    def _converted_by_git(self, paths: Sequence[str]) -> Iterator[str]:
        paths = [path for path in paths if path not in self._committed_with_crlf]
        if not paths:
            return
        feed = [os.fsencode(path) + b"\0" for path in paths]
        asked = git(
            "check-attr", "-z", "--stdin", "text", "eol", cwd=self._source, feed=feed, user_config=True
        )
        fields = [os.fsdecode(field) for field in asked.stdout.split(b"\0")[:-1]]
        # Each path has two rows of three fields: path, attribute and value.
        for path, text, eol in zip(fields[::6], fields[2::6], fields[5::6], strict=True):
            is_text = text in ("set", "auto") or (text == "unspecified" and self._has_autocrlf)
            if is_text and eol != "crlf":
                yield path

    @cached_property
    def _committed_with_crlf(self) -> set[str]:
        options = ("--cached", "--recurse-submodules", "--no-full-name", "--no-color", "-I", "-l", "-z", "-F")
        found = git("grep", *options, "-e", "\r", cwd=self._source, user_config=True)
        return set(map(os.fsdecode, found.stdout.split(b"\0")))

    @cached_property
    def _settings(self) -> dict[str, str]:
        if not self._source.is_dir() or not work_tree(self._source):
            return {}
        options = ("--type=bool-or-str", "--get-regexp", r"^core\.(autocrlf|eol)$")
        found = git("config", *options, cwd=self._source, user_config=True)
        settings = {"core.autocrlf": "false", "core.eol": "native"}
        for line in found.stdout.decode(errors="replace").lower().splitlines():
            name, _, value = line.partition(" ")
            settings[name] = value
        return settings

    @property
    def _has_autocrlf(self) -> bool:
        return self._settings.get("core.autocrlf") == "true"

    @property
    def _checks_out_crlf(self) -> bool:
        if self._settings.get("core.autocrlf") != "false":
            return self._has_autocrlf
        eol = self._settings["core.eol"]
        return eol == "crlf" or (eol == "native" and os.name == "nt")


def _has_only_crlf(content: Content) -> bool:
    """With any other mixture, the way back would not give the same bytes."""
    data = content.data
    if content.mode == LINK or b"\0" in data:
        return False
    return 0 < data.count(b"\r\n") == data.count(b"\n") == data.count(b"\r")
