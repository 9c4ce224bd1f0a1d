"""What a worker must see besides the project's files: its interpreter, dependencies and tools.

All of this is read from paths. The interpreter is the project's, so it never runs here.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hornet_pipeline.errors import BadInput
from hornet_pipeline.source.snapshot import is_environment
from hornet_pipeline.workers import lent_pytest
from hornet_pipeline.workers.tools import compilers, interpreters, launchers, shims
from hornet_pipeline.workers.tools.installations import REFUSAL, CannotShow, is_within, outermost
from hornet_pipeline.workers.tools.interpreters import Mount, is_personal
from hornet_pipeline.workers.tools.programs import Program
from hornet_pipeline.workers.tools.search_path import SearchPath

_TOOLS = "/hornet/tools"
_MAKES_ENVIRONMENT = re.compile(r"-m (venv|virtualenv)\b|\b(virtualenv|uv (venv|sync))\b")
_MAKES_NODE_MODULES = re.compile(r"\b(npm|yarn|pnpm) (ci|install|i)\b")


@dataclass(frozen=True)
class Toolchain:
    pythons: tuple[str, ...]
    """The worker takes the first that exists. A relative one is in its copy, made by `setup`."""
    seen_at: str | None = None
    mounts: tuple[Mount, ...] = ()
    path: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    """The places among the mounts that take writes, which end with each command."""
    variables: tuple[tuple[str, str], ...] = ()
    passed: tuple[str, ...] = ()
    """Names of the user's own variables. Their values are in nothing that is hashed or saved."""

    def with_variables(self, written: tuple[tuple[str, str], ...], passed: tuple[str, ...]) -> "Toolchain":
        return replace(self, variables=self.variables + written, passed=passed)


def remote(python: str | None) -> Toolchain:
    usual = tuple(f"{name}/bin/python" for name in interpreters.USUAL_ENVIRONMENTS)
    if python:
        return Toolchain((python, *usual))
    return Toolchain(usual)


def local(
    source: Path, python: str | None, setup: Iterable[str], granted: Iterable[Path], files: Iterable[str]
) -> Toolchain:
    """`granted` are the paths outside the snapshot that the user lets commands read. `files` are the
    snapshot's `package.json` files and its links."""
    script = "\n".join(setup)
    granted, files = list(granted), list(files)
    if _MAKES_ENVIRONMENT.search(script):
        # The manifest or uv may choose another, and then this one only runs Hornet's own programs.
        interpreter = _fallback(source, any_will_do=bool(python) or "uv " in script)
        if interpreter.is_relative_to(source):  # the user's own is active, where setup is to make another
            real = interpreter.resolve()
            interpreter = Path(sys.executable).resolve() if real.is_relative_to(source) else real
        choices = (*remote(python).pythons, str(interpreter))
    else:
        interpreter = _interpreter(source, python)
        choices = (str(interpreter),)
    installation = []
    for path in _installation(interpreter):
        installation += _places(path, source, files)
    modules = interpreters.modules_above(source)
    if not _MAKES_NODE_MODULES.search(script):
        modules += interpreters.modules(source, files)
    for tool in ("tox", "nox"):  # each keeps its own environments, which it could not make with no network
        folder = source / f".{tool}"
        if tool not in script and folder.is_dir() and not folder.is_symlink():
            modules.append((str(folder), str(folder)))
    mounts = [*_mounts([*installation, *granted], granted), *modules]

    stores = [path for path in installation if (path / "pyvenv.cfg").exists()] + compilers.stores(granted)
    writable = [place for path, place in mounts if Path(path) in stores or (path, place) in modules]
    search = _search_path(granted, granted)
    # The worker puts the interpreter's folder first, unless it is in this list: then the user's order holds.
    if str(interpreter.parent) in search and str(interpreter.parent) not in os.get_exec_path():
        search.remove(str(interpreter.parent))
    variables = compilers.variables(granted)
    return Toolchain(choices, str(source), tuple(mounts), tuple(search), tuple(writable), variables)


def with_programs(tools: Toolchain, programs: Sequence[Program], workspace: Path) -> Toolchain:
    """Puts the user's own programs first on the sandbox's PATH. What starts them is kept under `workspace`."""
    if not programs:
        return tools
    seen = [Path(place) for _, place in tools.mounts]
    parts = outermost(part for program in programs for part in program.parts)
    mounts = [(str(part), str(part)) for part in parts if not is_within(part, seen)]
    mounts += [mount for program in programs for mount in program.in_home if mount not in tools.mounts]
    mounts.append((str(launchers.write(programs, workspace / "tools")), _TOOLS))
    path = [_TOOLS, *_search_path([*parts, *seen], []), *tools.path]
    return replace(
        tools,
        # A new part may hold one of the old mounts, which must then lie over it.
        mounts=tuple(dict.fromkeys([*mounts, *tools.mounts])),
        path=tuple(dict.fromkeys(path)),
        variables=tuple(dict.fromkeys([*compilers.variables(parts), *tools.variables])),
    )


def _places(folder: Path, source: Path, links: list[str]) -> list[Path]:
    """An environment that is reached by a link is needed at its real path too, which its scripts name."""
    real = folder.resolve()
    if real == folder or not is_environment(real) or is_personal(real):
        return [folder]
    if folder.is_relative_to(source) and folder.relative_to(source).as_posix() in links:
        return [Path(os.path.normpath(folder.parent / folder.readlink())), real]  # the copy has the link
    return [folder, real]


def _mounts(visible: list[Path], granted: list[Path]) -> list[Mount]:
    mounts = []
    for path in dict.fromkeys(visible):
        if path.exists():
            mounts.append((str(path), str(path)))
    # Tools look for their data under $HOME, which the sandbox has its own of.
    for path in granted:
        if place := compilers.place_in_home(path):
            mounts.append((str(path), place))
    for path in lent_pytest.locations():
        mounts.append((str(path), f"/hornet/lent/{path.name}"))
    return mounts


def _search_path(visible: list[Path], granted: list[Path]) -> list[str]:
    """The part of the user's PATH that the sandbox sees, and each granted folder's `bin`."""
    search = []
    for folder in filter(Path.is_absolute, map(Path, os.get_exec_path())):
        if folder.name == "shims" or os.path.exists(folder.parent / "pyvenv.cfg"):
            roots = granted  # the worker itself puts the project's environment first
        else:
            roots = [Path("/usr"), *visible]
        for form in (folder, folder.resolve()):
            if is_within(form, roots):
                search.append(str(form))
                break
    for path in granted:
        if path.name == "bin" or (path / "bin").is_dir():
            search.append(str(path if path.name == "bin" else path / "bin"))
    return list(dict.fromkeys(search))


def mount_advice(program: str) -> str | None:
    """The flags that would let the sandbox run a program that the user has and it lacks."""
    return mount_flags(compilers.needed_by(program)) or None


def refused_tool(output: str) -> str | None:
    """The cause and the remedy, if a command started a program of the user's that the sandbox is not shown."""
    found = re.search(rf"Your \S+ {REFUSAL} .*", output)
    return found[0] if found else None


def mount_flags(paths: Iterable[Path]) -> str:
    return " ".join(f"--mount {shlex.quote(str(path))}" for path in paths)


def _interpreter(source: Path, python: str | None) -> Path:
    if python:
        found = os.path.normpath(source / python) if "/" in python else _python_on_path(python, source)
        if not found or not Path(found).is_file():
            raise BadInput(f"python: {python} does not exist. Correct the manifest, or leave the key out.")
        return Path(found)
    for environment in interpreters.environments(source):
        interpreter = environment / "bin" / "python"
        if interpreter.is_file():
            return interpreter
    return _fallback(source)


def _fallback(source: Path, any_will_do: bool = False) -> Path:
    try:
        found = shims.pinned_python(source) or _python_on_path("python3", source)
    except BadInput:
        if not any_will_do:
            raise
        found = None
    return Path(found) if found else Path(sys.executable).resolve()


def _python_on_path(name: str, source: Path) -> str | None:
    try:
        found = SearchPath(source).find(name)
    except CannotShow as problem:
        raise BadInput(f"{problem.about(name)} Or name an interpreter with `python:`.") from None
    return str(found) if found else None


def _installation(interpreter: Path) -> Iterator[Path]:
    """The folders that an interpreter needs. Links and pyvenv.cfg come from the project, so each
    folder that they lead to must look like Python, or a cloned repository could point anywhere."""
    hops = [interpreter]
    while hops[-1].is_symlink() and len(hops) < 10:
        hops.append(Path(os.path.normpath(hops[-1].parent / hops[-1].readlink())))
    config = interpreter.parent.parent / "pyvenv.cfg"
    if config.is_file():
        home = re.search(r"^home *= *(/.+)", config.read_text(errors="replace"), re.M)
        if home:
            hops.append(Path(home[1].strip(), "python3"))
    for hop in (*hops, interpreter.resolve()):
        prefix = hop.parent.parent
        libraries = [library.parent for library in prefix.glob("lib/python3*/os.py")]
        if prefix.is_relative_to("/usr") or prefix == Path("/"):
            continue
        if is_personal(prefix.resolve()):
            yield from libraries
            if re.fullmatch(r"python[\d.]*", hop.resolve().name):
                yield hop
        elif libraries or is_environment(prefix):
            yield prefix
