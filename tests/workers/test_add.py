import subprocess
import sys
from pathlib import Path

import pytest

from hornet_pipeline.workers import registry
from hornet_pipeline.workers.create import generate_key
from support.sshd import free_port

pytestmark = pytest.mark.slow


def keygen(path, kind="ed25519", passphrase=""):
    """Makes a key as a user would, and returns its fingerprint."""
    size = ["-b", "2048"] if kind == "rsa" else []
    subprocess.run(["ssh-keygen", "-q", "-t", kind, *size, "-N", passphrase, "-f", path], check=True)
    return subprocess.check_output(["ssh-keygen", "-lf", f"{path}.pub"], text=True).split()[1]


def test_an_added_machine_is_ready_and_can_be_forgotten(cli, sshd):
    workspace = sshd.folder / "it's a $folder"
    added = cli("worker", "add", "box", *sshd.add_options(workspace=workspace))
    assert (added.code, [path.name for path in workspace.iterdir()]) == (0, ["boot.py"])
    for arguments in (("worker", "status", "box"), ("worker-status", "--worker-config", added.config)):
        found = cli(*arguments)
        assert (found.code, found.ready, found.dedicated, found.network) == (0, True, False, False)
    assert [each["name"] for each in cli("worker", "status").workers] == ["box"]
    assert "exists" in cli("worker", "add", "box", *sshd.add_options()).reason
    assert "cannot start or stop" in cli("worker", "stop", "box").reason

    assert cli("worker", "remove", "box").code == 0
    assert not Path(added.config).exists()
    assert sshd.client_key.exists()
    assert cli("worker", "remove", "box").code == 2


def test_a_dedicated_machine_counts_as_having_a_network(cli, sshd):
    cli("worker", "add", "box", "--dedicated", *sshd.add_options())
    site = registry.site("box", None)
    assert (site.dedicated, site.network) == (True, True)


@pytest.mark.parametrize("kind", ["rsa", "ecdsa"])
def test_any_of_the_hosts_keys_can_be_pinned(cli, sshd, tmp_path, kind):
    fingerprint = keygen(tmp_path / "other", kind)
    sshd.settings = [f"HostKey {tmp_path / 'other'}"]
    sshd.authorize((tmp_path / "other.pub").read_text())
    sshd.restart()
    cli("worker", "add", "box", *sshd.add_options(host_key_fingerprint=fingerprint, key=tmp_path / "other"))
    assert cli("worker", "status", "box").ready

    sshd.settings = []
    sshd.restart()
    found = cli("worker", "status", "box")
    assert (found.code, found.state) == (4, "wrong_key")


def test_a_wrong_fingerprint_stops_it_before_any_login(cli, sshd):
    result = cli("worker", "add", "box", *sshd.add_options(host_key_fingerprint=generate_key().fingerprint))
    assert (result.code, result.status) == (4, "needs_inspection")
    assert "publickey" not in sshd.log
    assert registry.names() == []


def test_each_mistake_is_named_and_registers_nothing(cli, sshd, tmp_path):
    keygen(tmp_path / "stranger")
    keygen(tmp_path / "locked", passphrase="a secret")
    (tmp_path / "file").touch()
    (tmp_path / "bare").write_text(f'#!/bin/sh\nPATH=/nothing exec {sys.executable} "$@"\n')
    (tmp_path / "bare").chmod(0o755)
    for mistake, code, complaint in [
        ({"host_key_fingerprint": "aa:bb"}, 2, "ssh-keygen -lf"),
        ({"host": ""}, 2, "empty"),
        ({"key": tmp_path / "absent"}, 2, "Cannot read the key"),
        ({"key": tmp_path / "stranger.pub"}, 2, "not an SSH private key"),
        ({"key": tmp_path / "locked"}, 2, "passphrase"),
        ({"key": tmp_path / "stranger"}, 5, "refused the key"),
        ({"port": free_port()}, 5, "does not answer"),
        ({"python": "no-such-python"}, 2, "not found"),
        ({"python": tmp_path / "bare"}, 2, "has no bubblewrap"),
        ({"workspace": tmp_path / "file" / "below"}, 2, "Not a directory"),
    ]:
        result = cli("worker", "add", "box", *sshd.add_options(**mistake))
        assert (result.code, complaint in result.reason) == (code, True), result.reason
    assert registry.names() == []


def test_status_says_why_a_machine_is_not_ready(cli, sshd):
    def state():
        found = cli("worker", "status", "box")
        return found.code, found.ready, found.state

    cli("worker", "add", "box", *sshd.add_options())
    (sshd.workspace / "boot.py").write_text("""print('{"hornet_worker": 1, "python": [3, 9, 2]}')""")
    assert state() == (5, False, "no_python")
    sshd.authorize(generate_key().public)
    assert state() == (5, False, "login_refused")
    sshd.stop()
    assert state() == (5, False, "unreachable")
