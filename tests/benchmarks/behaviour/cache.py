"""Downloads and slow results, kept outside the repository."""

import os

import msgspec
import platformdirs

FOLDER = platformdirs.user_cache_path("hornet-behaviour")


def save(name, value):
    path = FOLDER / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(msgspec.json.encode(value))
    draft.replace(path)


def kept(name, kind, make, *, afresh=False):
    """What `make` returned, when it was first asked."""
    path = FOLDER / f"{name}.json"
    if afresh or not path.exists():
        save(name, make())
    return msgspec.json.decode(path.read_bytes(), type=kind)
