"""Which lock files go with a list of dependencies, and the commands that bring them up to date."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline.source.kinds import is_lock, lists_dependencies
from hornet_pipeline.source.snapshot import work_tree
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Lock:
    path: str
    by_hand: str
    """What the user would run."""
    command: str | None = None
    """What Hornet runs, in `folder`, for the tools that it knows. It installs nothing."""
    folder: str = ""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


_NPM = ("npm install", "npm install --package-lock-only --ignore-scripts --no-audit --no-fund")
_LOCKS: dict[str, dict[str, tuple[str, str | None]]] = {
    "Cargo.toml": {"Cargo.lock": ("cargo update --workspace", "cargo update --workspace --offline")},
    "pyproject.toml": {
        "uv.lock": ("uv sync", 'uv lock --no-python-downloads --python "$HORNET_PYTHON"'),
        "poetry.lock": ("poetry lock && poetry install", None),
        "pdm.lock": ("pdm install", None),
    },
    "package.json": {
        "package-lock.json": _NPM,
        "npm-shrinkwrap.json": _NPM,
        "pnpm-lock.yaml": ("pnpm install", None),
        "yarn.lock": ("yarn install", None),
        "bun.lock": ("bun install", None),
        "bun.lockb": ("bun install", None),
    },
}
_COMPILED_FROM = (".in", ".toml", ".py", ".cfg")
_COMPILED_BY = re.compile(r"^#\s+((?:pip-compile|uv pip compile)\b.*)", re.M)


def locks_of(tree: Tree, lists: Iterable[str]) -> list[Lock]:
    found = [lock for path in lists for lock in (*_beside_or_above(tree, path), *_compiled_from(tree, path))]
    return list(dict.fromkeys(found))


def without_locks(snapshot: Tree, changed: Sequence[str]) -> list[str]:
    """Less those that Hornet updates for the lists among them, and that are therefore in any scope."""
    locks = [lock.path for lock in locks_of(snapshot, filter(lists_dependencies, changed))]
    return [path for path in changed if path not in locks]


def with_old_locks(snapshot: Tree, tree: Tree) -> Tree:
    """The change as it was written. Locks are long, and say nothing that their lists do not."""
    changed = tree.changed_from(snapshot)
    locks = set(changed).difference(without_locks(snapshot, changed))
    return tree.with_contents({path: snapshot.content(path) for path in locks if tree.entry(path)})


def is_made_by_a_tool(tree: Tree, path: str) -> bool:
    return is_lock(path) or _compile_command(tree, path) is not None


def _compile_command(tree: Tree, path: str) -> str | None:
    """pip-compile and uv write their command line at the top of what they make."""
    if not path.endswith(".txt") or not lists_dependencies(path):
        return None
    found = _COMPILED_BY.search((tree.text(path) or "")[:1000])
    return found[1] if found else None


def lock_above(source: Path, path: str) -> Path | None:
    """That of a workspace of which the source is only a part."""
    top = work_tree(source) or source
    for folder in source.parents:
        for name in _LOCKS.get(posixpath.basename(path), ()):
            if folder.is_relative_to(top) and (folder / name).is_file():
                return folder / name
    return None


def list_of(lock: str) -> str | None:
    folder, name = posixpath.split(lock)
    return next((posixpath.join(folder, owner) for owner, locks in _LOCKS.items() if name in locks), None)


def _beside_or_above(tree: Tree, path: str) -> list[Lock]:
    """A workspace has one lock, at its top."""
    folder, name = posixpath.split(path)
    while True:
        found = []
        for lock, commands in _LOCKS.get(name, {}).items():
            if tree.entry(posixpath.join(folder, lock)):
                found.append(Lock(posixpath.join(folder, lock), *commands, folder))
        if found or not folder:
            return found
        folder = posixpath.dirname(folder)


def _compiled_from(tree: Tree, path: str) -> Iterator[Lock]:
    if not path.endswith(_COMPILED_FROM):
        return
    folder, name = posixpath.split(path)
    for lock in tree.ending((".txt",)):
        command = _compile_command(tree, lock)
        if command is None:
            continue
        words = [word.strip("'\"") for word in command.split()]
        has_usual_source = not any(word.endswith(_COMPILED_FROM) for word in words)
        if path in words:
            yield Lock(lock, command, shlex.join(words))
        elif posixpath.dirname(lock) == folder and (name in words or has_usual_source):
            yield Lock(lock, command, shlex.join(words), folder)
