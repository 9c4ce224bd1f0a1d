"""Making a VM worker from a cloud image."""

import base64
import hashlib
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.errors import BadInput, Failed, HornetError, NeedsInspection
from hornet_pipeline.events import Note, Progress, Reporter, StepStarted
from hornet_pipeline.rendering import render, shipped
from hornet_pipeline.workers import config, lifecycle, registry
from hornet_pipeline.workers.config import LOOPBACK, Vm, WorkerConfig
from hornet_pipeline.workers.vm import provider

SEED_IGNORED = (
    "The guest did not take the host key from its seed disc, so it was sent nothing. "
    "Use a generic cloud image, whose cloud-init reads NoCloud discs."
)
ACCOUNT = "hornet"
BOOT_PATH = "/etc/hornet/boot.py"
COMMAND = f"python3 -I {BOOT_PATH}"


@dataclass(frozen=True)
class VmRequest:
    name: str
    image: Path
    image_sha256: str
    provider: str
    port: int
    vm_parent: Path | None
    cpus: int
    memory_mib: int
    disk_gib: int
    accel: str
    network: bool
    timeout: float


@dataclass(frozen=True)
class KeyPair:
    private: str = field(repr=False)
    public: str

    @property
    def fingerprint(self) -> str:
        """As `ssh-keygen -l` prints it."""
        digest = hashlib.sha256(base64.b64decode(self.public.split()[1])).digest()
        return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def create(request: VmRequest, report: Reporter) -> Path:
    """Returns the config file of a worker that is ready. On any failure there is no worker."""
    registry.refuse_taken(request.name)
    if request.provider != "qemu" and request.accel != "auto":
        raise BadInput("--accel is for QEMU. Leave it out with --provider virtualbox.")
    _verify(request.image, request.image_sha256, report)
    client_key, host_key = generate_key(), generate_key()
    worker = _config(request, host_key)
    provider.of(worker).check(request.image)
    with registry.locked(request.name) as folder:
        registry.refuse_taken(request.name)
        lifecycle.discard(folder)
        _refuse_busy(request.port)
        try:
            registry.make_private(folder)
            durable.write(folder / registry.UNFINISHED, config.encode(worker))
            durable.write(worker.key, client_key.private.encode(), mode=0o600)
            _make(request, worker, host_key, client_key.public, report)
            durable.move(folder / registry.UNFINISHED, folder / registry.CONFIG)
        except BaseException:
            try:
                lifecycle.discard(folder)
            except (HornetError, OSError) as error:
                report(Note(f"Could not clean up; a retry will try again. {error}"))
            raise
    return folder / registry.CONFIG


def _verify(image: Path, expected: str, report: Reporter) -> None:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", expected):
        raise BadInput(
            "--image-sha256 takes all 64 hexadecimal digits, as the image's vendor publishes them."
        )
    if not image.is_file():
        raise BadInput(f"The image {image} is not a file.")
    digest, size = hashlib.sha256(), image.stat().st_size
    with image.open("rb") as file:
        while block := file.read(2**24):
            digest.update(block)
            report(Progress("Verifying the image", file.tell(), size))
    if digest.hexdigest() != expected.lower():
        raise BadInput(
            f"The SHA-256 of {image} is {digest.hexdigest()}, not {expected}. "
            "Download the image again, and take its hash from the vendor's list for the same release."
        )


def generate_key() -> KeyPair:
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return KeyPair(private.decode(), public.decode())


def _config(request: VmRequest, host_key: KeyPair) -> WorkerConfig:
    folder = registry.folder(request.name)
    title = f"hornet-{request.name}-{secrets.token_hex(4)}"
    return WorkerConfig(
        name=request.name,
        host=LOOPBACK,
        port=request.port,
        user=ACCOUNT,
        key=folder / "client_key",
        host_key_type="ssh-ed25519",
        host_key_fingerprint=host_key.fingerprint,
        command=COMMAND,
        dedicated=True,
        network=request.network or request.provider == "virtualbox",
        vm=Vm(
            provider=request.provider,
            title=title,
            folder=(request.vm_parent or folder) / title,
            cpus=request.cpus,
            memory_mib=request.memory_mib,
            disk_gib=request.disk_gib,
            accel=request.accel,
        ),
    )


def _refuse_busy(port: int) -> None:
    for name in registry.names():
        # One unreadable config must not keep other workers from being made.
        try:
            other = registry.find(name)
        except BadInput:
            continue
        if other.vm and other.port == port:
            raise BadInput(f'Port {port} belongs to worker "{name}". Choose another with --port.')
    if not lifecycle.port_is_free(port):
        raise BadInput(f"Port {port} is in use. Choose another with --port.")


def _make(
    request: VmRequest, worker: WorkerConfig, host_key: KeyPair, client_key: str, report: Reporter
) -> None:
    assert worker.vm
    report(StepStarted("make the VM"))
    registry.make_private(worker.vm.folder)
    write_seed(worker.vm, host_key, client_key)
    provider.of(worker).make(request.image)
    if worker.network:
        report(Note("Code in this guest can reach your network and the internet."))
    report(StepStarted("first boot"))
    lifecycle.boot(worker, report)
    found = lifecycle.wait(worker, request.timeout, report)
    if not found.ready:
        detail = SEED_IGNORED if found.state == "wrong_key" else found.detail
        message = f'Worker "{request.name}" was not made ({found.state}). {detail}'
        with suppress(FileNotFoundError):
            kept = shutil.copyfile(worker.vm.console_log, registry.home() / f"{request.name}.console.log")
            message += f" The console log is {kept}"
        if found.state == "wrong_key":
            raise NeedsInspection(message)
        raise Failed(message)


def write_seed(vm: Vm, host_key: KeyPair, client_key: str) -> None:
    """The disc holds the host's private key, which is how that key is pinned before first contact."""
    import pycdlib

    documents = {
        "meta-data": render("cloud-init/meta-data.j2", title=vm.title),
        "user-data": render(
            "cloud-init/user-data.j2",
            account=ACCOUNT,
            host_key=host_key,
            client_key=client_key,
            sshd_config=render("cloud-init/sshd_config.j2", account=ACCOUNT, command=COMMAND) + "\n",
            boot_path=BOOT_PATH,
            boot=(shipped("worker") / "boot.py").read_text(encoding="utf-8"),
        ),
    }
    iso = pycdlib.PyCdlib()
    iso.new(interchange_level=3, joliet=3, rock_ridge="1.09", vol_ident="cidata")
    for name, text in documents.items():
        data = f"{text}\n".encode()
        short_name = f"/{name.replace('-', '').upper()}.;1"
        iso.add_fp(BytesIO(data), len(data), short_name, rr_name=name, joliet_path=f"/{name}")
    vm.seed.touch(mode=0o600)
    iso.write(str(vm.seed))
    iso.close()
