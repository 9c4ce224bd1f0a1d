"""Whole builds on a machine registered with `worker add`."""

import re

import pytest

from hornet_pipeline.workers import keys
from support.remote_project import FIX, RemoteProject
from support.scripted import ScriptedServer

pytestmark = pytest.mark.slow

VENDORED = [
    "python -m venv --without-pip .venv",
    """python -c 'import site; open(site.getsitepackages()[0] + "/dependency.py", "w").write("N = 5")'""",
]


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


def test_a_goal_is_built_with_what_setup_installed(cli, sshd, server, tmp_path):
    project = RemoteProject(tmp_path / "project", setup=VENDORED, worker="box")
    (project.folder / "conftest.py").write_text("import dependency\n")
    cli("worker", "add", "box", *sshd.add_options())
    built = project.build(server.say(FIX))
    assert (built.status, built.changed) == ("completed", ["calc.py"]), built.reason
    assert "+    return x * 2" in project.patch
    assert len(list(sshd.workspace.glob("*/*/project/.venv"))) == 1
    assert not (project.folder / ".venv").exists()


def test_a_stopped_worker_pauses_and_a_changed_key_needs_inspection(cli, sshd, server, tmp_path):
    project = RemoteProject(tmp_path / "project")
    config = cli("worker", "add", "box", *sshd.add_options()).config
    sshd.stop()
    assert project.build(server.say(FIX), "--worker-config", config).code == 5
    pinned, sshd.host_key = sshd.host_key, keys.generate()
    sshd.start()
    assert project.hornet("resume").status == "needs_inspection"
    assert server.requests == []
    sshd.host_key = pinned
    sshd.restart()
    assert project.hornet("resume").status == "completed"


def test_an_uncertain_operation_is_repeated_only_on_request(cli, sshd, server, tmp_path):
    count = tmp_path / "count"
    # The first time, the worker program dies before it can write a receipt.
    crash_once = f"echo ran >> {count}; [ $(wc -l < {count}) -gt 1 ] || kill -9 $PPID"
    project = RemoteProject(tmp_path / "project", setup=[crash_once])
    cli("worker", "add", "box", "--dedicated", *sshd.add_options())
    stuck = project.build(server.say(FIX), "--worker", "box")
    assert (stuck.code, project.hornet("resume").code, count.read_text()) == (4, 4, "ran\n")
    operation = re.search(r"--retry (\S+)", stuck.reason)[1]
    assert project.hornet("resume", "--retry", operation).status == "completed"
    assert count.read_text() == "ran\nran\n"


def test_a_manifest_cannot_choose_a_worker_that_has_a_network(cli, sshd, server, tmp_path):
    project = RemoteProject(tmp_path / "project", worker="box")
    cli("worker", "add", "box", "--dedicated", *sshd.add_options())
    refused = project.build(server)
    assert (refused.code, "--worker" in refused.reason) == (2, True)
    assert not (sshd.workspace / "goals").exists()
