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
    return Toolchain((*filter(None, [python]), *(f"{name}/bin/python" for name in _USUAL_ENVIRONMENTS)))


def local(
    source: Path, python: str | None, setup: Iterable[str], granted: Iterable[Path], files: Iterable[str]
) -> Toolchain:
    """`granted` are the paths outside the snapshot that the user lets commands read."""
    script, granted = "\n".join(setup), list(granted)
    made_by_setup = bool(_MAKES_ENVIRONMENT.search(script))
    interpreter = _fallback() if made_by_setup else _interpreter(source, python)
    visible = [*_installation(interpreter), *granted]
    if not _MAKES_NODE_MODULES.search(script):
        packages = {source, *((source / file).parent for file in files if file.endswith("/package.json"))}
        visible += [found for folder in packages if (found := folder / "node_modules") == found.resolve()]
    visible = [path for path in dict.fromkeys(visible) if path.exists()]
    mounts = [(str(path), str(path)) for path in visible]
    # Tools look for their data under $HOME, which the sandbox has its own of.
    mounts += [
        (str(p), f"~/{p.relative_to(Path.home()).as_posix()}") for p in granted if Path.home() in p.parents
    ]
    mounts += [(str(path), f"/hornet/lent/{path.name}") for path in lending.locations()]
    roots = [Path("/usr"), *granted]
    search = [folder for folder in os.get_exec_path() if any(map(Path(folder).is_relative_to, roots))]
    search += [str(path / "bin") for path in granted if (path / "bin").is_dir()]
    pythons = (*(remote(python).pythons if made_by_setup else ()), str(interpreter))
    return Toolchain(pythons, str(source), tuple(mounts), tuple(search))


def mount_advice(program: str) -> str | None:
    """The flags that would let the sandbox run a program that the user has and it lacks."""
    found = shutil.which(program)
    if found is None:
        return None
    folder = Path(found).parent
    if (folder / "rustup").exists():  # not ~/.cargo as a whole, which holds credentials
        needed = [folder, folder.parent / "registry", Path.home() / ".rustup"]
    else:
        prefix = folder.parent if folder.name in ("bin", "shims") else folder
        real = Path(found).resolve().parent
        needed = [folder if _is_personal(prefix) else prefix]
        needed += [] if real.is_relative_to(needed[0]) else [real.parent if real.name == "bin" else real]
    return " ".join(f"--mount {path}" for path in needed if path.exists() and not _is_personal(path)) or None


def _interpreter(source: Path, python: str | None) -> Path:
    if python:
        found = os.path.normpath(source / python) if "/" in python else shutil.which(python)
        if not found or not Path(found).is_file():
            raise BadInput(f"python: {python} does not exist. Correct the manifest, or leave the key out.")
        return Path(found)
    inside = sorted(
        filter(is_environment, source.iterdir()), key=lambda p: (p.name not in _USUAL_ENVIRONMENTS, p)
    )
    # In a workspace of several packages, the environment is at the top of the repository.
    top = work_tree(source) or source
    above = [folder / ".venv" for folder in source.parents if folder.is_relative_to(top)]
    active = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    pythons = (folder / "bin" / "python" for folder in (*inside, *above, *active))
    return next((path for path in pythons if path.is_file()), None) or _fallback()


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
    if config.is_file() and (home := re.search(r"^home *= *(/.+)", config.read_text(errors="replace"), re.M)):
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
