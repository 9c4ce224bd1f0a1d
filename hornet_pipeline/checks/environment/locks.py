"""Which lock files go with a list of dependencies, and the commands that bring them up to date."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
_COMPILED_BY = re.compile(r"^#\s+((?:pip-compile|uv pip compile)\b.*)", re.M)


def locks_of(tree: Tree, lists: Iterable[str]) -> list[Lock]:
    found = [lock for path in lists for lock in (*_beside_or_above(tree, path), *_compiled_from(tree, path))]
    return list(dict.fromkeys(found))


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
    """pip-compile and uv write their command line at the top of what they make."""
    if path.endswith((".txt", ".json")):
        return
    folder, name = posixpath.split(path)
    for lock in tree.ending((".txt",)):
        found = re.search("requirements|constraints", lock) and _COMPILED_BY.search(
            (tree.text(lock) or "")[:1000]
        )
        if not found:
            continue
        words = [word.strip("'\"") for word in found[1].split()]
        is_beside = posixpath.dirname(lock) == folder
        has_usual_source = not any(word.endswith((".in", ".toml", ".py", ".cfg")) for word in words)
        if path in words:
            yield Lock(lock, found[1], shlex.join(words))
        elif is_beside and (name in words or has_usual_source):
            yield Lock(lock, found[1], shlex.join(words), folder)
