"""The user's workers. They live outside any project, so a cloned repository cannot define one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hornet_pipeline.data_folder import data_folder
from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.manifest.settings import CONTAINER_ENGINES
from hornet_pipeline.workers import config, ssh
from hornet_pipeline.workers.config import WorkerConfig
from hornet_pipeline.workers.transport import Site

CONFIG = "worker.json"
UNFINISHED = "unfinished.json"
"""The config of a VM that is still being made. It tells a retry what to clear away after a kill."""

# Lower case only, because some file systems would take two spellings for one folder.
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def site(name: str | None, config_file: Path | None) -> Site:
    worker = find(name, config_file)
    return Site(
        name=worker.name,
        identity=worker.host_key_fingerprint,
        connect=partial(ssh.connect, worker),
        local=False,
        dedicated=worker.dedicated,
        network=worker.network,
    )


def find(name: str | None, config_file: Path | None = None) -> WorkerConfig:
    if name is not None and config_file is not None:
        raise BadInput("Give either a worker's name or --worker-config FILE, not both.")
    if config_file is not None:
        return config.load(config_file)
    known = names()
    if name in CONTAINER_ENGINES and name not in known:
        raise BadInput(
            f'"{name}" is a built-in worker, and needs no managing. '
            f"To try it: hornet doctor --worker {name} --image NAME"
        )
    if name is None or name not in known:
        problem = f'There is no worker named "{name}".'
        if known:
            raise BadInput(f"{problem} Known workers: {', '.join(known)}.")
        raise BadInput(f"{problem} Make one with `hornet worker create` or `hornet worker add`.")
    return config.load(folder(name) / CONFIG)


def refuse_taken(name: str) -> None:
    if (folder(name) / CONFIG).exists():
        raise BadInput(f'Worker "{name}" exists. Use another name, or first `hornet worker remove {name}`.')
    if name in CONTAINER_ENGINES:
        raise BadInput(f'"{name}" is a built-in worker. Use another name.')


def names() -> list[str]:
    return sorted(path.parent.name for path in home().glob(f"*/{CONFIG}"))


def home() -> Path:
    return data_folder() / "workers"


def folder(name: str) -> Path:
    if name == "sandbox":
        raise BadInput('"sandbox" is the built-in worker, and needs no managing. Use another name.')
    if not NAME.fullmatch(name):
        raise BadInput(
            f'"{name}" cannot name a worker. Use up to 40 lower-case letters, digits, "-" and "_".'
        )
    return home() / name


def make_private(path: Path) -> None:
    """Make a folder for keys: only the user can read it, and git ignores it."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.chmod(0o700)
        (path / ".gitignore").write_text("*\n")
    except OSError as error:
        raise BadInput(f"Cannot make the folder {path}: {error.strerror}.") from error


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """The worker's folder, which no other command changes meanwhile."""
    from filelock import FileLock, Timeout

    path = folder(name)
    make_private(home())
    try:
        held = FileLock(home() / f"{name}.lock").acquire(timeout=0)
    except Timeout as error:
        raise Paused(f'Another hornet command is changing worker "{name}". Wait for it to end.') from error
    with held:
        yield path
