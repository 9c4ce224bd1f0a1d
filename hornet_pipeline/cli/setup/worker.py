"""`hornet worker`: make and manage VM and SSH workers."""

from pathlib import Path
from typing import Any, NoReturn

import click

from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.workers import add, create, lifecycle, registry, status
from hornet_pipeline.workers.config import ACCELERATORS, PROVIDERS, WorkerConfig
from hornet_pipeline.workers.status import Status

PORT = click.IntRange(1, 65535)
POSITIVE = click.IntRange(min=1)
boot_timeout = click.option("--timeout", type=POSITIVE, default=900, help="Seconds to wait for the guest.")


@command
@click.argument("name")
@click.option("--image", required=True, metavar="FILE", help="A cloud image, such as Ubuntu's. It is copied.")
@click.option("--image-sha256", required=True, metavar="HASH", help="Its SHA-256, from its vendor.")
@click.option("--provider", type=click.Choice(PROVIDERS), default="qemu")
@click.option("--port", type=PORT, default=2224, help="The loopback port for the guest's SSH.")
@click.option(
    "--vm-parent", metavar="DIR", help="Where the VM's folder goes, if not in Hornet's data folder."
)
@click.option("--cpus", type=POSITIVE, default=1)
@click.option("--memory", "memory_mib", type=click.IntRange(min=256), default=2048, help="In MiB.")
@click.option("--disk", "disk_gib", type=POSITIVE, default=20, help="In GiB; only what is used takes space.")
@click.option("--accel", type=click.Choice(ACCELERATORS), default="auto", help="QEMU's accelerator.")
@click.option("--network", is_flag=True, help="Give a QEMU guest a network. VirtualBox's always has one.")
@boot_timeout
def create_worker(terminal: Terminal, image: str, vm_parent: str | None, **options: Any) -> None:
    """Make a VM worker, start it, and wait until it is ready."""
    parent = terminal.path(vm_parent) if vm_parent else None
    request = create.VmRequest(image=terminal.path(image), vm_parent=parent, **options)
    _made(terminal, request.name, create.create(request, terminal.report))


@command
@click.argument("name")
@click.option("--host", required=True)
@click.option("--port", type=PORT, default=22)
@click.option("--user", required=True)
@click.option(
    "--key", required=True, metavar="FILE", help="A private key, with no passphrase, for that user."
)
@click.option("--host-key-fingerprint", "fingerprint", required=True, metavar="SHA256:...")
@click.option("--python", default="python3", help="Python 3.10 or newer on that machine.")
@click.option("--workspace", default="hornet-workspace", metavar="DIR", help="Hornet's folder there.")
@click.option("--dedicated", is_flag=True, help="The machine is the boundary: run without bubblewrap.")
def add_worker(terminal: Terminal, key: str, **options: Any) -> None:
    """Register an existing Linux machine, and install the worker program on it."""
    machine = add.Machine(key=terminal.path(key), **options)
    _made(terminal, machine.name, add.add(machine))


@command
@click.argument("name")
@boot_timeout
def start_worker(terminal: Terminal, name: str, timeout: int) -> None:
    """Start a VM, and wait until it is ready."""
    _finish(terminal, registry.find(name), lifecycle.start(name, timeout, terminal.report))


@command
@click.argument("name")
@click.option("--timeout", type=POSITIVE, default=180, help="Seconds to wait for the shutdown.")
@click.option("--force", is_flag=True, help="Cut the power instead.")
def stop_worker(terminal: Terminal, name: str, timeout: int, force: bool) -> None:
    """Press a VM's power button, and wait until it is off."""
    lifecycle.stop(name, timeout, force)
    terminal.finish({"name": name, "ready": False, "state": "stopped"}, f"{name}: stopped.")


@command
@click.argument("name", required=False)
@click.option("--worker-config", metavar="FILE", help="A worker's config file, in place of its name.")
def worker_status(terminal: Terminal, name: str | None, worker_config: str | None) -> None:
    """Say whether a worker is ready and, if not, why. With no name, list all workers."""
    if name is not None or worker_config is not None:
        found = registry.find(name, None if worker_config is None else terminal.path(worker_config))
        _finish(terminal, found, status.of(found))
    rows = [(each, status.of(each)) for each in map(registry.find, registry.names())]
    terminal.finish(
        {"workers": [_data(*row) for row in rows]},
        "\n".join(_text(*row) for row in rows)
        or "No workers. Make one with `hornet worker create` or `add`.",
    )


@command
@click.argument("name")
def remove_worker(terminal: Terminal, name: str) -> None:
    """Delete a VM with its disk and keys, or forget an added machine."""
    lifecycle.remove(name)
    terminal.finish({"name": name, "removed": True}, f"{name}: removed.")


def _made(terminal: Terminal, name: str, config_file: Path) -> NoReturn:
    terminal.finish(
        {"name": name, "ready": True, "state": "ready", "config": str(config_file)},
        f"{name}: ready for `hornet build GOAL.yaml --worker {name}`. Config file:\n{config_file}",
    )


def _finish(terminal: Terminal, config: WorkerConfig, found: Status) -> NoReturn:
    terminal.finish(_data(config, found), _text(config, found), found.exit_code)


def _data(config: WorkerConfig, found: Status) -> dict[str, Any]:
    return {
        "name": config.name,
        "ready": found.ready,
        "state": found.state,
        "detail": found.detail,
        "address": config.address,
        "host_key_fingerprint": config.host_key_fingerprint,
        "provider": config.vm and config.vm.provider,
        "dedicated": config.dedicated,
        "network": config.network,
        "console_log": config.vm and str(config.vm.console_log),
    }


def _text(config: WorkerConfig, found: Status) -> str:
    log = f"\n  Console log: {config.vm.console_log}" if config.vm and not found.ready else ""
    return f"{config.name}: {found.state}. {found.detail}{log}"


worker = click.Group(
    "worker",
    {
        "create": create_worker,
        "add": add_worker,
        "start": start_worker,
        "stop": stop_worker,
        "status": worker_status,
        "remove": remove_worker,
    },
    context_settings={"show_default": True},
    help="Make and manage VM and SSH workers.",
)
