"""What the user has not committed stays out of a commit, under whatever name a change puts it."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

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
        self._not_looked_up: set[bytes] = set()
        self._uncommitted: set[bytes] = set()

    def carriers(self, before: Tree, after: Tree) -> list[str]:
        """The changed files that have gained what one of the user's uncommitted files held."""
        sources = [change for change in before.changes_from(self._committed) if change.after]
        if not sources:
            return []
        self._read(source.after.blob for source in sources if source.after)
        gone = {source.path for source in sources if not source.before and not after.entry(source.path)}
        renames = after.renames_from(before)
        found = []
        for path in after.changed_from(before):
            data, old = after.read(path), before.read(path)
            if not data:
                continue
            origins = []
            if old is None:
                name = path.rpartition("/")[2]
                origins = [
                    each for each in gone if each == renames.get(path) or each.rpartition("/")[2] == name
                ]
            gained = _lines(data) - _lines(old or b"")
            new_file = data if old is None else None
            copied = (
                each.path for each in sources if each.path != path and self._is_from(each, gained, new_file)
            )
            if not all(self._is_hornets(origin, before) for origin in chain(origins, copied)):
                found.append(path)
        return found

    def _is_from(self, source: Change, gained: set[bytes], new_file: bytes | None) -> bool:
        """Of a file that is only edited, it takes a copy. Of an untracked one, an excerpt is enough."""
        assert source.after
        own = self._lines[source.after.blob]
        shared = gained & own
        if new_file and len(new_file) >= _OF_DATA and new_file.strip() in self._data[source.after.blob]:
            shared |= {line for part in gained - own for line in own if part in line}
        if not shared:
            return False
        size = _size(shared)
        if 2 * size >= _size(own) or (new_file and 2 * size >= _size(gained)):
            return bool(self._among_uncommitted(shared))
        least = _OF_CODE if is_code(source.path) or is_prose(source.path) else _OF_DATA
        return not source.before and size >= least and _size(self._among_uncommitted(shared)) >= least

    def _among_uncommitted(self, lines: set[bytes]) -> set[bytes]:
        """Those that are in no committed file. Finding that out reads the whole project, so it is put off."""
        if not self._not_looked_up.isdisjoint(lines):
            store = self._committed.store
            for batch in store.blobs({entry.blob for entry in store.entries(self._committed.id).values()}):
                for data in batch.values():
                    self._not_looked_up.difference_update(map(bytes.strip, data.splitlines()))
            self._uncommitted |= self._not_looked_up
            self._not_looked_up = set()
        return lines & self._uncommitted

    def _read(self, blobs: Iterable[str]) -> None:
        unread = set(blobs) - self._data.keys()
        for batch in self._committed.store.blobs(unread) if unread else ():
            for blob, data in batch.items():
                self._data[blob], self._lines[blob] = data, _lines(data)
                self._not_looked_up |= self._lines[blob]


def _lines(data: bytes) -> set[bytes]:
    return {line.strip() for line in data.splitlines() if re.search(rb"[\w\x80-\xff]", line)}


def _size(lines: Iterable[bytes]) -> int:
    return sum(map(len, lines))
