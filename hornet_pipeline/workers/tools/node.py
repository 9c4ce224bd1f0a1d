"""A project's Node: the version that nvm has for it, and its `node_modules` folders."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from hornet_pipeline.source.snapshot import work_tree
from hornet_pipeline.workers.tools.folders import (
    Mount,
    home_of,
    is_personal,
    newest,
    text_of,
    version_of,
    versions_asked,
)

_MOST_ALIASES = 5


def installation(source: Path) -> list[Path]:
    """The folder of the version that `.nvmrc` names, or else of the one in use, if nvm has it."""
    nvm = home_of("NVM_DIR", ".nvm")
    installed = list(nvm.glob("versions/node/v*"))
    if not installed:
        return []
    for version in versions_asked(source, ".nvmrc", ".node-version")[:1]:
        if folder := _named(version, nvm, installed):
            return [folder]
    in_use = Path(shutil.which("node") or "").parent.parent
    return [in_use] if in_use in installed else []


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
