"""Folders of goals that have ended, for later goals to take over. Each is named KIND-GOAL."""

import contextlib
import os
import time
from pathlib import Path

from .blobs import Blobs, write_whole
from .caches import Caches
from .checkout import Checkout, remove
from .repository import Repository

SPARE_SECONDS = 24 * 3600
_MIXED = "mixed"
"""The kind of a folder that was set up for one kind and then used for another. Only its own goal takes it."""


def claim(spares: Path, folder: Path, kind: "str | None") -> None:
    """Gives a goal its folder: the one that it left, or else a spare of its kind, or else a new one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not folder.exists():
        choices = [spare for spare in spares.glob("*") if spare.name.partition("-")[2] == folder.name]
        if kind:
            choices += spares.glob(f"{kind}-*")
        for spare in choices:
            with contextlib.suppress(FileNotFoundError):  # another goal was quicker
                spare.rename(folder)
                break
    if kind and not (folder / "setup.json").exists():
        mark(folder, kind)
    elif kind and _kind_of(folder) != kind:
        mark(folder, _MIXED)


def mark(folder: Path, kind: str) -> None:
    if _kind_of(folder) != kind:
        write_whole(folder / "kind", kind.encode())


def release(spares: Path, folder: Path, blobs: Blobs) -> None:
    spares.mkdir(exist_ok=True)
    kind = _kind_of(folder)
    remove(folder / "emptied")
    for spare in spares.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - spare.stat().st_mtime > SPARE_SECONDS:
                remove(spare.rename(spares / f".old-{os.urandom(8).hex()}"))
            elif kind == _MIXED or not spare.name.startswith(f"{kind}-"):
                _empty(spare, blobs)
    os.utime(folder)
    folder.rename(spares / f"{kind}-{folder.name}")


def _empty(spare: Path, blobs: Blobs) -> None:
    """Keeps only what setup made, so that each kind does not cost a copy of the project."""
    if spare.name.startswith(".") or (spare / "emptied").exists():
        return
    held = spare.rename(spare.with_name(f".old-{os.urandom(8).hex()}"))  # no goal may take it meanwhile
    checkout = Checkout(held, blobs, [])
    checkout.want({}, whole=True)
    with contextlib.suppress(ValueError):  # the next goal to take it finds out the same
        checkout.restore()
    Caches(held, checkout).discard()
    Repository(held, checkout).discard()
    (held / "emptied").touch()
    held.rename(spare)


def _kind_of(folder: Path) -> str:
    file = folder / "kind"
    kind = file.read_text() if file.exists() else ""
    return kind if kind.isalnum() else _MIXED
