"""Registering a machine that already exists."""

import json
import re
import shlex
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.rendering import shipped
from hornet_pipeline.workers import config, lifecycle, registry, ssh
from hornet_pipeline.workers.config import FINGERPRINT, WorkerConfig
from hornet_pipeline.workers.transport import ConnectionLost

HOST_KEY_TYPES = ("ssh-ed25519", "ecdsa", "ssh-rsa")

# One line, and no single quotes, so that any login shell passes it on unchanged.
INSTALL = (
    "import json, pathlib, shutil, sys; "
    'sys.version_info >= (3, 10) or sys.exit("it is Python " + sys.version.split()[0]); '
    "folder = pathlib.Path(sys.argv[1]); folder.mkdir(0o700, parents=True, exist_ok=True); "
    'print(bool(shutil.which("bwrap")), flush=True); '
    '(folder / "boot.py").write_bytes(json.loads(input()).encode()); print("installed", flush=True)'
)


@dataclass(frozen=True)
class Machine:
    name: str
    host: str
    port: int
    user: str
    key: Path
    fingerprint: str
    python: str
    workspace: str
    dedicated: bool


def add(machine: Machine) -> Path:
    """Returns the config file of a worker that has answered."""
    registry.refuse_taken(machine.name)
    if not re.fullmatch(FINGERPRINT, machine.fingerprint):
        raise BadInput(
            "--host-key-fingerprint takes SHA256: and 43 characters. On that machine, "
            "`ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub` prints it."
        )
    if not all((machine.host, machine.user, machine.python, machine.workspace)):
        raise BadInput("--host, --user, --python and --workspace cannot be empty.")
    ssh.private_key(machine.key)
    # An SSH command starts in the home folder, and quoting would keep ~ from being expanded.
    python, workspace = (path.removeprefix("~/") for path in (machine.python, machine.workspace))
    worker = WorkerConfig(
        name=machine.name,
        host=machine.host,
        port=machine.port,
        user=machine.user,
        key=machine.key,
        host_key_type="",
        host_key_fingerprint=machine.fingerprint,
        command=shlex.join([python, "-I", f"{workspace}/boot.py", workspace]),
        dedicated=machine.dedicated,
        network=machine.dedicated,
        vm=None,
    )
    worker = replace(worker, host_key_type=_pinned_type(worker))
    _install(worker, python, workspace)
    ssh.connect(worker).close()
    with registry.locked(machine.name) as folder:
        registry.refuse_taken(machine.name)
        lifecycle.discard(folder)
        registry.make_private(folder)
        durable.write(folder / registry.CONFIG, config.encode(worker))
    return folder / registry.CONFIG


def _pinned_type(worker: WorkerConfig) -> str:
    """A fingerprint does not tell which of the host's keys it belongs to."""
    held = {}
    for preferred in HOST_KEY_TYPES:
        key_type, fingerprint = ssh.host_key(worker, preferred)
        if fingerprint == worker.host_key_fingerprint:
            return key_type
        held[key_type] = f"{fingerprint} ({key_type})"
    raise NeedsInspection(
        f"{worker.address} has no host key {worker.host_key_fingerprint}, so nothing was sent to it. "
        f"It shows {', '.join(held.values())}. Read the fingerprint on that machine itself, with "
        "`ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub`."
    )


def _install(worker: WorkerConfig, python: str, workspace: str) -> None:
    boot = (shipped("worker") / "boot.py").read_text(encoding="utf-8")
    with closing(ssh.run(worker, shlex.join([python, "-I", "-c", INSTALL, workspace]))) as transport:
        try:
            if transport.receive(ssh.PATIENCE) == b"False\n" and not worker.dedicated:
                raise BadInput(
                    f"{worker.address} has no bubblewrap. Install it there (`apt install bubblewrap`), "
                    "or pass --dedicated if that machine holds nothing that needs protecting."
                )
            transport.send(json.dumps(boot).encode() + b"\n")
            transport.receive(ssh.PATIENCE)
        except ConnectionLost as error:
            raise BadInput(
                f"Cannot install the worker program on {worker.address} with {python}: {error}. "
                "Name a Python of 3.10 or newer with --python, and a writable folder with --workspace."
            ) from error
