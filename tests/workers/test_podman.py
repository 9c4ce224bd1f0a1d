"""Whole commands with the real Podman. test_contract.py and test_isolation.py use it too."""

import json
import time
from pathlib import Path

import pytest

from hornet_pipeline.workers import container
from support.project import RIGHT
from support.toolchains import DOUBLES

pytestmark = pytest.mark.slow

DEVICES = """python -c 'import socket; print(len(socket.if_nameindex()))'"""
WAIT_ONCE = "[ -e $HOME/waited ] || { touch $HOME/waited; sleep 600; }"


def volume_of(project):
    [marker] = project.folder.glob(".hornet/workspace/volumes/*")
    return marker.name


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_killed_build_leaves_no_container_and_resumes(podman, project):
    project.env |= podman.env
    checks = [
        DOUBLES,
        {"run": f"[ $(cat devices) -gt $({DEVICES}) ] && [ $(own-tool $OF_IMAGE) = kept ]"},
    ]
    project.calculator(setup=[f"{DEVICES} > devices"], suite=WAIT_ONCE, checks=checks)
    flags = ("--worker", "podman", "--image", podman.image, "--setup-network")
    with project.start("build", "goal.yaml", *flags) as build:
        try:
            until(lambda: any(project.folder.glob(".hornet/runs/goal/**/op-*.json")))
            volume = volume_of(project)
            workspace = Path(*podman("volume", "inspect", "--format", "{{.Mountpoint}}", volume))
            until(lambda: any(workspace.glob("goals/*/home/waited")))
        finally:
            build.kill()
    until(lambda: podman.containers_of(volume) == [])

    project.server.say(RIGHT)
    resumed = project.hornet("resume")
    assert resumed.status == "completed", resumed.reason
    assert len(list(workspace.glob("goals/*/receipts/once-*.json"))) == 1
    assert podman.containers_of(volume) == []
    project.hornet("clean", "--yes", "--force")
    assert volume not in podman("volume", "ls", "--quiet")


def test_doctor_says_that_an_image_has_no_python(podman, project):
    project.env |= podman.env
    project.calculator().server.say("ok")
    image = podman.make_image(with_python=False)
    found = project.hornet("doctor", "--worker", "podman", "--image", image, "--port", project.server.port)
    assert found.code == 1
    assert f"The image {image} needs Python 3.10 or newer" in found.reason


def test_an_image_whose_user_is_not_root_can_write_its_workspace(podman, tmp_path):
    site = container.site("podman", podman.make_image("USER 1234"), tmp_path)
    line = site.connect()
    try:
        line.receive(60)
        probe = "import os\ndef main(folder):\n    (folder / 'made').touch(); print(os.getuid(), flush=True)"
        line.send(json.dumps({"files": {"serve.py": probe}}).encode() + b"\n")
        assert line.receive(60) == b"1234\n"
    finally:
        line.close()
        podman("volume", "rm", *(marker.name for marker in tmp_path.glob("volumes/*")))


def test_a_container_tells_the_variables_that_inspect_would(podman):
    """That is how an index of several platforms is read, and none can be made here."""
    engine = container.Engine.find("podman")
    seen = engine._settings_seen_inside(podman.image)
    variables = dict(each.split("=", 1) for each in seen["Env"])
    assert variables.items() >= engine.image(podman.image).variables.items()
    assert (seen["User"], variables["OF_IMAGE"], "http_proxy" in variables) == ("0", "kept", False)
