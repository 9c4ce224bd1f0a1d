"""What QEMU is asked for. tests/vm runs the real one."""

import platform
from pathlib import Path

import pytest

from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.events import Note
from hornet_pipeline.workers import lifecycle, status
from hornet_pipeline.workers.config import Vm, WorkerConfig
from hornet_pipeline.workers.vm import qemu, qmp


def machine(folder, accel="tcg", network=False):
    return qemu.Qemu(Vm("qemu", "hornet-vm-1", folder, 1, 2048, 20, accel), 2224, network)


@pytest.fixture
def attempts(tmp_path, monkeypatch):
    """Puts on PATH a QEMU that records its accelerator and fails. Only shell built-ins are found."""
    script = (
        '#!/bin/sh\nwhile [ "$1" != -accel ]; do shift; done; echo $2 >> attempts; echo "no $2"; exit 1\n'
    )
    for name in ("qemu-system-x86_64", "qemu-system-aarch64"):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda: (tmp_path / "attempts").read_text().split()


@pytest.mark.parametrize(("network", "restrict"), [(False, "on"), (True, "off")])
def test_the_network_is_cut_off_unless_asked_for(network, restrict):
    options = machine(Path("/odd,folder"), network=network).options("tcg")
    assert (
        options[options.index("-netdev") + 1]
        == f"user,id=net,restrict={restrict},hostfwd=tcp:127.0.0.1:2224-:22"
    )
    assert "odd" not in " ".join(options), "a comma in a path would start another option"


def test_auto_falls_back_to_emulation_and_says_so(tmp_path, attempts):
    events = []
    with pytest.raises(Failed, match="no tcg"):
        machine(tmp_path, "auto").start(events.append)
    assert attempts() == ["kvm", "tcg"]
    assert events == [Note("No hardware acceleration (kvm). QEMU did not start: no kvm")]


def test_a_chosen_accelerator_never_falls_back(tmp_path, attempts):
    with pytest.raises(Failed, match="no hvf"):
        machine(tmp_path, "hvf").start(print)
    assert attempts() == ["hvf"]


def test_a_missing_qemu_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="apt install"):
        machine(tmp_path).check(tmp_path / "image")


@pytest.mark.parametrize(
    ("cpu", "version", "accelerator"),
    [
        ("AMD64", "10.1.2", "whpx,kernel-irqchip=off"),
        ("AMD64", "11.0.0", "whpx"),
        ("ARM64", "10.2.92", "whpx"),
    ],
)
def test_whpx_follows_the_host_and_qemus_version(tmp_path, monkeypatch, cpu, version, accelerator):
    monkeypatch.setattr(platform, "machine", lambda: cpu)
    monkeypatch.setattr(qemu, "_emulator", lambda: "qemu")
    monkeypatch.setattr(qemu, "run_tool", lambda command: f"QEMU emulator version {version} (v{version})")
    options = machine(tmp_path).options("whpx")
    assert options[options.index("-accel") + 1] == accelerator
    assert options[options.index("-machine") + 1] == ("virt" if cpu == "ARM64" else "q35")


class BrokenKvm:
    """Plays a QEMU that starts with KVM and then halts the guest. Emulated, the guest is ready at once."""

    def __init__(self, folder, accel, monkeypatch):
        self.launched, self.state = [], None
        vm = machine(folder, accel).vm
        self.worker = WorkerConfig("vm", "127.0.0.1", 2224, "", folder, "", "", "", True, False, vm)
        (folder / "qemu.log").write_text("KVM internal error. Suberror: 1\nemulation failure\n")
        monkeypatch.setattr(qemu.Qemu, "_launch", self.launch)
        monkeypatch.setattr(qmp, "execute", self.ask)
        monkeypatch.setattr(status, "_probe", lambda worker: status.Status("ready", ""))

    def launch(self, accel):
        self.launched.append(accel)
        self.state = "running" if accel == "tcg" else "internal-error"

    def ask(self, folder, command):
        if command == "quit":
            self.state = None
        return self.state and {"return": {"status": self.state}}

    def boot(self, report):
        lifecycle.boot(self.worker, report)
        return lifecycle.wait(self.worker, 900, report)


def test_auto_falls_back_when_kvm_cannot_run_the_guest(tmp_path, monkeypatch):
    kvm, events = BrokenKvm(tmp_path, "auto", monkeypatch), []
    assert kvm.boot(events.append).ready
    assert kvm.launched == ["kvm", "tcg"]
    assert "KVM internal error" in events[0].text and events[1] == Note(qemu.NO_BOUNDARY)


def test_a_chosen_kvm_that_cannot_run_the_guest_is_reported(tmp_path, monkeypatch):
    kvm = BrokenKvm(tmp_path, "kvm", monkeypatch)
    found = kvm.boot(print)
    assert (found.state, kvm.launched) == ("crashed", ["kvm"])
    assert "KVM internal error" in found.detail and "--accel auto" in found.detail
