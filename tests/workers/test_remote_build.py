"""Whole builds on a machine registered with `worker add`."""

import re

import pytest

from hornet_pipeline.workers.create import generate_key
from support.project import RIGHT
from support.toolchains import DOUBLES

pytestmark = pytest.mark.slow

VENDORED = [
    "python -m venv --without-pip .venv",
    """python -c 'import site; open(site.getsitepackages()[0] + "/dependency.py", "w").write("N = 5")'""",
]


@pytest.fixture
def sshd(sshd, lent):
    sshd.share_lent(lent)
    return sshd


def test_a_goal_is_built_with_what_setup_installed(cli, sshd, project):
    check = {"run": "python -c 'from calculator import *; from dependency import N; assert double(N) == 10'"}
    project.calculator(setup=VENDORED, worker="box", suite="none", checks=[check])
    cli("worker", "add", "box", *sshd.add_options())
    assert project.completed(RIGHT).json["changed"] == ["calculator.py"]
    assert b"+    return 2 * n" in project.patch()
    assert len(list(sshd.workspace.glob("*/*/project/.venv"))) == 1
    assert not (project.folder / ".venv").exists()


def test_a_stopped_worker_pauses_and_a_changed_key_needs_inspection(cli, sshd, server, project):
    config = cli("worker", "add", "box", *sshd.add_options()).config
    sshd.stop()
    assert (
        project.calculator(suite="none", checks=[DOUBLES])
        .build(RIGHT, flags=["--worker-config", config])
        .code
        == 5
    )
    pinned, sshd.host_key = sshd.host_key, generate_key()
    sshd.start()
    assert project.hornet("resume").status == "needs_inspection"
    assert server.requests == []
    sshd.host_key = pinned
    sshd.restart()
    assert project.hornet("resume").status == "completed"


def test_an_uncertain_operation_is_repeated_only_on_request(cli, sshd, project, tmp_path):
    count = tmp_path / "count"
    # The first time, the worker program dies before it can write a receipt.
    crash_once = f"echo ran >> {count}; [ $(wc -l < {count}) -gt 1 ] || kill -9 $PPID"
    cli("worker", "add", "box", "--dedicated", *sshd.add_options())
    project.calculator(suite="none", checks=[DOUBLES], setup=[crash_once])
    stuck = project.build(RIGHT, flags=["--worker", "box"])
    assert (stuck.code, project.hornet("resume").code, count.read_text()) == (4, 4, "ran\n")
    operation = re.search(r"--retry (\S+)", stuck.reason)[1]
    assert project.hornet("resume", "--retry", operation).status == "completed"
    assert count.read_text() == "ran\nran\n"


def test_a_manifest_cannot_choose_a_worker_that_has_a_network(cli, sshd, project):
    cli("worker", "add", "box", "--dedicated", *sshd.add_options())
    refused = project.calculator(worker="box").build()
    assert (refused.code, "--worker" in refused.reason) == (2, True)
    assert not (sshd.workspace / "goals").exists()
