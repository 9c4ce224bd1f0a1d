"""The names of the programs that a project's commands may start.

Every word counts, since `env`, `xargs` and `sh -c` start their arguments. One that is not on PATH costs nothing.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from hornet_pipeline.source.store import EXECUTABLE
from hornet_pipeline.source.tree import Tree

_WORD = re.compile(r"[\w./+][\w./+@-]*")
_COMMENT = re.compile(r"^\s*#(?!!).*", re.M)
_SHELL = re.compile(r"#!.*\b(ba|da|k|z)?sh\b")
_BY_PROJECT_FILE = {
    "package.json": ("node", "npm", "npx"),
    "yarn.lock": ("yarn",),
    "pnpm-lock.yaml": ("pnpm",),
    "Gemfile": ("ruby", "bundle"),
    "composer.json": ("php", "composer"),
    "Cargo.toml": ("cargo", "rustc"),
    "go.mod": ("go", "gofmt"),
    "pom.xml": ("java", "mvn"),
    "build.gradle": ("java", "gradle"),
    "build.gradle.kts": ("java", "gradle"),
}
_RECIPES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "tox": ("tox.ini",),
}
"""The files that a program takes its commands from."""
_MOST_SCRIPTS, _MOST_BYTES = 200, 1 << 18


def names_in(lines: Iterable[str], tree: Tree) -> set[str]:
    """The words of these command lines, of the project's scripts that they lead to, of `package.json` scripts
    and of `#!` lines, with the usual tools of the project's languages."""
    found: set[str] = set()
    for file, programs in _BY_PROJECT_FILE.items():
        if tree.entry(file):
            found.update(programs)
    pending = [*lines, *_package_scripts(tree)]
    pending += map(_first_line, _texts(tree, with_mode(tree, EXECUTABLE)))
    while pending:
        for word in set(words(pending.pop())) - found:
            found.add(word)
            pending += _texts(tree, _RECIPES.get(word, ()))
            path = posixpath.normpath(word)
            if path.endswith(".sh") or not posixpath.splitext(path)[1]:
                pending += (commands_of(path, text) for text in _texts(tree, [path]))
    return {word for word in found if "/" not in word}


def words(text: str) -> list[str]:
    return _WORD.findall(_COMMENT.sub("", text))


def commands_of(name: str, text: str) -> str:
    """The part of a file that names programs: all of a shell script, and the `#!` line of any other."""
    if name.endswith(".sh") or _SHELL.match(text):
        return text
    return _first_line(text)


def with_mode(tree: Tree, mode: str) -> list[str]:
    known = [path for path, entry in tree.store.entries(tree.origin).items() if entry.mode == mode]
    return tree.moved(known, lambda path: (entry := tree.entry(path)) is not None and entry.mode == mode)


def _first_line(text: str) -> str:
    return text.partition("\n")[0] if text.startswith("#!") else ""


def _texts(tree: Tree, paths: Sequence[str]) -> Iterator[str]:
    """Of those that exist, read all at once."""
    blobs = [entry.blob for path in paths[:_MOST_SCRIPTS] if (entry := tree.entry(path))]
    for batch in tree.store.blobs(blobs):
        for data in batch.values():
            yield data[:_MOST_BYTES].decode(errors="replace")


def _package_scripts(tree: Tree) -> list[str]:
    lines: list[str] = []
    for text in _texts(tree, ["package.json", *tree.ending(("/package.json",))]):
        try:
            lines += map(str, json.loads(text)["scripts"].values())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue  # npm will say what is wrong with it
    return lines
