"""The VirtualBox 7 provider, through VBoxManage."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Reporter
from hornet_pipeline.workers.config import LOOPBACK, Vm
from hornet_pipeline.workers.vm.host_tools import find_tool, on_arm, run_tool

STOPPED = ("poweroff", "aborted", "saved", "aborted-saved")


@dataclass(frozen=True)
class VirtualBox:
    vm: Vm
    port: int

    def check(self, image: Path) -> None:
        _tool()

    def make(self, image: Path) -> None:
        vm, title, disk = self.vm, self.vm.title, self._disk
        if on_arm():
            system = ["--platform-architecture", "arm", "--ostype", "Ubuntu_arm64"]
            settings = ["--firmware", "efi", "--graphicscontroller", "qemuramfb"]
            bus, controller = "VirtIO", ["--add", "virtio-scsi", "--controller", "VirtIO"]
        else:
            system, settings = ["--ostype", "Ubuntu_64"], ["--ioapic", "on"]
            bus, controller = "SATA", ["--add", "sata", "--controller", "IntelAhci"]
        _manage("createvm", "--name", title, *system, "--basefolder", vm.folder.parent, "--register")
        try:
            _manage("clonemedium", "disk", image, disk, "--format", "VDI")
        finally:
            # Cloning registers the image. This fails, rightly, if another VM is using it.
            with suppress(Failed):
                _manage("closemedium", "disk", image)
        capacity = re.search(r"^Capacity:\s+(\d+) MBytes", _manage("showmediuminfo", "disk", disk), re.M)
        if capacity is None or int(capacity[1]) < vm.disk_gib * 1024:
            _manage("modifymedium", "disk", disk, "--resize", vm.disk_gib * 1024)
        _manage(
            *("modifyvm", title, "--memory", vm.memory_mib, "--cpus", vm.cpus),
            *(*settings, "--boot1", "disk", "--audio-enabled", "off"),
            *("--clipboard-mode", "disabled", "--drag-and-drop", "disabled"),
            *("--nic1", "nat", "--nic-type1", "virtio", "--nat-localhostreachable1", "off"),
            *("--nat-pf1", f"ssh,tcp,{LOOPBACK},{self.port},,22"),
            # Ubuntu's cloud images hang without a serial port that goes somewhere.
            *("--uart1", "0x3F8", 4, "--uart-mode1", "file", vm.console_log),
        )
        _manage("storagectl", title, "--name", bus, *controller, "--portcount", 2)
        for port, (kind, medium) in enumerate([("hdd", disk), ("dvddrive", vm.seed)]):
            _manage(
                *("storageattach", title, "--storagectl", bus, "--port", port, "--device", 0),
                *("--type", kind, "--medium", medium),
            )

    def start(self, report: Reporter) -> None:
        _manage("startvm", self.vm.title, "--type", "headless")

    def running(self) -> bool:
        if not self._registered():
            return False
        details = _manage("showvminfo", self.vm.title, "--machinereadable").splitlines()
        return not any(f'VMState="{state}"' in details for state in STOPPED)

    def crash(self) -> str | None:
        if 'VMState="gurumeditation"' in _manage("showvminfo", self.vm.title, "--machinereadable"):
            return "VirtualBox has halted the guest (Guru Meditation)."
        return None

    def can_emulate_instead(self) -> bool:
        return False

    def press_power_button(self) -> None:
        self._control("acpipowerbutton")

    def cut_power(self) -> None:
        self._control("poweroff")

    def unregister(self) -> None:
        if self._registered():
            _manage("unregistervm", self.vm.title, "--delete")
        # The seed stays in VirtualBox's list of media, and so does a disk that was never attached.
        for kind, medium in (("disk", self._disk), ("dvd", self.vm.seed)):
            if medium.exists():
                with suppress(Failed):
                    _manage("closemedium", kind, medium)

    @property
    def _disk(self) -> Path:
        return self.vm.folder / "disk.vdi"

    def _registered(self) -> bool:
        return f'"{self.vm.title}" ' in _manage("list", "vms")

    def _control(self, action: str) -> None:
        try:
            _manage("controlvm", self.vm.title, action)
        except Failed:
            if self.running():
                raise


def _manage(*arguments: object) -> str:
    # For a moment after a VM has powered off, its process still holds it locked.
    deadline = time.monotonic() + 15
    while True:
        try:
            return run_tool([_tool(), *arguments])
        except Failed as error:
            if " locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.25)


def _tool() -> str:
    return find_tool("VBoxManage", "Oracle/VirtualBox", "Install VirtualBox 7, or use --provider qemu.")
