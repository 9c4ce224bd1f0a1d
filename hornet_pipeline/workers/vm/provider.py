"""The seam between a worker's life cycle and the program that runs its VM."""

from pathlib import Path
from typing import Protocol

from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Reporter
from hornet_pipeline.workers.config import WorkerConfig
from hornet_pipeline.workers.vm.qemu import Qemu
from hornet_pipeline.workers.vm.virtualbox import VirtualBox


class Provider(Protocol):
    def check(self, image: Path) -> None:
        """Raises BadInput unless a VM can be made from this image here. Writes nothing."""

    def make(self, image: Path) -> None:
        """Make the VM, powered off, from a copy of the image. Its folder and seed exist."""

    def start(self, report: Reporter) -> None: ...

    def running(self) -> bool: ...

    def crash(self) -> str | None:
        """Why the guest has halted, though its VM still runs."""

    def can_emulate_instead(self) -> bool:
        """The accelerator was Hornet's choice, and is what has halted the guest."""

    def press_power_button(self) -> None: ...

    def cut_power(self) -> None: ...

    def unregister(self) -> None:
        """Make the provider forget the stopped VM, however little of it was made."""


def of(worker: WorkerConfig) -> Provider:
    if worker.vm is None:
        raise BadInput(f'Worker "{worker.name}" was added, not created, so Hornet cannot start or stop it.')
    if worker.vm.provider == "qemu":
        return Qemu(worker.vm, worker.port, worker.network)
    return VirtualBox(worker.vm, worker.port)
