"""Carrying a change over to a tree that has moved on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.source.git import git
from hornet_pipeline.source.store import LINK, Content
from hornet_pipeline.source.tree import Tree

Resolver = Callable[[str, bytes, bytes, bytes], bytes | None]


@dataclass(frozen=True)
class Conflict:
    paths: tuple[str, ...]


def merge(base: Tree, changed: Tree, onto: Tree, resolve: Resolver) -> Tree | Conflict:
    """`onto` with the change from `base` to `changed`. `resolve` may settle what lines alone cannot."""
    if onto == base:
        return changed
    merged: dict[str, Content | None] = {}
    conflicts = []
    for path in changed.changed_from(base):
        old, ours, theirs = base.content(path), onto.content(path), changed.content(path)
        if ours == theirs:
            continue
        if ours == old and (ours or onto.can_hold(path)):
            merged[path] = theirs
            continue
        if old and ours and theirs and LINK not in (old.mode, ours.mode, theirs.mode):
            data = _merge_lines(old.data, ours.data, theirs.data)
            if data is None:
                data = resolve(path, old.data, ours.data, theirs.data)
            if data is not None:
                merged[path] = Content(theirs.mode if ours.mode == old.mode else ours.mode, data)
                continue
        conflicts.append(path)
    return Conflict(tuple(conflicts)) if conflicts else onto.with_contents(merged)


def _merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """A line-based three-way merge, or None for a conflict."""
    with TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        merged = git("merge-file", "-p", "ours", "base", "theirs", cwd=Path(folder))
    return merged.stdout if merged.returncode == 0 else None
