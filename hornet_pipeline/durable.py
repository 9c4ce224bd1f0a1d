"""The one way in which Hornet writes a file: whole or not at all, and on the disk before it returns."""

import os
import secrets
from pathlib import Path

DRAFT_SUFFIX = ".hornet-draft"


def write(path: Path, data: bytes, mode: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}{DRAFT_SUFFIX}")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move(old: Path, new: Path) -> None:
    old.replace(new)
    if os.name == "posix":  # Windows cannot open a folder; its rename is journalled.
        folder = os.open(new.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
