"""Saving a manifest that a command has written."""

import itertools
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.manifest import reader
from hornet_pipeline.manifest.load import load


def free_path(folder: Path, stem: str, text: str, root: Path) -> Path:
    """An identical manifest's path, or else one that neither a file nor a run has taken."""
    paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.yaml" for n in itertools.count(1))
    for path in paths:
        if path.is_file() and path.stat().st_size <= reader.MAX_BYTES:
            # Line ends apart, as git may have converted them.
            if path.read_bytes().replace(b"\r\n", b"\n") == text.encode():
                break
        elif (
            not path.is_symlink()
            and not path.exists()
            and not (root / ".hornet" / "runs" / path.stem).exists()
        ):
            break
    return path


def save_manifest(folder: Path, stem: str, text: str, root: Path) -> Path:
    """Nothing is written unless it is valid, and another file is never overwritten."""
    path = free_path(folder, stem, text, root)
    load(path, root, text)
    if not path.exists():
        durable.write(path, text.encode())
    return path
