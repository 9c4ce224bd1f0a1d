"""Where a project's Python and Node may be: venv, uv, conda, Poetry, nvm and `node_modules`."""

import base64
import hashlib
import os
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from hornet_pipeline.source.snapshot import is_environment, work_tree

Mount = tuple[str, str]
"""A path here, and its place in the sandbox. `~/` is the sandbox's home."""
_MOST_ALIASES = 5
USUAL_ENVIRONMENTS = (".venv", "venv")


def is_personal(folder: Path) -> bool:
    """It is or holds the home folder, or the folder in which programs keep the user's data."""
    return any(
        each.is_relative_to(folder) for each in _personal(Path.home(), os.environ.get("XDG_DATA_HOME"))
    )


@cache
def _personal(home: Path, data: str | None) -> set[Path]:
    folders = [home, home / ".local/share", *([Path(data)] if data else [])]
    return {*folders, *map(Path.resolve, folders), (home / ".local").resolve()}


def home_of(variable: str, usual: str) -> Path:
    """A tool's folder: where its variable says, or else at its usual place in the home folder."""
    return Path(os.environ.get(variable) or Path.home() / usual).expanduser().absolute()


def text_of(file: Path) -> str:
    """The start of a settings file, or nothing if there is none."""
    with suppress(OSError):
        if file.is_file():
            with file.open(encoding="utf-8", errors="replace") as opened:
                return opened.read(1 << 20)
    return ""


def versions_asked(source: Path, *names: str) -> list[str]:
    """The words of the nearest version file, in the source folder or above it."""
    for folder in (source, *source.parents):
        for name in names:
            if words := re.sub("#.*", "", text_of(folder / name)).split():
                return words
    return []


def newest(installed: Iterable[Path], version: str) -> Path | None:
    """`3.12` matches 3.12.1 and not 3.121. A project's file can only choose among what the user has."""
    matching = [folder for folder in installed if f"{folder.name}.".startswith(f"{version}.")]
    return max(matching, key=version_of, default=None)


def version_of(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.name)]


def pinned_node(source: Path) -> Path | None:
    """The folder of the version that `.nvmrc` names, if nvm has it."""
    nvm = home_of("NVM_DIR", ".nvm")
    installed = list(nvm.glob("versions/node/v*"))
    asked = versions_asked(source, ".nvmrc", ".node-version") if installed else []
    return _named(asked[0], nvm, installed) if asked else None


def _named(version: str, nvm: Path, installed: list[Path]) -> Path | None:
    aliases = {file.relative_to(nvm / "alias").as_posix(): file for file in nvm.glob("alias/**/*")}
    for _ in range(_MOST_ALIASES):  # lts/* names lts/iron, which names v20.1.0
        if version.lower() in aliases:
            version = text_of(aliases[version.lower()]).strip()
    if version in ("node", "stable"):
        return max(installed, key=version_of)
    return newest(installed, "v" + version.removeprefix("v"))


def modules(source: Path, files: Iterable[str]) -> list[Mount]:
    """Those of each package in the source. `files` has its `package.json` files and `node_modules` links."""
    files = set(files)
    packages = {source} | {(source / file).parent for file in files if file.endswith("/package.json")}
    found = []
    for package in sorted(packages):
        place = package / "node_modules"
        if package != package.resolve() or not _holds_packages(place):
            continue
        real = place.resolve()
        if place.relative_to(source).as_posix() in files and place.is_symlink():  # the copy has the link too
            place = Path(os.path.normpath(package / place.readlink()))
        found.append((str(real), str(place)))
    return list(dict.fromkeys(found))


def modules_above(source: Path) -> list[Mount]:
    """A workspace installs at its top, where Node finds the packages by searching upwards."""
    top = work_tree(source) or source
    found = []
    for folder in reversed(source.parents):
        place = folder / "node_modules"
        if (folder.is_relative_to(top) or os.path.exists(folder / "package.json")) and _holds_packages(place):
            found.append((str(place.resolve()), str(place)))
    return found


def _holds_packages(folder: Path) -> bool:
    """A cloned repository's link could lead anywhere, so its end must look like what it stands for."""
    if not os.path.isdir(folder):
        return False
    real = folder.resolve()
    if real.name == "node_modules":
        return True
    if is_personal(real) or folder.is_relative_to(real):
        return False
    marks = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
    return any((real / mark).is_file() for mark in marks)


def environments(source: Path) -> list[Path]:
    """The likeliest first."""
    found = [folder for folder in source.iterdir() if is_environment(folder)]
    found.sort(key=lambda folder: (folder.name not in USUAL_ENVIRONMENTS, folder))
    if os.environ.get("UV_PROJECT_ENVIRONMENT"):
        found.insert(0, source / os.environ["UV_PROJECT_ENVIRONMENT"])
    # In a workspace of several packages, the environment is at the top.
    top = work_tree(source) or source
    for folder in source.parents:
        if folder.is_relative_to(top) or (folder / "uv.lock").exists():
            found.append(folder / ".venv")
    return [*found, *_active("VIRTUAL_ENV"), *_of_poetry(source), *_active("CONDA_PREFIX")]


def _active(variable: str) -> list[Path]:
    return [Path(os.environ[variable])] if os.environ.get(variable) else []


def _of_poetry(source: Path) -> list[Path]:
    """Poetry names an environment PROJECT-HASH-pyVERSION, where the hash is of the project's path."""
    if not (source / "pyproject.toml").exists():
        return []
    digest = hashlib.sha256(os.fsencode(source.resolve())).digest()
    mark = base64.urlsafe_b64encode(digest).decode()[:8]
    folder = _poetry_folder()
    found = sorted(folder.glob(f"*-{mark}-py*"), key=os.path.getmtime, reverse=True)
    # `poetry env use` notes its choice.
    for name, chosen in toml_of(folder / "envs.toml").items():
        if name.endswith(f"-{mark}") and isinstance(chosen, dict):
            found.insert(0, folder / f"{name}-py{chosen.get('minor')}")
    return found


def _poetry_folder() -> Path:
    settings = os.environ.get("POETRY_CONFIG_DIR") or home_of("XDG_CONFIG_HOME", ".config") / "pypoetry"
    config = toml_of(Path(settings, "config.toml"))
    cache = os.environ.get("POETRY_CACHE_DIR") or config.get("cache-dir")
    cache = cache or home_of("XDG_CACHE_HOME", ".cache") / "pypoetry"
    folder = os.environ.get("POETRY_VIRTUALENVS_PATH") or config.get("virtualenvs", {}).get("path")
    return Path(str(folder or "{cache-dir}/virtualenvs").replace("{cache-dir}", str(cache))).expanduser()


def toml_of(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(file))
    except tomllib.TOMLDecodeError:
        return {}
