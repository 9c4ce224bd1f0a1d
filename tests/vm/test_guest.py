"""A real QEMU guest, made and used through the real command line."""

import hashlib
import json
import socket
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import paramiko
import pytest
import yaml

from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import registry, ssh, toolchain
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.commands import Command
from support.scripted import ScriptedServer
from support.sshd import free_port

QEMUS_NAME_FOR_THE_HOST = "10.0.2.2"
FIX = "```python\ndef double(x):\n    return x * 2\n```"


class RemoteProject:
    """A one-bug project, and the real command line."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "calc.py").write_text("def double(x):\n    return x + 2\n")
        (folder / "test_calc.py").write_text(
            "import calc\n\ndef test_two():\n    assert calc.double(2) == 4\n"
        )
        goal = {"goal": "Fix double.", "files": ["calc.py"], "checks": [{"example": "calc.double(7) == 14"}]}
        (folder / "goal.yaml").write_text(yaml.safe_dump(goal))

    def hornet(self, *arguments):
        """The keys of its JSON object, and `code`, are attributes."""
        command = [sys.executable, "-m", "hornet_pipeline", "--json", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE)
        return SimpleNamespace(code=done.returncode, **json.loads(done.stdout))

    def build(self, server, *options):
        return self.hornet("build", "goal.yaml", "--base-url", server.url, "--model", "scripted", *options)

    @property
    def patch(self):
        return (self.folder / ".hornet" / "runs" / "goal" / "changes.patch").read_text()


@pytest.fixture(scope="module")
def project(tmp_path_factory, image, accel):
    folder = tmp_path_factory.mktemp("vm")
    made = RemoteProject(folder / "project")
    with image.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HORNET_DATA_DIR", str(folder / "data"))
        options = "--image", image, "--image-sha256", digest, "--accel", accel, "--port", free_port()
        created = made.hornet("worker", "create", "vm", *options)
        assert created.code == 0, created.reason
        yield made
        assert made.hornet("worker", "remove", "vm").code == 0
        assert not (folder / "data" / "workers" / "vm").exists()


@pytest.fixture
def in_guest(project, tmp_path):
    store = Store(tmp_path / "store")
    store.create()
    tree = store.put([("file", Content(FILE, b""))])
    worker = Worker(registry.site("vm", None), "probe", toolchain.remote(None), Operations(Records(tmp_path)))
    with closing(worker):
        yield lambda line: worker.run(Tree(store, tree, tree), Command(line, 300), line)


def test_the_key_gets_no_shell(project):
    worker = registry.find("vm")
    with closing(ssh.run(worker, "echo a shell")) as transport:
        assert transport.receive(120).startswith(ssh.GREETING)
    with paramiko.Transport((worker.host, worker.port)) as session:
        session.connect(username=worker.user, pkey=ssh.private_key(worker.key))
        channel = session.open_session()
        channel.invoke_shell()
        assert channel.makefile("rb").readline().startswith(ssh.GREETING)
        with pytest.raises(paramiko.SSHException):
            session.open_session().get_pty()
        with pytest.raises(paramiko.ChannelException, match="prohibited"):
            session.open_channel("direct-tcpip", ("127.0.0.1", 22), ("127.0.0.1", 0))


def test_the_account_gets_no_root(in_guest):
    assert in_guest("id -un; id -Gn").output == "hornet\nhornet\n"
    assert not in_guest("sudo -n true").succeeded
    ours = "/etc/hornet /etc/hornet/authorized_keys /etc/hornet/boot.py /etc/ssh/sshd_config"
    assert in_guest(f"for f in {ours}; do test -e $f -a ! -w $f && echo safe; done").output == "safe\n" * 4
    secrets = "/etc/ssh/ssh_host_ed25519_key /dev/vdb /var/lib/cloud/instance/user-data.txt"
    assert in_guest(f"for f in {secrets}; do test -e $f -a ! -r $f && echo safe; done").output == "safe\n" * 3


def test_the_guest_cannot_reach_the_host(in_guest):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = QEMUS_NAME_FOR_THE_HOST, listener.getsockname()[1]
        ran = in_guest(f'python -c "import socket; print(socket.socket().connect_ex({address}))"')
    assert int(ran.output) != 0


def test_a_goal_survives_a_power_down_while_its_question_waits(project):
    with ScriptedServer() as server:
        waiting = project.build(server.say("ASK Twice the number?", FIX), "--worker", "vm")
        assert waiting.code == 3, waiting.reason
        assert project.hornet("worker", "stop", "vm").code == 0
        assert project.hornet("worker", "status", "vm").state == "stopped"
        assert project.hornet("answer", "goal", waiting.questions[0]["id"], "--text", "Yes, twice.").code == 0
        assert project.hornet("resume").status == "paused"
        assert project.hornet("worker", "start", "vm").ready
        done = project.hornet("resume")
    assert (done.status, done.changed, done.usage["requests"]) == ("completed", ["calc.py"], 2)
    assert "Yes, twice." in server.prompts[1]
    assert "+    return x * 2" in project.patch
