import socket
from contextlib import closing
from dataclasses import replace

import pytest

from hornet_pipeline.workers import ssh
from hornet_pipeline.workers.config import WorkerConfig
from hornet_pipeline.workers.transport import ConnectionLost


@pytest.fixture
def worker(sshd):
    key = sshd.host_key
    return WorkerConfig(
        "w",
        "127.0.0.1",
        sshd.port,
        sshd.user,
        sshd.client_key,
        "ssh-ed25519",
        key.fingerprint,
        "",
        True,
        True,
        None,
    )


def test_lines_of_any_size_arrive_whole_and_in_order(worker):
    lines = [b"a\n", b"b" * 1_000_000 + b"\n", b"\n"]
    with closing(ssh.run(worker, "cat")) as transport:
        transport.send(b"".join(lines))
        assert [transport.receive(30) for _ in lines] == lines


def test_an_endless_line_is_given_up_while_reading(worker, monkeypatch):
    monkeypatch.setattr(ssh, "MAX_LINE", 2**20)
    with closing(ssh.run(worker, "cat /dev/zero")) as transport, pytest.raises(ConnectionLost, match="1 MiB"):
        transport.receive(30)


def test_half_a_line_is_not_a_line(worker):
    with closing(ssh.run(worker, "printf half")) as transport, pytest.raises(ConnectionLost):
        transport.receive(30)


def test_silence_times_out(worker):
    with closing(ssh.run(worker, "cat")) as transport, pytest.raises(ConnectionLost, match="silent"):
        transport.receive(0.1)


def test_noise_on_standard_error_does_not_stall_the_reply(worker):
    with closing(ssh.run(worker, "head -c 3000000 /dev/zero >&2; echo done")) as transport:
        assert transport.receive(30) == b"done\n"


def test_a_noisy_login_script_is_named(worker):
    with pytest.raises(ssh.NotReady, match=r"Welcome.*login scripts"):
        ssh.connect(replace(worker, command="echo Welcome"))


def test_a_port_that_accepts_and_says_nothing_is_unreachable(worker, monkeypatch):
    monkeypatch.setattr(ssh, "PATIENCE", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(ssh.NotReady, match="does not answer"):
        ssh.connect(replace(worker, port=mute.getsockname()[1]))
