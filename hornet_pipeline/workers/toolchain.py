"""What a worker must see besides the project's files: its interpreter, dependencies and tools.

All of this is read from paths. The interpreter is the project's, so it never runs here.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hornet_pipeline.errors import BadInput
from hornet_pipeline.source.snapshot import is_environment
from hornet_pipeline.workers import lent_pytest
from hornet_pipeline.workers.tools import compilers, interpreters
from hornet_pipeline.workers.tools.interpreters import Mount, is_personal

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
    snapshot's `package.json` files and its links named `node_modules`."""
    script = "\n".join(setup)
    granted = list(granted)
    if _MAKES_ENVIRONMENT.search(script):
        interpreter = _fallback(source)
        choices = (*remote(python).pythons, str(interpreter))
    else:
        interpreter = _interpreter(source, python)
        choices = (str(interpreter),)
    installation = list(_installation(interpreter))
    node_version = interpreters.installation(source)
    modules = interpreters.modules_above(source)
    if not _MAKES_NODE_MODULES.search(script):
        modules += interpreters.modules(source, files)
    mounts = [*_mounts([*installation, *node_version, *granted], granted), *modules, *_uv(source)]

    stores = [path for path in installation if (path / "pyvenv.cfg").exists()] + compilers.stores(granted)
    writable = [place for path, place in mounts if Path(path) in stores or (path, place) in modules]
    path = [*(str(folder / "bin") for folder in node_version), *_search_path(granted), _TOOLS]
    variables = compilers.variables(granted)
    return Toolchain(choices, str(source), tuple(mounts), tuple(path), tuple(writable), variables)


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


def _uv(source: Path) -> list[Mount]:
    """It is one file, and most often in a folder that the sandbox does not see."""
    found = interpreters.which("uv", source) if (source / "pyproject.toml").exists() else None
    if found and Path(found).resolve().name == "uv":
        return [(str(Path(found).resolve()), f"{_TOOLS}/uv")]
    return []


def _search_path(granted: list[Path]) -> list[str]:
    """The part of the user's PATH that the sandbox sees, and each granted folder's `bin`."""
    roots = [Path("/usr"), *granted]
    search = []
    for folder in map(Path, os.get_exec_path()):
        for form in (folder, folder.resolve()):
            if any(form.is_relative_to(root) for root in roots):
                search.append(str(form))
                break
    for path in granted:
        if path.name == "bin" or (path / "bin").is_dir():
            search.append(str(path if path.name == "bin" else path / "bin"))
    return list(dict.fromkeys(search))


def mount_advice(program: str) -> str | None:
    """The flags that would let the sandbox run a program that the user has and it lacks."""
    return mount_flags(compilers.needed_by(program)) or None


def mount_flags(paths: Iterable[Path]) -> str:
    return " ".join(f"--mount {shlex.quote(str(path))}" for path in paths)


def _interpreter(source: Path, python: str | None) -> Path:
    if python:
        found = os.path.normpath(source / python) if "/" in python else interpreters.which(python, source)
        if not found or not Path(found).is_file():
            raise BadInput(f"python: {python} does not exist. Correct the manifest, or leave the key out.")
        return Path(found)
    for environment in interpreters.environments(source):
        interpreter = environment / "bin" / "python"
        if interpreter.is_file():
            return interpreter
    return _fallback(source)


def _fallback(source: Path) -> Path:
    found = interpreters.pinned(source) or interpreters.which("python3", source)
    return Path(found).absolute() if found else Path(sys.executable).resolve()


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
