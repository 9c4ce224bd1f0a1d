"""Controlling a real QEMU, whose disk is blank."""

import os
import platform
import socket
import ssl
import subprocess
import time
from unittest import mock

import pytest

from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.events import silent
from hornet_pipeline.workers import create, lifecycle, status
from hornet_pipeline.workers.config import Vm, WorkerConfig
from hornet_pipeline.workers.create import generate_key
from hornet_pipeline.workers.vm import qmp, qmp_tls
from hornet_pipeline.workers.vm.qemu import NO_BOUNDARY, Qemu
from support.sshd import free_port


@pytest.fixture
def machine(tmp_path, accel):
    vm = Vm("qemu", "hornet-test", tmp_path / f"a folder, {'long' * 40}", 1, 256, 1, accel)
    vm.folder.mkdir()
    (tmp_path / "blank").write_bytes(bytes(2**20))
    create.write_seed(vm, generate_key(), generate_key().public)
    made = Qemu(vm, free_port(), network=False)
    made.make(tmp_path / "blank")
    return made


@pytest.fixture(params=["socket", "tls"])
def running(request, machine, monkeypatch):
    monkeypatch.setattr(qmp, "OVER_TLS", request.param == "tls")
    assert not machine.running()
    machine.start(silent)
    yield machine
    machine.cut_power()


def test_the_button_only_asks_and_cutting_the_power_ends_it(running):
    running.press_power_button()
    assert running.running()
    running.cut_power()
    deadline = time.monotonic() + 30
    while running.running():
        assert time.monotonic() < deadline


@pytest.mark.parametrize("running", ["tls"], indirect=True)
def test_the_control_port_demands_the_vms_certificate(running):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.load_verify_locations(running.vm.folder / qmp_tls.AUTHORITY)
    address = "127.0.0.1", int((running.vm.folder / qmp_tls.PORT).read_text())
    try:
        with socket.create_connection(address, 20) as line, context.wrap_socket(line) as secured:
            greeting = secured.recv(100)
    except (ssl.SSLError, ConnectionError):
        greeting = b""
    assert greeting == b""
    assert running.running()


def test_qemus_own_complaint_is_passed_on(machine):
    with socket.create_server(("127.0.0.1", machine.port)), pytest.raises(Failed, match="forwarding rule"):
        machine.start(silent)


def test_an_image_that_leans_on_another_file_is_refused(machine, tmp_path):
    overlay = tmp_path / "overlay.qcow2"
    subprocess.run(["qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", "blank", overlay], check=True)
    with pytest.raises(BadInput, match="depends on another file"):
        machine.check(overlay)


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not os.access("/dev/kvm", os.W_OK), reason="needs KVM on x86-64"
)
def test_a_guest_that_kvm_cannot_run_is_emulated_instead(tmp_path):
    vm = Vm("qemu", "hornet-test", tmp_path, 1, 256, 1, "auto")
    worker = WorkerConfig("vm", "127.0.0.1", free_port(), "", tmp_path / "key", "", "", "", True, False, vm)
    # A boot sector that jumps into video memory, from which KVM cannot fetch instructions.
    (tmp_path / "image").write_bytes(
        bytes.fromhex("ea000000b8").ljust(510, b"\0") + b"\x55\xaa" + bytes(2**20)
    )
    create.write_seed(vm, generate_key(), generate_key().public)
    machine, events = Qemu(vm, worker.port, network=False), []
    machine.make(tmp_path / "image")
    machine.start(silent)
    try:
        deadline = time.monotonic() + 120
        while not machine.crash():
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert "KVM internal error" in status.of(worker).detail
        with mock.patch.object(status, "_probe", return_value=status.Status("ready", "")):
            assert lifecycle.wait(worker, 60, events.append).ready
        assert events[-1].text == NO_BOUNDARY
    finally:
        machine.cut_power()
