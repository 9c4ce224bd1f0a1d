"""What the searches for tools have in common."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

Mount = tuple[str, str]
"""A path here, and its place in the sandbox. `~/` is the sandbox's home."""


def is_personal(folder: Path) -> bool:
    return Path.home().is_relative_to(folder) or folder == Path.home() / ".local"


def home_of(variable: str, usual: str) -> Path:
    """A tool's folder: where its variable says, or else at its usual place in the home folder."""
    return Path(os.environ.get(variable) or Path.home() / usual).expanduser().absolute()


def text_of(file: Path) -> str:
    """The start of a settings file, or nothing if there is none."""
    try:
        if file.is_file():
            with file.open(encoding="utf-8", errors="replace") as opened:
                return opened.read(1 << 20)
    except OSError:
        pass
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
