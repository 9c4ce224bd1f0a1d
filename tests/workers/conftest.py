import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from hornet_pipeline.cli.main import hornet
from support.containers import Podman
from support.sshd import Sshd


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("HORNET_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def cli():
    """Runs a command with --json in this process: its object's keys, `code` and `stderr` are attributes."""

    def run(*arguments):
        result = CliRunner().invoke(hornet, ["--json", *map(str, arguments)], catch_exceptions=False)
        return SimpleNamespace(code=result.exit_code, stderr=result.stderr, **json.loads(result.stdout))

    return run


@pytest.fixture
def sshd(tmp_path):
    with Sshd(tmp_path / "sshd") as server:
        yield server


@pytest.fixture(scope="session")
def lent(tmp_path_factory):
    """For a workspace's `lent` to link to, so that pytest is sent and compiled once for many workers."""
    return tmp_path_factory.mktemp("lent")


@pytest.fixture(scope="session")
def podman(tmp_path_factory):
    with Podman(tmp_path_factory.mktemp("podman")) as engine, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINERS_CONF", engine.env["CONTAINERS_CONF"])
        yield engine


@pytest.fixture(params=["sandbox", pytest.param("podman", marks=pytest.mark.slow)])
def worker_flags(request, project):
    if request.param == "sandbox":
        yield ()
        return
    podman = request.getfixturevalue("podman")
    # Podman keeps an ordinary user's images under the home folder, which the test moves.
    data = os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
    project.env |= podman.env | {"XDG_DATA_HOME": data, "ftp_proxy": "sings"}
    yield "--worker", "podman", "--image", podman.image
    project.hornet("clean", "--yes", "--force")
