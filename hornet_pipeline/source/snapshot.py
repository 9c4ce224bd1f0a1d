"""Reading the user's working tree as it stands. Nothing here writes to it, or to its .git."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.durable import DRAFT_SUFFIX
from hornet_pipeline.errors import BadInput
from hornet_pipeline.source.git import ask_repository, git
from hornet_pipeline.source.kinds import is_secret
from hornet_pipeline.source.store import EXECUTABLE, FILE, LINK, Content, Store

MAX_FILE_BYTES = 32 * 2**20
MAX_INCLUDED_BYTES = 2**30
"""A file is held in memory on its way to the store and to the worker."""
NEVER_WALKED = (
    ".hornet",
    ".venv",
    "node_modules",
    "__pycache__",
    ".tox",
    ".nox",
    ".doit.db*",
    f"*{DRAFT_SUFFIX}",
)
CACHES = (".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis")


class LeftOut(StrEnum):
    TOO_LARGE = f"larger than {MAX_FILE_BYTES >> 20} MB"
    TOO_LARGE_TO_INCLUDE = f"larger than {MAX_INCLUDED_BYTES >> 30} GB, the most that `include` admits"
    UNREADABLE = "not readable"
    SECRET = "looks like a secret"


@dataclass(frozen=True)
class Snapshot:
    tree: str
    left_out: dict[str, LeftOut]
    """Files that git does not ignore and the snapshot lacks, each with the reason."""


def work_tree(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


def is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def _is_built(folder: Path) -> bool:
    """Cargo and other tools mark their output with this file."""
    return is_environment(folder) or os.path.exists(folder / "CACHEDIR.TAG")


def read_content(path: Path) -> Content | None:
    """A file or link as the store would hold it; None where there is neither."""
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return Content(LINK, os.fsencode(os.readlink(path)))
    if not stat.S_ISREG(mode):
        return None
    return Content(EXECUTABLE if mode & stat.S_IXUSR else FILE, path.read_bytes())


def take(
    store: Store, source: Path, named: frozenset[str], include: tuple[str, ...], skip: set[str]
) -> Snapshot:
    """`named` files are taken even if they are ignored or secret; `include` (globs, folders) admits large ones."""
    if not source.is_dir():
        raise BadInput(f"The source folder {source} does not exist.")
    store.create()
    left_out: dict[str, LeftOut] = {}
    included = set(_included(source, include))
    wanted = {*_listed(store, source), *named, *included} - skip
    executable = _executable_in_index(source, wanted)

    @cache
    def is_real(folder: str) -> bool:
        """Not reached through a link."""
        return not folder or (is_real(folder.rpartition("/")[0]) and not (source / folder).is_symlink())

    def contents() -> Iterator[tuple[str, Content]]:
        for path in sorted(wanted):
            if not is_real(path.rpartition("/")[0]):
                continue
            file = source / path
            try:
                size = file.lstat().st_size
                if size > MAX_FILE_BYTES and path not in included:
                    left_out[path] = LeftOut.TOO_LARGE
                    continue
                if size > MAX_INCLUDED_BYTES:
                    left_out[path] = LeftOut.TOO_LARGE_TO_INCLUDE
                    continue
                content = read_content(file)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except PermissionError:
                left_out[path] = LeftOut.UNREADABLE
                continue
            if content and content.mode == FILE and path in executable:
                content = Content(EXECUTABLE, content.data)
            if content and path not in named and is_secret(path, content.data):
                left_out[path] = LeftOut.SECRET
            elif content:
                yield path, content

    return Snapshot(store.put(contents()), left_out)


def _executable_in_index(source: Path, paths: set[str]) -> set[str]:
    """Where files have no executable bit, as on Windows, git keeps it in the index."""
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) and f"{path}/" not in folders:
            folders.add(f"{path}/")
    executable = set()
    for name in folders:
        folder = source / name
        is_in_repository = os.path.exists(folder / ".git") if name else work_tree(source)
        if not is_in_repository or _keeps_modes(folder):
            continue
        for row in git("ls-files", "-z", "--stage", cwd=folder, user_config=True).stdout.split(b"\0"):
            if row.startswith(EXECUTABLE.encode()):
                executable.add(name + os.fsdecode(row.partition(b"\t")[2]))
    return executable


def _keeps_modes(repository: Path) -> bool:
    if os.name == "nt":
        return False
    return git("config", "--bool", "core.fileMode", cwd=repository, user_config=True).stdout != b"false\n"


def listing(source: Path) -> list[str]:
    """The paths that a snapshot would consider."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        store = Store(Path(scratch, "store"))
        store.create()
        return list(dict.fromkeys(_listed(store, source)))


def is_ordinary(source: Path, path: str) -> bool:
    """A regular file that a snapshot takes unasked."""
    file = source / path
    if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        return False
    return not is_secret(path, file.read_bytes())


def _listed(store: Store, folder: Path) -> Iterator[str]:
    """What git tracks or would offer to track, nested repositories included."""
    built = [f"/{child.name}" for child in folder.iterdir() if _is_built(child)]
    excludes = [f"--exclude={name}" for name in (*NEVER_WALKED, *CACHES, *built)]
    listing = ("ls-files", "-z", "--others", "--exclude-standard", *excludes)
    found = ask_repository(*listing, "--cached", cwd=folder) if is_in_repository(folder) else None
    if found is None:
        found = git(f"--git-dir={store.folder}", "--work-tree=.", *listing, cwd=folder)
    if found.returncode:
        raise BadInput(f"git could not list {folder}: {found.stderr.decode(errors='replace').strip()}")
    names = [os.fsdecode(name) for name in found.stdout.split(b"\0")[:-1]]
    # An environment further down shows itself only in the listing. One without programs is a test's fixture.
    marked = (name.removesuffix("pyvenv.cfg") for name in names if name.endswith("/pyvenv.cfg"))
    environments = tuple(name for name in marked if (folder / name / "bin/python").is_symlink())
    for name in names:
        path = name.rstrip("/")
        if path == "." or ".hornet" in path.split("/") or name.startswith(environments):
            continue
        inner = f"{folder}/{path}"
        if os.path.isdir(inner) and not os.path.islink(inner):
            yield from (f"{path}/{child}" for child in _listed(store, Path(inner)))
        else:
            yield path


def is_in_repository(folder: Path) -> bool:
    """False for a folder that the repository around it ignores."""
    top = work_tree(folder)
    if top is None or top == folder:
        return top is not None
    asked = ask_repository("check-ignore", "-q", ".", cwd=folder)
    return asked is not None and asked.returncode == 1


def nearest_tag(folder: Path) -> str | None:
    """One that may name a version comes first, as version plug-ins look only for those."""
    for pattern in ("*[0-9].[0-9]*", "*"):
        found = git("describe", "--tags", "--abbrev=0", f"--match={pattern}", cwd=folder, user_config=True)
        if found.returncode == 0:
            return found.stdout.decode(errors="replace").strip()
    return None


def _included(source: Path, patterns: tuple[str, ...]) -> Iterator[str]:
    for pattern in patterns:
        for match in [source / pattern] if os.path.lexists(source / pattern) else source.glob(pattern):
            inside = match.rglob("*") if match.is_dir() and not match.is_symlink() else [match]
            for path in (found.relative_to(source) for found in inside):
                if not {".git", ".hornet", "__pycache__"} & set(path.parts):
                    yield path.as_posix()
