"""Saving a manifest that a command has written."""

import os
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.manifest import reader
from hornet_pipeline.manifest.load import load


def free_path(folder: Path, stem: str, text: str, root: Path) -> Path:
    """An identical manifest's path, or else one that neither a file nor a run has taken."""
    path, number = folder / f"{stem}.yaml", 1
    while not (_holds(path, text) or _is_free(path, root)):
        number += 1
        path = folder / f"{stem}-{number}.yaml"
    return path


def _holds(path: Path, text: str) -> bool:
    """Line ends apart, as git may have converted them."""
    if not path.is_file() or path.stat().st_size > reader.MAX_BYTES:
        return False
    return path.read_bytes().replace(b"\r\n", b"\n") == text.encode()


def _is_free(path: Path, root: Path) -> bool:
    return not os.path.lexists(path) and not (root / ".hornet" / "runs" / path.stem).exists()


def save_manifest(folder: Path, stem: str, text: str, root: Path) -> Path:
    """Nothing is written unless it is valid, and another file is never overwritten."""
    path = free_path(folder, stem, text, root)
    load(path, root, text)
    if not path.exists():
        durable.write(path, text.encode())
    return path
