"""The user's PATH, as it would be searched in the project's folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from hornet_pipeline.workers.tools import shims
from hornet_pipeline.workers.tools.installations import CannotShow, is_within

_LAST_RESORT = (Path("/usr/bin"), Path("/usr/local/bin"))
"""The sandbox searches these whatever the user's PATH says."""


class SearchPath:
    def __init__(self, source: Path, granted: Sequence[Path] = (), first: Sequence[Path] = ()) -> None:
        self._source = source
        self._granted = granted
        # A relative folder means something else wherever Hornet is started.
        self._folders = [*first, *filter(Path.is_absolute, map(Path, os.get_exec_path()))]
        self._listings: dict[Path, frozenset[str]] = {}

    def find(self, name: str) -> Path | None:
        """The first of that name, or the program behind it if that is a shim."""
        for folder in self._folders:
            if name not in self._names(folder):
                continue
            file = folder / name
            if not is_program(file):
                continue
            if not shims.is_shim(file):
                return file
            try:
                if real := shims.behind(file, self._source):
                    return real
            except CannotShow:
                if is_within(file, self._granted):  # the user has given it what it needs
                    return file
                raise
        return None

    def shadowing(self) -> set[str]:
        """The names that the system has too, and that the user's PATH finds somewhere else first."""
        found: set[str] = set()
        system = self._names(_LAST_RESORT[0])
        for folder in self._folders:
            if folder.resolve() == _LAST_RESORT[0]:
                break
            found |= self._names(folder) & system
            if folder != _LAST_RESORT[1]:
                found |= self._names(folder) & self._names(_LAST_RESORT[1])
        return found

    def _names(self, folder: Path) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]


def is_program(file: Path) -> bool:
    return os.path.isfile(file) and os.access(file, os.X_OK)
