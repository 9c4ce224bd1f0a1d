"""A VM worker's whole life, against the recording stand-in for VBoxManage."""

import hashlib
import os
import platform
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hornet_pipeline.errors import Paused
from hornet_pipeline.workers import create as seed
from hornet_pipeline.workers import lifecycle, registry
from hornet_pipeline.workers.create import generate_key
from support.sshd import free_port
from support.vboxmanage import FINISHED, Guest, VBoxManage

pytestmark = pytest.mark.slow


@pytest.fixture
def vbox(tmp_path, monkeypatch):
    stand_in = VBoxManage(tmp_path / "Program Files" / "Oracle" / "VirtualBox")
    monkeypatch.setenv("PATH", f"{stand_in.folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(lifecycle, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    return stand_in


@pytest.fixture
def guest(vbox, monkeypatch):
    with Guest(vbox) as played:
        monkeypatch.setattr(seed, "ACCOUNT", played.user)
        yield played


@pytest.fixture
def create(tmp_path):
    (tmp_path / "jammy.vmdk").write_bytes(b"image")
    return [
        *("--root", tmp_path, "worker", "create", "vm", "--provider", "virtualbox", "--image", "jammy.vmdk"),
        *(
            "--image-sha256",
            hashlib.sha256(b"image").hexdigest().upper(),
            "--port",
            free_port(),
            "--timeout",
            30,
        ),
    ]


def test_create_gives_virtualbox_its_documented_commands(cli, vbox, guest, create, tmp_path):
    made = cli(*create, "--vm-parent", "my VMs")
    assert (made.code, made.ready) == (0, True)
    worker = registry.find(None, Path(made.config))
    changes = [
        " ".join(call) for call in vbox.calls if call[0] not in ("list", "showvminfo", "showmediuminfo")
    ]
    short = [line.replace(f"{tmp_path}/", "").replace(worker.vm.title, "N") for line in changes]
    assert short == [
        "createvm --name N --ostype Ubuntu_64 --basefolder my VMs --register",
        "clonemedium disk jammy.vmdk my VMs/N/disk.vdi --format VDI",
        "closemedium disk jammy.vmdk",
        "modifymedium disk my VMs/N/disk.vdi --resize 20480",
        "modifyvm N --memory 2048 --cpus 1 --ioapic on --boot1 disk --audio-enabled off "
        "--clipboard-mode disabled --drag-and-drop disabled "
        "--nic1 nat --nic-type1 virtio --nat-localhostreachable1 off "
        f"--nat-pf1 ssh,tcp,127.0.0.1,{worker.port},,22 "
        "--uart1 0x3F8 4 --uart-mode1 file my VMs/N/console.log",
        "storagectl N --name SATA --add sata --controller IntelAhci --portcount 2",
        "storageattach N --storagectl SATA --port 0 --device 0 --type hdd --medium my VMs/N/disk.vdi",
        "storageattach N --storagectl SATA --port 1 --device 0 --type dvddrive --medium my VMs/N/seed.iso",
        "startvm N --type headless",
    ]
    assert registry.site("vm", None).network
    for secret in (worker.key, worker.vm.seed):
        assert (secret.stat().st_mode & 0o777, secret.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        assert (secret.parent / ".gitignore").read_text() == "*\n"


def test_stop_start_and_remove(cli, vbox, guest, create, tmp_path):
    (vbox.folder / "vms" / "vm").write_text("poweroff")
    cli(*create, "--vm-parent", "VMs")
    assert cli("worker", "stop", "vm").code == 0
    assert vbox.last("controlvm")[2] == "acpipowerbutton"
    stopped = cli("worker", "status", "vm")
    assert (stopped.code, stopped.state, Path(stopped.console_log).exists()) == (5, "stopped", True)

    guest.wait_until_off()
    with socket.create_server(("127.0.0.1", registry.find("vm").port)):
        assert "in use" in cli("worker", "start", "vm").reason
    assert cli("worker", "start", "vm").ready
    assert cli("worker", "start", "vm").ready
    assert [call[0] for call in vbox.calls].count("startvm") == 2

    (vbox.folder / "locked-unregistervm").touch()
    assert cli("worker", "remove", "vm").code == 0
    assert vbox.vms == {"vm": "poweroff"}, "the user's own VM of the same name is untouched"
    assert (registry.names(), list((tmp_path / "VMs").iterdir())) == ([], [])
    assert (tmp_path / "jammy.vmdk").exists()


def test_a_guest_that_ignores_the_button_keeps_its_power_until_forced(cli, vbox, guest, create):
    cli(*create)
    (vbox.folder / "ignore-acpipowerbutton").touch()
    with pytest.raises(Paused, match="--force"):
        lifecycle.stop("vm", 0.1, force=False)
    assert [*vbox.vms.values()] == ["running"]
    assert cli("worker", "stop", "vm", "--force").code == 0
    assert [*vbox.vms.values()] == ["poweroff"]


def test_status_tells_the_ways_of_not_being_ready_apart(cli, guest, create):
    cli(*create)
    log = registry.find("vm").vm.console_log
    guest.sshd.host_key = generate_key()
    guest.sshd.restart()
    found = cli("worker", "status", "vm")
    assert (found.code, found.state) == (4, "wrong_key")
    log.write_text(FINISHED.format("DataSourceNone"))
    assert cli("worker", "status", "vm").state == "cloud_init_failed", (
        "a guest with no seed makes its own key"
    )
    guest.sshd.stop()
    for console, state in [
        ("[ 1.0] Linux version \xff\n", "booting"),
        (FINISHED.format("DataSourceNone"), "cloud_init_failed"),
        ("[FAILED] Failed to start \x1b[0;1;39mInitial cloud-init job (pre-networking)", "cloud_init_failed"),
        (guest.console, "unreachable"),
    ]:
        log.write_text(console, encoding="latin-1")
        found = cli("worker", "status", "vm")
        assert (found.code, found.ready, found.state, found.console_log) == (5, False, state, str(log))


def test_bad_input_writes_nothing(cli, vbox, create, data_dir):
    for mistake, complaint in [
        (("--image-sha256", "0" * 64), hashlib.sha256(b"image").hexdigest()),
        (("--image-sha256", hashlib.sha256(b"image").hexdigest()[:12]), "all 64"),
        (("--image", "absent.vmdk"), "not a file"),
        (("--accel", "tcg"), "for QEMU"),
    ]:
        result = cli(*create, *mistake)
        assert (result.code, complaint in result.reason) == (2, True), result.reason
    assert (vbox.calls, data_dir.exists()) == ([], False)


def test_a_taken_name_or_port_is_refused(cli, vbox, guest, create):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "in use" in cli(*create, "--port", busy.getsockname()[1]).reason
    before = Path(cli(*create).config).read_bytes()
    cli("worker", "stop", "vm")
    assert "exists" in cli(*create).reason
    assert 'belongs to worker "vm"' in cli(*["other" if word == "vm" else word for word in create]).reason
    assert ((registry.folder("vm") / "worker.json").read_bytes(), len(vbox.vms)) == (before, 1)


def test_a_failure_at_any_step_leaves_nothing_in_the_way(cli, vbox, guest, create):
    for step in ("createvm", "clonemedium", "modifyvm", "storageattach", "startvm"):
        (vbox.folder / f"fail-{step}").touch()
        failed = cli(*create)
        assert (failed.code, f"{step} went wrong" in failed.reason) == (1, True)
        assert (vbox.vms, registry.folder("vm").exists()) == ({}, False)
        (vbox.folder / f"fail-{step}").unlink()
    assert cli(*create).ready


def test_a_missing_python_is_reported_with_the_console_log(cli, vbox, guest, create):
    guest.python = "no-such-python"
    failed = cli(*create)
    assert (failed.code, "Python 3.10 or newer" in failed.reason, vbox.vms) == (1, True, {})
    assert "Cloud-init" in Path(failed.reason.partition("The console log is ")[2]).read_text()


def test_a_guest_that_shows_another_key_is_not_made(cli, vbox, guest, create):
    guest.host_key = generate_key()
    failed = cli(*create)
    assert (failed.code, "NoCloud" in failed.reason, vbox.vms) == (4, True, {})


def test_a_guest_that_never_answers_times_out(cli, vbox, create, monkeypatch):
    monkeypatch.setattr(lifecycle, "POLL_SECONDS", 0.5)
    failed = cli(*create, "--timeout", 1)
    assert (failed.code, "Gave up" in failed.reason, vbox.vms) == (1, True, {})
    assert "Waiting for the guest" in failed.stderr


def test_a_retry_clears_away_what_a_killed_create_left(cli, vbox, guest, create):
    guest.serves_ssh, guest.console, finished = False, "", guest.console
    command = [sys.executable, "-m", "hornet_pipeline", *map(str, create)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        while not guest.sshd:
            assert first.poll() is None
            time.sleep(0.02)
        concurrent = cli(*create)
        first.kill()
    assert "Another hornet command" in concurrent.reason
    [orphan] = vbox.vms
    guest.serves_ssh, guest.console = True, finished
    assert cli(*create).ready
    assert [*vbox.vms] == [registry.find("vm").vm.title] != [orphan]


def test_vboxmanage_is_found_under_program_files(cli, vbox, create, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert "Install VirtualBox 7" in cli(*create).reason
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "Program Files"))
    (vbox.folder / "fail-createvm").touch()
    assert "createvm went wrong" in cli(*create).reason


def test_an_arm_host_gets_an_arm_vm(cli, vbox, create, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    (vbox.folder / "fail-startvm").touch()
    assert "startvm went wrong" in cli(*create).reason
    assert "--platform-architecture arm --ostype Ubuntu_arm64" in " ".join(vbox.last("createvm"))
    assert "efi" in vbox.last("modifyvm") and "--ioapic" not in vbox.last("modifyvm")
    assert "virtio-scsi" in vbox.last("storagectl")
