"""A real sshd on loopback, which lets the current user in with a key made for the test."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from hornet_pipeline.workers.create import generate_key

WORKER_PYTHON = os.environ.get("HORNET_TEST_WORKER_PYTHON", sys.executable)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def save_key(path, text):
    path.touch(mode=0o600)
    path.write_text(text)
    return path


class Sshd:
    def __init__(self, folder, port=None):
        self.folder = folder
        self.port = port or free_port()
        self.user = getpass.getuser()
        self.workspace = folder / "workspace"
        self.host_key = generate_key()
        self.settings = []
        self._process = None
        folder.mkdir(parents=True, exist_ok=True)
        client = generate_key()
        self.client_key = save_key(folder / "client_key", client.private)
        self.authorize(client.public)

    def authorize(self, public_key):
        (self.folder / "authorized_keys").write_text(public_key)

    def share_lent(self, folder):
        self.workspace.mkdir()
        (self.workspace / "lent").symlink_to(folder)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def add_options(self, **changes):
        """What `hornet worker add` needs in order to reach this server."""
        options = {
            "host": "127.0.0.1",
            "port": self.port,
            "user": self.user,
            "key": self.client_key,
            "host_key_fingerprint": self.host_key.fingerprint,
            "python": WORKER_PYTHON,
            "workspace": self.workspace,
        } | changes
        return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]

    def start(self):
        program = shutil.which("sshd", path=f"/usr/sbin:{os.environ['PATH']}")
        assert program, "These tests need sshd: apt-get install openssh-server"
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        settings = [
            *self.settings,
            f"ListenAddress 127.0.0.1:{self.port}",
            f'HostKey "{save_key(self.folder / "host_key", self.host_key.private)}"',
            f'AuthorizedKeysFile "{self.folder / "authorized_keys"}"',
            "AuthenticationMethods publickey",
            "StrictModes no",
            "PidFile none",
            "LogLevel VERBOSE",
            # Keeps the real user's login scripts out of the test.
            "PermitUserRC no",
            f'SetEnv "HOME={self.folder}"',
        ]
        (self.folder / "config").write_text("\n".join(settings) + "\n")
        (self.folder / "log").write_text("")
        self._process = subprocess.Popen(
            [program, "-D", "-f", self.folder / "config", "-E", self.folder / "log"]
        )
        while "Server listening" not in self.log:
            assert self._process.poll() is None, self.log
            time.sleep(0.01)
        return self

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
