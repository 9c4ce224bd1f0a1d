"""The program behind a version manager's shim. The shim itself needs the home folder, so it cannot run."""

import os
from pathlib import Path

from hornet_pipeline.workers.tools.installations import CannotShow
from hornet_pipeline.workers.tools.interpreters import home_of, newest, text_of, toml_of, versions_asked

_VERSION_FILES = {
    "pyenv": ".python-version",
    "rbenv": ".ruby-version",
    "nodenv": ".node-version",
    "goenv": ".go-version",
    "jenv": ".java-version",
}
_DISPATCHERS = ("volta-shim", "proto-shim", "snap")


def is_shim(file: Path) -> bool:
    return file.parent.name == "shims" or (file.is_symlink() and file.readlink().name in _DISPATCHERS)


def behind(shim: Path, source: Path) -> Path | None:
    """None if the manager passes the call on to the rest of PATH."""
    root = shim.parent.parent
    for manager in _VERSION_FILES:
        if root == _root_of(manager) or f"{manager.upper()}_ROOT" in text_of(shim)[:1000]:
            versions = _asked_of(manager, source) or text_of(root / "version").split()
            return _in_versions(shim.name, root / "versions", versions)
    # asdf and mise have a folder for each tool.
    for tool in sorted({file.parents[2] for file in root.glob(f"installs/*/*/bin/{shim.name}")}):
        if versions := _asked_for_tool(tool.name, source):
            return _in_versions(shim.name, tool, versions)
    raise CannotShow(
        f"{shim} is a version manager's shim, and Hornet cannot tell what it would start. "
        "Put the real program's folder first on PATH."
    )


def pinned_python(source: Path) -> Path | None:
    """The version of pyenv's that the user's shell or `.python-version` asks for, if it is installed."""
    try:
        return _in_versions("python3", _root_of("pyenv") / "versions", _asked_of("pyenv", source))
    except CannotShow:
        return None


def _root_of(manager: str) -> Path:
    return home_of(f"{manager.upper()}_ROOT", f".{manager}")


def _asked_of(manager: str, source: Path) -> list[str]:
    if chosen := os.environ.get(f"{manager.upper()}_VERSION"):
        return chosen.split(":")
    return versions_asked(source, _VERSION_FILES[manager])


def _asked_for_tool(tool: str, source: Path) -> list[str]:
    for manager in ("ASDF", "MISE"):
        if chosen := os.environ.get(f"{manager}_{tool.upper().replace('-', '_')}_VERSION"):
            return chosen.split()
    for folder in (source, *source.parents, Path.home()):
        for name in ("mise.toml", ".mise.toml", ".config/mise/config.toml"):
            tools = toml_of(folder / name).get("tools")
            if isinstance(tools, dict) and tool in tools:
                return (
                    [str(each) for each in tools[tool]]
                    if isinstance(tools[tool], list)
                    else [str(tools[tool])]
                )
        for line in text_of(folder / ".tool-versions").splitlines():
            words = line.partition("#")[0].split()
            if words[:1] == [tool]:
                return words[1:]
    return []


def _in_versions(program: str, folder: Path, versions: list[str]) -> Path | None:
    installed = list(folder.glob("*")) if versions else []
    for version in versions:
        if version == "system":
            return None
        chosen = newest(installed, version)
        if chosen and (chosen / "bin" / program).is_file():
            return chosen / "bin" / program
    if versions and not any(newest(installed, version) for version in versions):
        raise CannotShow(f"version {versions[0][:40]!r} is asked for, and is not in {folder}. Install it.")
    return None
