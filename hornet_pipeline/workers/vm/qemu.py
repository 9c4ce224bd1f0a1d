"""The QEMU provider. QEMU runs in the VM's folder, so that no path needs quoting in its options."""

import json
import re
import subprocess
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.workers.config import LOOPBACK, Vm
from hornet_pipeline.workers.vm import qmp
from hornet_pipeline.workers.vm.host_tools import find_tool, on_arm, run_tool

DISK, LOG = "disk.qcow2", "qemu.log"
ACCELERATOR_FAILED = ("internal-error", "paused")
"""QEMU's run states after KVM and WHPX, in that order, have failed to run the guest's code."""
HALTED = (*ACCELERATOR_FAILED, "guest-panicked", "io-error")
HARDWARE = {"darwin": "hvf", "win32": "whpx"}
INSTALL = (
    "Install QEMU (`apt install qemu-system qemu-utils`, `brew install qemu`), or use --provider virtualbox."
)
NO_BOUNDARY = (
    "QEMU is emulating the CPU (tcg). That is slow, and QEMU does not count it as a security boundary."
)
DEBIAN_ARM_FIRMWARE = Path("/usr/share/qemu-efi-aarch64/QEMU_EFI.fd")


@dataclass(frozen=True)
class Qemu:
    vm: Vm
    port: int
    network: bool

    def check(self, image: Path) -> None:
        _emulator()
        if "backing-filename" in _inspect(image):
            raise BadInput(
                f"{image} depends on another file, which its SHA-256 does not cover. "
                "Make it whole with `qemu-img convert -O qcow2 IMAGE NEW`."
            )

    def make(self, image: Path) -> None:
        disk = self.vm.folder / DISK
        run_tool([_tool("qemu-img"), "convert", "-O", "qcow2", image, disk])
        if _inspect(disk)["virtual-size"] < self.vm.disk_gib * 2**30:
            run_tool([_tool("qemu-img"), "resize", disk, f"{self.vm.disk_gib}G"])

    def start(self, report: Reporter) -> None:
        accel = HARDWARE.get(sys.platform, "kvm") if self.vm.accel == "auto" else self.vm.accel
        try:
            self._launch(accel)
        except Failed as error:
            if self.vm.accel != "auto":
                raise
            report(Note(f"No hardware acceleration ({accel}). {error}"))
            accel = "tcg"
            self._launch(accel)
        if accel == "tcg":
            report(Note(NO_BOUNDARY))

    def running(self) -> bool:
        return qmp.run_state(self.vm.folder) is not None

    def crash(self) -> str | None:
        state = qmp.run_state(self.vm.folder)
        if state not in HALTED:
            return None
        first_line = (self.vm.folder / LOG).read_text(errors="replace").strip().partition("\n")[0]
        return f"QEMU has halted the guest ({first_line or state})."

    def can_emulate_instead(self) -> bool:
        return self.vm.accel == "auto" and qmp.run_state(self.vm.folder) in ACCELERATOR_FAILED

    def press_power_button(self) -> None:
        qmp.execute(self.vm.folder, "system_powerdown")

    def cut_power(self) -> None:
        qmp.execute(self.vm.folder, "quit")

    def unregister(self) -> None:
        """QEMU keeps no list of its VMs."""

    def options(self, accel: str) -> list[str]:
        restrict = "off" if self.network else "on"
        return [
            *("-name", self.vm.title, "-nodefaults", "-no-user-config", "-display", "none"),
            *_board(accel),
            *("-accel", _accelerator(accel), "-smp", str(self.vm.cpus), "-m", str(self.vm.memory_mib)),
            *("-drive", f"file={DISK},format=qcow2,if=virtio"),
            *("-drive", f"file={self.vm.seed.name},format=raw,if=virtio,readonly=on"),
            *("-netdev", f"user,id=net,restrict={restrict},hostfwd=tcp:{LOOPBACK}:{self.port}-:22"),
            *("-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"),
            *("-serial", f"file:{self.vm.console_log.name}"),
        ]

    def _launch(self, accel: str) -> None:
        log = self.vm.folder / LOG
        command = [_emulator(), *self.options(accel), *qmp.prepare(self.vm.folder)]
        process = _detached(command, self.vm.folder, log)
        deadline = time.monotonic() + 60
        try:
            while not self.running():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Failed(f"QEMU did not start: {log.read_text(errors='replace').strip()}")
                time.sleep(0.1)
        except BaseException:
            process.kill()
            process.wait()
            raise
        # The VM is meant to outlive this process.
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            del process


def _board(accel: str) -> list[str]:
    if on_arm():
        firmware = DEBIAN_ARM_FIRMWARE if DEBIAN_ARM_FIRMWARE.exists() else "edk2-aarch64-code.fd"
        cpu = {"tcg": "cortex-a72", "whpx": "max"}.get(accel, "host")
        return ["-machine", "virt", "-cpu", cpu, "-bios", str(firmware)]
    # QEMU's default CPU is too old for many wheels, and some boot loaders need a display adapter.
    return ["-machine", "q35", "-cpu", "host" if accel in ("kvm", "hvf") else "Westmere", "-vga", "std"]


def _detached(command: list[str], folder: Path, log: Path) -> subprocess.Popen[bytes]:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    with log.open("wb") as output:
        return subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=flags,
        )


def _inspect(image: Path) -> Any:
    return json.loads(run_tool([_tool("qemu-img"), "info", "--output=json", image]))


def _accelerator(accel: str) -> str:
    """Before QEMU 11, x86 guests lose interrupts with Windows's own controller. On ARM it is the only one."""
    if accel == "whpx" and not on_arm():
        version = re.search(r"version (\d+)", run_tool([_emulator(), "--version"]))
        if version is None or int(version[1]) < 11:
            return "whpx,kernel-irqchip=off"
    return accel


def _emulator() -> str:
    return _tool("qemu-system-aarch64" if on_arm() else "qemu-system-x86_64")


def _tool(name: str) -> str:
    return find_tool(name, "qemu", INSTALL)
