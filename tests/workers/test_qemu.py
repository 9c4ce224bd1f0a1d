"""What QEMU is asked for. tests/vm runs the real one."""

from pathlib import Path

import pytest

from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.events import Note
from hornet_pipeline.workers.config import Vm
from hornet_pipeline.workers.vm import qemu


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
