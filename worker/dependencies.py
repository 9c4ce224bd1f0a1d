"""Showing a folder of dependencies so that it takes writes, which end with the command."""

import os
import subprocess
from pathlib import Path

_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro")
_can_overlay: dict[int, bool] = {}
"""By device, since it depends on the file system as well as on bubblewrap and the kernel."""


def overlay(source: str, target: str, bubblewrap: list[str]) -> "list[str] | None":
    """Bubblewrap's arguments, if it has overlays (0.11 and later) and they work for this folder."""
    device = os.stat(source).st_dev
    if device not in _can_overlay:
        probe = [*bubblewrap, "--overlay-src", source, "--tmp-overlay", "/probe", "true"]
        ran = subprocess.run(probe, capture_output=True, stdin=subprocess.DEVNULL)
        _can_overlay[device] = ran.returncode == 0
    if not _can_overlay[device]:
        return None
    return ["--overlay-src", source, "--tmp-overlay", target]


def link_farm(source: str, target: str, farm: Path) -> list[str]:
    """Bubblewrap's arguments for a `node_modules` that is a new folder of links to the read-only packages."""
    # Node follows the links and searches upwards from there, so the path stays the same below a prefix.
    packages = f"/hornet/packages{target}"
    _link(source, farm, packages)
    return ["--ro-bind", source, packages, "--bind", str(farm), target]


def _link(source: str, farm: Path, packages: str) -> None:
    farm.mkdir(parents=True)
    with os.scandir(source) as entries:
        for entry in entries:
            if entry.name in _TOOL_CACHES:
                continue
            if entry.is_symlink():  # it may lead to a package of the workspace, and so to the candidate
                (farm / entry.name).symlink_to(os.readlink(entry.path))
            elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
                _link(entry.path, farm / entry.name, f"{packages}/{entry.name}")
            else:
                (farm / entry.name).symlink_to(f"{packages}/{entry.name}")
