import json
import os
import shutil
import socket

import pytest
import yaml
from click.testing import CliRunner

from hornet_pipeline.cli.main import hornet
from support.project import RIGHT
from support.revisions import SAYS_TWICE
from support.scripted import Say, ScriptedServer
from support.sshd import Sshd

pytestmark = pytest.mark.slow


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def doctor(project, *arguments):
    """Only ever looks at this test's own ports."""
    result = project.hornet("doctor", "--port", project.server.port, *arguments)
    return result, {check["name"]: check for check in result.json.get("checks", ())}


def test_a_healthy_project_passes_and_is_not_written_to(project, closed_port):
    project.calculator(setup=["echo made > made.txt"]).server.say("ready")
    project.server.pages["/v1/models"] = {"data": [{"id": "coder", "max_model_len": 8192}]}
    project.server.can = {"continue"}
    before = project.files()
    result, found = doctor(project, "goal.yaml", "--port", closed_port)

    assert (result.code, result.status, result.json["saved"]) == (0, "ok", None), result.out
    assert list(found) == [
        "git",
        "source",
        "worker",
        "isolation",
        "setup",
        "python",
        "suite",
        "checks",
        "model",
    ]
    assert found["suite"]["detail"] == "python -m unittest: 2 passed, 0 failed"
    assert found["checks"]["detail"].startswith("2 of 3 fail") and result.err == ""
    assert "It can continue a started reply. It cannot obey a grammar," in found["model"]["detail"]
    assert "8192 tokens" in found["model"]["detail"] and len(project.server.requests) == 1
    assert result.json["servers"] == [{"kind": "vLLM", "url": project.server.url, "models": ["coder"]}]
    assert project.files() == before and not (project.folder / ".hornet").exists()


def test_each_failure_has_its_remedy(project):
    project.calculator().write({"test_calculator.py": "import absent_dependency\n"})
    project.server.say(Say("wrong key", status=401))
    result, found = doctor(project, "goal.yaml")
    assert (result.code, result.status) == (1, "failed")
    assert "absent_dependency is missing. Install it" in found["suite"]["detail"]
    assert found["checks"]["ok"] is None
    assert "HORNET_API_KEY" in found["model"]["detail"]

    project.calculator(python="nowhere/bin/python").server.say("ready")
    result, found = doctor(project, "goal.yaml")
    assert result.code == 1 and found["isolation"]["ok"] and "does not exist" in found["python"]["detail"]
    assert "There is no worker named" in doctor(project, "--worker", "absent")[1]["worker"]["detail"]


def test_missing_programs_are_named(project, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    project.calculator().env["PATH"] = str(tools)
    project.server.respond = lambda request: "ready"
    assert "Install git" in doctor(project)[1]["git"]["detail"]

    (tools / "git").symlink_to(shutil.which("git"))
    result = project.run("doctor", "--port", project.server.port)
    assert result.code == 1
    assert "FAIL  isolation" in result.out and "apt-get install bubblewrap" in result.out


def test_use_saves_a_choice_that_works_and_keeps_the_rest(project, tmp_path, closed_port):
    config = tmp_path / "config" / "config.yaml"
    config.parent.mkdir()
    config.write_text(old := "# Mine.\nmodel: old\nsetup_network: true  # for pip\n")
    del project.env["HORNET_BASE_URL"]
    with ScriptedServer({"/v1/models": {"data": [{"id": "a"}, {"id": "b"}]}}) as server:
        project.server = server.say("ready", RIGHT)
        result, found = doctor(project, "--use", server.url, "--model", "c")
        assert result.code == 1 and "one of: a, b" in found["model"]["detail"]
        assert doctor(project, "--use", f"http://127.0.0.1:{closed_port}/v1")[0].code == 1
        assert config.read_text() == old

        result, found = doctor(project, "--use", server.url, "--model", "b")
        assert (result.code, result.json["saved"]) == (0, str(config))
        assert "does not look like a project" in found["source"]["detail"] and not os.listdir(project.folder)
        assert yaml.safe_load(config.read_text()) == {
            "base_url": server.url,
            "model": "b",
            "setup_network": True,
        }
        assert config.read_text().startswith("# Mine.\nsetup_network: true  # for pip\n")

        project.calculator(suite="none", checks=SAYS_TWICE).completed()
        assert server.requests[-1]["model"] == "b"


def test_a_named_worker_is_tried_and_keeps_nothing(project, tmp_path):
    project.calculator().server.respond = lambda request: "ready"
    with Sshd(tmp_path / "sshd") as sshd:
        assert project.hornet("worker", "add", "box", *sshd.add_options()).code == 0
        result, found = doctor(project, "goal.yaml", "--worker", "box")
        assert (result.code, found["worker"]["detail"]) == (0, "box"), result.out
        assert not list(sshd.workspace.glob("goals/*"))
    result, found = doctor(project, "goal.yaml", "--worker", "box")
    assert (result.code, found["worker"]["ok"], found["model"]["ok"]) == (1, False, True)


def test_a_named_server_is_the_only_one_probed(project, monkeypatch):
    project.server.say("ready").pages["/v1/models"] = {"data": [{"id": "coder"}]}
    for name in ("HORNET_CONFIG_DIR", "HORNET_DATA_DIR"):
        monkeypatch.setenv(name, project.env[name])
    with ScriptedServer() as usual:
        monkeypatch.setattr("hornet_pipeline.cli.setup.doctor.USUAL_PORTS", (usual.port,))
        arguments = ["--root", project.folder, "doctor", "--json", "--base-url", project.server.url]
        result = CliRunner().invoke(hornet, list(map(str, arguments)), catch_exceptions=False)
    assert usual.hits == []
    assert [server["url"] for server in json.loads(result.stdout)["servers"]] == [project.server.url]
