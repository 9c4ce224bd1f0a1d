"""The programs that are first on the user's PATH, and what the sandbox must see to run each."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hornet_pipeline.source.kinds import is_secret
from hornet_pipeline.workers.tools import installations, interpreters, wanted
from hornet_pipeline.workers.tools.installations import SYSTEM, CannotShow, is_within
from hornet_pipeline.workers.tools.interpreters import Mount
from hornet_pipeline.workers.tools.search_path import SearchPath, is_program

_ALWAYS = ("git", "node", "npm", "npx", "uv", "uvx", "pip-compile")
"""Hornet itself starts these."""
_OF_THE_INTERPRETER = ("python", "python3", "pytest")
"""These always run in the project's interpreter, which has its dependencies."""
_MOST_SCRIPT_BYTES = 1 << 16


@dataclass(frozen=True)
class Program:
    name: str
    file: Path | None = None
    """What is started. None if it cannot be shown."""
    parts: tuple[Path, ...] = ()
    in_home: tuple[Mount, ...] = ()
    """What it looks for in the sandbox's own home."""
    is_script: bool = False
    problem: str = ""


def find(names: Iterable[str], source: Path, granted: Sequence[Path]) -> list[Program]:
    """Those of these names that need more than `/usr`, with all that Hornet starts or that shadows one there."""
    finder = _Finder(source, granted)
    pending = {*names, *_ALWAYS, *finder.path.shadowing()}
    tried = set(_OF_THE_INTERPRETER)
    found = []
    while pending := pending - tried:
        name = pending.pop()
        tried.add(name)
        try:
            if program := finder.program(name, pending):
                found.append(program)
        except CannotShow as problem:
            found.append(Program(name, problem=problem.about(name)))
    return sorted(found, key=lambda program: program.name)


class _Finder:
    def __init__(self, source: Path, granted: Sequence[Path]) -> None:
        node = interpreters.pinned_node(source)
        self.path = SearchPath(source, granted, first=[node / "bin"] if node else [])
        self._source = source
        self._granted = [*granted, *(path.resolve() for path in granted)]
        self._parts_around = cache(installations.parts_around)

    def program(self, name: str, started: set[str]) -> Program | None:
        """Adds to `started` the names that it may start in turn."""
        file = self.path.find(name)
        if file is None:
            return None
        real_folder = file.parent.resolve()  # fnm makes a new link to its folder for each shell
        for folder in (Path(os.path.normpath(file.parent)), real_folder):
            # The copy has it, and a cloned project's link could lead anywhere.
            if is_within(folder, [self._source]):
                return Program(name, folder / name, is_script=True)
        file = real_folder / name
        parts = self._parts(file, started, set())
        if name == "java" and os.environ.get("JAVA_HOME"):  # Maven and Gradle prefer that one
            parts += self._parts(Path(os.environ["JAVA_HOME"], "bin/java").resolve(), started, set())
        if is_within(file, SYSTEM) and not parts:
            return None
        in_home: tuple[Mount, ...] = ()
        if _is_rustup(file):
            toolchains = interpreters.home_of("RUSTUP_HOME", ".rustup")
            parts.append(file.parent)
            in_home = ((str(toolchains), "~/.rustup"),)
        # A link that is shown by itself becomes a plain file, which would no longer find its neighbours.
        if any(hop in parts for hop in installations.hops(file)):
            file = file.resolve()
        # Python too finds its environment by the path that it was started with.
        is_script = bool(_script(file)) or os.path.exists(file.parent.parent / "pyvenv.cfg")
        return Program(name, file, tuple(parts), in_home, is_script)

    def _parts(self, file: Path, started: set[str], followed: set[Path]) -> list[Path]:
        if file in followed or not is_program(file):
            return []
        followed.add(file)
        text = _script(file)
        parts = []
        for hop in installations.hops(file):
            if is_within(hop, self._granted):
                parts.append(hop)
            elif not is_within(hop, [*SYSTEM, self._source]):
                if is_secret(hop.name, text.encode()):
                    raise installations.holds_secret(hop, hop)
                around = [
                    part for part in self._parts_around(hop.parent) if not is_within(self._source, [part])
                ]
                parts += around if is_within(hop, around) else [*around, hop]
        if not parts:  # a script of the system's needs at most its interpreter
            text = text.partition("\n")[0]
        for word in dict.fromkeys(wanted.words(wanted.commands_of(file.name, text))):
            if word.startswith("/"):
                parts += self._parts(Path(os.path.normpath(word)), started, followed)
            elif "/" not in word:
                started.add(word)
        return parts


def _script(file: Path) -> str:
    """Its text, or nothing for a compiled program."""
    try:
        with file.open("rb") as opened:
            start = opened.read(2)
            return (
                (start + opened.read(_MOST_SCRIPT_BYTES)).decode(errors="replace") if start == b"#!" else ""
            )
    except OSError:
        return ""


def _is_rustup(file: Path) -> bool:
    """Under any of its names. It chooses a toolchain by itself, in the sandbox."""
    rustup = file.parent / "rustup"
    return os.path.exists(rustup) and rustup.samefile(file)
