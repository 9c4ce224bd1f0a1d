"""What a worker must see besides the project's files: its interpreter, dependencies and tools.

All of this is read from paths. The interpreter is the project's, so it never runs here.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline.errors import BadInput
from hornet_pipeline.source.snapshot import is_environment, work_tree
from hornet_pipeline.workers import lending

_USUAL_ENVIRONMENTS = (".venv", "venv")
_MAKES_ENVIRONMENT = re.compile(r"-m (venv|virtualenv)\b|\b(virtualenv|uv (venv|sync))\b")
_MAKES_NODE_MODULES = re.compile(r"\b(npm|yarn|pnpm) (ci|install|i)\b")


@dataclass(frozen=True)
class Toolchain:
    pythons: tuple[str, ...]
    """The worker takes the first that exists. A relative one is in its copy, made by `setup`."""
    seen_at: str | None = None
    mounts: tuple[tuple[str, str], ...] = ()
    path: tuple[str, ...] = ()


def remote(python: str | None) -> Toolchain:
    usual = tuple(f"{name}/bin/python" for name in _USUAL_ENVIRONMENTS)
    if python:
        return Toolchain((python, *usual))
    return Toolchain(usual)


def local(
    source: Path, python: str | None, setup: Iterable[str], granted: Iterable[Path], files: Iterable[str]
) -> Toolchain:
    """`granted` are the paths outside the snapshot that the user lets commands read."""
    script = "\n".join(setup)
    granted = list(granted)
    if _MAKES_ENVIRONMENT.search(script):
        interpreter = _fallback()
        pythons = (*remote(python).pythons, str(interpreter))
    else:
        interpreter = _interpreter(source, python)
        pythons = (str(interpreter),)
    visible = [*_installation(interpreter), *granted]
    if not _MAKES_NODE_MODULES.search(script):
        visible += _node_modules(source, files)
    return Toolchain(pythons, str(source), _mounts(visible, granted), _search_path(granted))


def _node_modules(source: Path, files: Iterable[str]) -> Iterator[Path]:
    """Where each package would have its dependencies, unless a link leads there."""
    packages = {source}
    for file in files:
        if file.endswith("/package.json"):
            packages.add((source / file).parent)
    for package in packages:
        modules = package / "node_modules"
        if modules == modules.resolve():
            yield modules


def _mounts(visible: list[Path], granted: list[Path]) -> tuple[tuple[str, str], ...]:
    """Pairs of a path here and its place in the sandbox."""
    mounts = []
    for path in dict.fromkeys(visible):
        if path.exists():
            mounts.append((str(path), str(path)))
    # Tools look for their data under $HOME, which the sandbox has its own of.
    for path in granted:
        if Path.home() in path.parents:
            mounts.append((str(path), f"~/{path.relative_to(Path.home()).as_posix()}"))
    for path in lending.locations():
        mounts.append((str(path), f"/hornet/lent/{path.name}"))
    return tuple(mounts)


def _search_path(granted: list[Path]) -> tuple[str, ...]:
    """The part of the user's PATH that the sandbox sees, and each granted folder's `bin`."""
    roots = [Path("/usr"), *granted]
    search = []
    for folder in os.get_exec_path():
        if any(Path(folder).is_relative_to(root) for root in roots):
            search.append(folder)
    for path in granted:
        if (path / "bin").is_dir():
            search.append(str(path / "bin"))
    return tuple(search)


def mount_advice(program: str) -> str | None:
    """The flags that would let the sandbox run a program that the user has and it lacks."""
    found = shutil.which(program)
    if found is None:
        return None
    flags = []
    for path in _folders_needed_by(Path(found)):
        if path.exists() and not _is_personal(path):
            flags.append(f"--mount {path}")
    return " ".join(flags) or None


def _folders_needed_by(program: Path) -> list[Path]:
    folder = program.parent
    if (folder / "rustup").exists():  # not ~/.cargo as a whole, which holds credentials
        return [folder, folder.parent / "registry", Path.home() / ".rustup"]
    prefix = folder.parent if folder.name in ("bin", "shims") else folder
    if _is_personal(prefix):
        prefix = folder
    real = program.resolve().parent
    if real.is_relative_to(prefix):
        return [prefix]
    if real.name == "bin":
        return [prefix, real.parent]
    return [prefix, real]


def _interpreter(source: Path, python: str | None) -> Path:
    if python:
        found = os.path.normpath(source / python) if "/" in python else shutil.which(python)
        if not found or not Path(found).is_file():
            raise BadInput(f"python: {python} does not exist. Correct the manifest, or leave the key out.")
        return Path(found)
    for environment in _environments(source):
        interpreter = environment / "bin" / "python"
        if interpreter.is_file():
            return interpreter
    return _fallback()


def _environments(source: Path) -> list[Path]:
    """Where the project's environment may be, the likeliest first."""
    found = [folder for folder in source.iterdir() if is_environment(folder)]
    found.sort(key=lambda folder: (folder.name not in _USUAL_ENVIRONMENTS, folder))
    # In a workspace of several packages, the environment is at the top of the repository.
    top = work_tree(source) or source
    for folder in source.parents:
        if folder.is_relative_to(top):
            found.append(folder / ".venv")
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if os.environ.get(variable):
            found.append(Path(os.environ[variable]))
    return found


def _fallback() -> Path:
    found = shutil.which("python3")
    # A version manager's shim is a script that needs the home folder.
    if found and Path(found).parent.name != "shims":
        return Path(found).absolute()
    return Path(sys.executable).resolve()


def _is_personal(folder: Path) -> bool:
    return Path.home().is_relative_to(folder) or folder == Path.home() / ".local"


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
        if _is_personal(prefix.resolve()):
            yield from libraries
            if re.fullmatch(r"python[\d.]*", hop.resolve().name):
                yield hop
        elif libraries or is_environment(prefix):
            yield prefix
