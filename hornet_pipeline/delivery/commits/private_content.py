"""What the user has not committed stays out of a commit, under whatever name a change puts it."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.kinds import is_prose
from hornet_pipeline.source.store import Change
from hornet_pipeline.source.tree import Tree

_OF_DATA, _OF_CODE = 12, 120
"""From so many bytes on, shared lines are no chance. Code and prose share their stock phrases with any other."""


class PrivateContent:
    def __init__(self, committed: Tree, is_hornets: Callable[[str, Tree], bool]) -> None:
        """`is_hornets` tells a file that an earlier goal made, and that may itself be committed."""
        self._committed = committed
        self._is_hornets = is_hornets
        self._data: dict[str, bytes] = {}
        self._lines: dict[str, set[bytes]] = {}

    def carriers(self, before: Tree, after: Tree) -> list[str]:
        """The changed files that have gained what one of the user's uncommitted files held."""
        sources = [change for change in before.changes_from(self._committed) if change.after]
        if not sources:
            return []
        self._read(source.after.blob for source in sources if source.after)
        found = []
        for path in after.changed_from(before):
            data = after.read(path)
            if not data:
                continue
            gained = _lines(data) - _lines(before.read(path) or b"")
            for source in sources:
                if source.path == path or not self._is_carried(source, path, gained, before, after):
                    continue
                if not self._is_hornets(source.path, before):
                    found.append(path)
                    break
        return found

    def _is_carried(self, source: Change, path: str, gained: set[bytes], before: Tree, after: Tree) -> bool:
        assert source.after
        is_untracked, is_new = source.before is None, not before.entry(path)
        if is_untracked and is_new and not after.entry(source.path):
            has_its_name = PurePosixPath(path).name == PurePosixPath(source.path).name
            if has_its_name or after.renames_from(before).get(path) == source.path:
                return True
        data, own = after.read(path) or b"", self._lines[source.after.blob]
        shared = gained & own
        is_a_part = is_new and len(data) >= _OF_DATA and data.strip() in self._data[source.after.blob]
        if is_a_part:
            shared = gained
        if not shared:
            return False
        is_a_copy = 2 * _size(shared) >= _size(own) or (is_new and 2 * _size(shared) >= _size(gained))
        if not is_a_copy and not is_untracked:
            return False
        least = _OF_CODE if is_code(source.path) or is_prose(source.path) else _OF_DATA
        return self._has_uncommitted(shared, 1 if is_a_copy else least)

    def _has_uncommitted(self, lines: set[bytes], least: int) -> bool:
        """Whether so many bytes of them are in no committed file."""
        if _size(lines) < least:
            return False
        tree = self._committed
        blobs = {entry.blob for entry in tree.store.entries(tree.id).values()}
        left = set(lines)
        for batch in tree.store.blobs(blobs):
            for data in batch.values():
                left.difference_update(map(bytes.strip, data.splitlines()))
            if _size(left) < least:
                return False
        return True

    def _read(self, blobs: Iterable[str]) -> None:
        unread = set(blobs) - self._data.keys()
        for batch in self._committed.store.blobs(unread) if unread else ():
            self._data |= batch
            self._lines |= {blob: _lines(data) for blob, data in batch.items()}


def _lines(data: bytes) -> set[bytes]:
    return {line.strip() for line in data.splitlines() if re.search(rb"[\w\x80-\xff]", line)}


def _size(lines: Iterable[bytes]) -> int:
    return sum(map(len, lines))
