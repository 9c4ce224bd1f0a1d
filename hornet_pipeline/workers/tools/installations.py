"""Which parts of a program's installation the sandbox may see: its code, and never its settings."""

import os
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from hornet_pipeline.source.kinds import is_secret
from hornet_pipeline.workers.tools.interpreters import is_personal

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives")))
"""The sandbox sees these anyway."""
REFUSAL = "cannot run in the sandbox:"
_LIBRARIES = ("lib", "lib64", "libexec")
_CODE = (
    *(*_LIBRARIES, "bin", "sbin", "share", "include", "pyvenv.cfg"),
    *("ssl/cert.pem", "ssl/cacert.pem", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu"),  # conda
    *("boot", "conf/logging"),  # Maven
)
_HOMEBREW = ("Cellar", "opt")
_ONLY_CODE = ("pkg/tool", "lib/modules")
"""These mark Go and a JDK, which need their whole folder, and keep no user's settings in it."""
_NIX_STORE = Path("/nix/store")
_MOST_LINKS = 10


class CannotShow(Exception):
    """Its text is the cause and the remedy."""

    def about(self, name: str) -> str:
        return f"Your {name} {REFUSAL} {self}"


def is_within(path: Path, folders: Sequence[Path]) -> bool:
    # Many times quicker than `is_relative_to`.
    return f"{path}{os.sep}".startswith(tuple(os.path.join(folder, "") for folder in folders))


def outermost(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in sorted(set(paths)):
        if not is_within(path, found[-1:]):
            found.append(path)
    return found


def hops(file: Path) -> list[Path]:
    """The file, each link that it leads through, and its real path."""
    found = [file]
    while found[-1].is_symlink() and len(found) < _MOST_LINKS:
        found.append(Path(os.path.normpath(found[-1].parent.resolve() / found[-1].readlink())))
    return list(dict.fromkeys([*found, file.resolve()]))


def parts_around(folder: Path) -> list[Path]:
    """What the programs in this folder need. Nothing for a loose program, whose neighbours are private."""
    if is_within(folder, [_NIX_STORE]):
        return [_NIX_STORE]
    if "node_modules" in folder.parts:
        return [Path(*folder.parts[: folder.parts.index("node_modules") + 1])]
    prefix = folder.parent if folder.name in ("bin", "sbin") else folder
    if prefix.resolve() == user_base():  # its `share` has keyrings
        return _existing(prefix, _LIBRARIES)
    if is_personal(prefix) or is_personal(prefix.resolve()) or not _existing(prefix, _LIBRARIES):
        return []
    if _existing(prefix, _ONLY_CODE):
        return [prefix]
    parts = _existing(prefix, _CODE)
    if os.path.isdir(prefix / "Cellar"):
        parts += _existing(prefix, _HOMEBREW)
    for part in parts:
        with suppress(OSError):
            for name in os.listdir(part):
                if is_secret(name, b""):
                    raise holds_secret(part / name, prefix)
    return parts


def user_base() -> Path:
    """Where `pip install --user` installs."""
    return (Path.home() / ".local").resolve()


def holds_secret(file: Path, to_grant: Path) -> CannotShow:
    return CannotShow(
        f"that would show {file}, which looks like a secret. "
        f"Move the secret, or allow it with --mount {shlex.quote(str(to_grant))}"
    )


def _existing(prefix: Path, names: Iterable[str]) -> list[Path]:
    parts = [prefix / name for name in names]
    return [part for part in parts if os.path.exists(part) and not is_personal(part.resolve())]
