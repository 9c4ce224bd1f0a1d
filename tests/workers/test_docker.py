"""Choosing a container worker, and what Docker is asked for. test_podman.py runs a real engine."""

import subprocess
import sys
from pathlib import Path

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices, resolve
from hornet_pipeline.workers import container, registry
from support.docker import IMAGE, IMAGE_ID, Docker
from support.project import RIGHT
from support.toolchains import DOUBLES

FLAGS = ("--worker", "docker", "--image", IMAGE)


@pytest.fixture
def docker(project, tmp_path, monkeypatch, lent):
    made = Docker(tmp_path / "docker", lent)
    project.env["PATH"] = made.path
    monkeypatch.setenv("PATH", made.path)
    project.calculator(suite="none", checks=[DOUBLES])
    return made


def configure(project, text):
    folder = Path(project.env["HORNET_CONFIG_DIR"])
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(text)


def values(call, option):
    return [call[at + 1] for at, word in enumerate(call) if word == option]


@pytest.mark.slow
def test_only_setup_gets_a_network_and_clean_removes_the_volume(project, docker):
    configure(project, f"image: {IMAGE}")
    project.calculator(suite="none", checks=[DOUBLES], worker="docker", setup=["echo made > made.txt"])
    project.completed(RIGHT, flags=["--setup-network"])
    assert project.hornet("verify").code == 0
    runs = docker.calls("run")
    assert [values(run, "--network") for run in runs] == [["none"], [], ["none"], ["none"]]
    for run in runs:
        assert values(run, "--volume") == [f"{docker.volumes[0]}:/hornet"]
        assert (values(run, "--pull"), values(run, "--cap-drop")) == (["never"], ["ALL"])
        assert {"--rm", "--read-only", IMAGE_ID} <= set(run)
        assert all(variable.endswith("=") for variable in values(run, "--env"))

    assert project.hornet("clean", "--yes").json["removed"] == []
    assert len(docker.volumes) == 1
    docker.set(running=False)
    assert "stays" in project.hornet("clean", "--yes", "--force").err
    docker.set()
    project.hornet("clean", "--yes")
    assert docker.volumes == []


@pytest.mark.slow
def test_a_run_goes_on_once_its_image_is_mended(project, docker):
    docker.set(python=(3, 9, 2))
    refused = project.build(flags=FLAGS)
    assert refused.code == 2
    assert "needs Python 3.10 or newer" in refused.reason and "it has Python 3.9" in refused.reason
    docker.set(id="cd" * 32)
    project.server.say(RIGHT)
    assert project.hornet("resume").status == "completed"
    assert len(docker.volumes) == 2
    project.hornet("clean", "--yes")
    assert len(docker.volumes) == 1


@pytest.mark.parametrize(
    ("state", "flags", "code", "words"),
    [
        ({}, ("--worker", "docker"), 2, "Pass --image NAME"),
        ({}, ("--image", IMAGE), 2, "Add --worker podman"),
        ({}, ("--worker", "docker", "--image", "other"), 2, "run: docker pull other"),
        ({}, ("--worker", "docker", "--image=--privileged"), 2, "not the name of an image"),
        ({"system": "windows"}, FLAGS, 2, "needs a Linux image"),
        ({"system": "", "python": "none"}, FLAGS, 2, "could not run python3"),
        ({"running": False}, FLAGS, 5, "Start Docker"),
    ],
)
def test_what_is_wrong_is_said_before_any_request(project, docker, state, flags, code, words):
    docker.set(**state)
    refused = project.build(flags=flags)
    assert (refused.code, project.server.requests, docker.volumes) == (code, [], [])
    assert words in refused.reason


@pytest.mark.parametrize("state", [{"asleep": True}, {"system": ""}], ids=["asleep", "index"])
def test_an_image_that_inspect_does_not_describe_works_all_the_same(project, docker, state):
    docker.set(**state)
    has_variables = {"run": 'test "$FLAVOUR" = slim && ! env | grep ^http_proxy'}
    project.calculator(suite="none", checks=[DOUBLES, has_variables]).completed(RIGHT, flags=FLAGS)
    for run in docker.calls("run"):
        assert (values(run, "--pull"), values(run, "--network")) == (["never"], ["none"])


def test_a_missing_engine_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="podman is not installed"):
        container.site("podman", IMAGE, tmp_path)


def test_a_manifest_cannot_choose_an_image(project, docker):
    refused = project.calculator(worker="docker", image=IMAGE).build()
    assert refused.code == 2
    assert "comes from --image or your config file" in refused.reason


def test_the_configs_image_is_only_for_a_container(tmp_path, monkeypatch):
    monkeypatch.setenv("HORNET_CONFIG_DIR", str(tmp_path))
    (tmp_path / "config.yaml").write_text(f"image: {IMAGE}")
    goal = Goal("goal", "Fix it.", "goal.yaml", ".")
    assert resolve(goal, Choices()).chosen.image is None
    assert resolve(goal, Choices(worker="docker")).chosen.image == IMAGE


def test_no_new_worker_takes_an_engines_name(cli):
    with pytest.raises(BadInput, match="built-in"):
        registry.refuse_taken("docker")
    assert "hornet doctor --worker podman" in cli("worker", "status", "podman").reason


def test_the_controllers_side_needs_no_posix_module():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['fcntl', 'grp', 'pwd', 'resource', 'termios']))\n"
        "import hornet_pipeline.workers.container, hornet_pipeline.checks.open_checker"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
