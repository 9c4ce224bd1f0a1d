"""The one way in which Hornet writes a file: whole or not at all, and on the disk before it returns."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
DRAFT_SUFFIX = ".hornet-draft"
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1)


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to replace or remove a file that is open, as in `status` or a virus scanner.

    It also refuses to open one that is just being replaced.
    """
    for seconds in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(seconds)
    return action()


@dataclass(frozen=True)
class Access:
    """Whose a file or folder is, and who may use it."""

    user: int
    group: int
    mode: int

    @classmethod
    def of(cls, path: Path) -> "Access":
        found = path.stat()
        return cls(found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode))


def give(path: Path, owner: Access) -> None:
    """As far as the system allows: only root can change a file's user, and Windows has no such owners."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, owner.group)
        with suppress(OSError):
            os.chown(path, owner.user, -1)


def write(path: Path, data: bytes, mode: int | None = None, owner: Access | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}{DRAFT_SUFFIX}")
    try:
        with draft.open("xb") as file:
            if owner:  # first, since it can clear bits of the mode
                give(draft, owner)
            if mode is not None:
                draft.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move(old: Path, new: Path) -> None:
    patiently(lambda: old.replace(new))
    if os.name == "posix":  # Windows cannot open a folder; its rename is journalled.
        folder = os.open(new.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
