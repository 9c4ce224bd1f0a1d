"""A worker's config file: where it is, how to tell it from any other machine, and what runs it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hornet_pipeline.errors import BadInput

FORMAT_VERSION = 1
MAX_BYTES = 64 * 1024
LOOPBACK = "127.0.0.1"
PROVIDERS = ("qemu", "virtualbox")
ACCELERATORS = ("auto", "kvm", "hvf", "whpx", "tcg")
FINGERPRINT = r"SHA256:[A-Za-z0-9+/]{43}"


@dataclass(frozen=True)
class Vm:
    provider: str
    title: str
    """Its name at the provider. It has a random part, so it is never that of someone else's VM."""
    folder: Path
    cpus: int
    memory_mib: int
    disk_gib: int
    accel: str

    @property
    def console_log(self) -> Path:
        return self.folder / "console.log"

    @property
    def seed(self) -> Path:
        return self.folder / "seed.iso"


@dataclass(frozen=True)
class WorkerConfig:
    name: str
    host: str
    port: int
    user: str
    key: Path
    host_key_type: str
    host_key_fingerprint: str
    command: str
    """Starts worker/boot.py there."""
    dedicated: bool
    network: bool
    vm: Vm | None

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"


def encode(config: WorkerConfig) -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(config)}, indent=2, default=str).encode()


def load(path: Path) -> WorkerConfig:
    """Relative paths in the file start from its folder."""
    fields = _read(path)
    version = fields.pop("format_version", None)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BadInput(
            f"{path} was written by a newer Hornet (format {version}; this one reads {FORMAT_VERSION}). "
            "Upgrade Hornet to use this worker."
        )
    if version != FORMAT_VERSION:
        raise _not_a_config(path, f'it lacks "format_version": {FORMAT_VERSION}')
    _validate(path, fields)
    folder = path.absolute().parent
    fields["key"] = folder / fields["key"]
    if vm := fields["vm"]:
        vm["folder"] = folder / vm["folder"]
        fields["vm"] = Vm(**vm)
    return WorkerConfig(**fields)


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read the worker's config file {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise _not_a_config(path, f"it is over {MAX_BYTES // 1024} KiB")
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise _not_a_config(path, f"it is not JSON ({error})") from error
    if not isinstance(fields, dict):
        raise _not_a_config(path, "it is not a JSON object")
    return fields


def _validate(path: Path, fields: dict[str, Any]) -> None:
    from cerberus import Validator

    text = {"type": "string", "regex": r"[^\x00]+", "empty": False}
    count = {"type": "integer", "min": 1}
    vm = {
        "provider": text | {"allowed": PROVIDERS},
        "title": text | {"regex": r"hornet-[\w.-]+"},
        "folder": text,
        "cpus": count,
        "memory_mib": count,
        "disk_gib": count,
        "accel": text | {"allowed": ACCELERATORS},
    }
    schema = {
        **dict.fromkeys(("name", "host", "user", "key", "host_key_type", "command"), text),
        "port": count | {"max": 65535},
        "host_key_fingerprint": text | {"regex": FINGERPRINT},
        "dedicated": {"type": "boolean"},
        "network": {"type": "boolean"},
        "vm": {"type": "dict", "nullable": True, "schema": vm},
    }
    validator = Validator(schema, require_all=True)
    if not validator.validate(fields, normalize=False):
        key, problems = next(iter(validator.errors.items()))
        raise _not_a_config(path, f"{key}: {problems[0]}")


def _not_a_config(path: Path, why: str) -> BadInput:
    return BadInput(
        f"{path} is not a worker's config file: {why}. "
        "Name the file that `hornet worker create` or `hornet worker add` printed."
    )
