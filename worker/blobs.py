"""Pristine file contents by hash, shared by all goals. Copies are restored from here."""

import hashlib
import os
from pathlib import Path


def write_whole(path: Path, data: bytes, durable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not the process id: containers that share a workspace all have the same one.
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    with draft.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)
    if durable:
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def blob_id(data: bytes) -> str:
    """The controller's store names a file in the same way."""
    digest = hashlib.sha256(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest()


class Blobs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, data: bytes) -> str:
        blob = blob_id(data)
        write_whole(self.folder / blob[:2] / blob, data)
        return blob

    def get(self, blob: str) -> bytes | None:
        """None also for one that a power cut, or code in a dedicated guest, has damaged."""
        try:
            data = (self.folder / blob[:2] / blob).read_bytes()
        except FileNotFoundError:
            return None
        return data if blob_id(data) == blob else None
