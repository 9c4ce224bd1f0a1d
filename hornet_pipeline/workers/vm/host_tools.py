"""Finding and running a provider's programs on the controller."""

import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from hornet_pipeline.errors import BadInput, Failed


def on_arm() -> bool:
    return platform.machine().lower() in ("arm64", "aarch64")


def find_tool(name: str, windows_folder: str, advice: str) -> str:
    """Windows installers leave their programs off PATH, in a folder under Program Files."""
    folders = os.get_exec_path()
    if program_files := os.environ.get("PROGRAMFILES"):
        folders.append(str(Path(program_files, windows_folder)))
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise BadInput(f"{name} is not installed, or not on PATH. {advice}")
    return found


def run_tool(command: Sequence[object]) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        raise Failed(f"`{Path(words[0]).name} {words[1]}` failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout
