"""One state of the project."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import filterfalse

from hornet_pipeline.source.store import FILE, LINK, Change, Content, Entry, Store
from hornet_pipeline.source.text import shown


@dataclass(frozen=True)
class Tree:
    store: Store = field(compare=False, repr=False)
    id: str
    origin: str = field(compare=False)
    """A tree near this one. Files are looked up there, so a candidate costs what it changed."""

    def at(self, tree: str) -> "Tree":
        return Tree(self.store, tree, self.origin)

    @cached_property
    def _differences(self) -> dict[str, Entry | None]:
        return {change.path: change.after for change in self.store.changes(self.origin, self.id)}

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.moved(_sorted_paths(self.at(self.origin)), lambda path: True))

    def under(self, folder: str) -> list[str]:
        known, prefix = _sorted_paths(self.at(self.origin)), f"{folder}/"
        inside = known[bisect_left(known, prefix) : bisect_left(known, f"{folder}0")]  # 0 follows /
        return self.moved(inside, lambda path: path.startswith(prefix))

    def ending(self, endings: tuple[str, ...]) -> list[str]:
        return self.moved(_ending(self.at(self.origin), endings), lambda path: path.endswith(endings))

    def moved(self, known: Sequence[str], belongs: Callable[[str], bool]) -> list[str]:
        """Some of the origin's paths, as they are in this tree."""
        made = [path for path, entry in self._differences.items() if entry and belongs(path)]
        return sorted([*filterfalse(self._differences.__contains__, known), *made])

    def entry(self, path: str) -> Entry | None:
        if path in self._differences:
            return self._differences[path]
        return self.store.entries(self.origin).get(path)

    def lacking(self, paths: Iterable[str]) -> set[str]:
        """As `entry` would say of each, many times faster."""
        wanted = set(paths)
        suspects = wanted.difference(self.store.entries(self.origin)) | (self._differences.keys() & wanted)
        return {path for path in suspects if not self.entry(path)}

    def content(self, path: str) -> Content | None:
        entry = self.entry(path)
        return Content(entry.mode, self.store.blob(entry.blob)) if entry else None

    def read(self, path: str) -> bytes | None:
        """A regular file's bytes. Links are never followed."""
        content = self.content(path)
        return content.data if content and content.mode != LINK else None

    def text(self, path: str) -> str | None:
        data = self.read(path)
        return None if data is None else shown(path, data)

    def can_hold(self, path: str) -> bool:
        """Whether a regular file at this path would replace no link or folder, and lie under none."""
        if entry := self.entry(path):
            return entry.mode != LINK
        parts = path.split("/")
        if any(self.entry("/".join(parts[:depth])) for depth in range(1, len(parts))):
            return False
        return not self.under(path)

    def holding(self, *options: str) -> list[str]:
        """The text files in which `git grep` finds something, given these options."""
        return [os.fsdecode(path) for path in self.store.grep(self.id, "-l", *options)]

    def changes_from(self, old: "Tree") -> tuple[Change, ...]:
        return self.store.changes(old.id, self.id)

    def changed_from(self, old: "Tree") -> tuple[str, ...]:
        return tuple(change.path for change in self.changes_from(old))

    def renames_from(self, old: "Tree") -> Mapping[str, str]:
        """The earlier path of each file that has moved, with at least half of what it held."""
        if all(change.after for change in self.changes_from(old)):
            return {}
        return self.store.renames(old.id, self.id)

    def with_contents(self, contents: Mapping[str, Content | None]) -> "Tree":
        return self.at(self.store.put(contents.items(), self.id)) if contents else self

    def with_files(self, files: Mapping[str, bytes | None]) -> "Tree":
        """Files that exist keep their mode."""
        contents = {}
        for path, data in files.items():
            entry = self.entry(path)
            contents[path] = None if data is None else Content(entry.mode if entry else FILE, data)
        return self.with_contents(contents)


@lru_cache(maxsize=2)
def _sorted_paths(origin: Tree) -> list[str]:
    return sorted(origin.store.entries(origin.id))


@lru_cache(maxsize=256)
def _ending(origin: Tree, endings: tuple[str, ...]) -> list[str]:
    return [path for path in _sorted_paths(origin) if path.endswith(endings)]
