"""Runs that earlier releases stored still open and resume. fixtures/make.py made them."""

import tarfile
from pathlib import Path

import pytest

from hornet_pipeline.evidence.records import FORMAT_VERSION
from support.forked import SCALE, oblige
from support.repositories import commit, names, repository
from support.revisions import HALF, HALVING

every_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def unpack(project, version, name):
    project.server.respond = oblige
    with tarfile.open(Path(__file__).parent / "fixtures" / f"format-{version}" / f"{name}.tar.xz") as tar:
        return project.write({member.name: tar.extractfile(member).read() for member in tar})


@every_format
def test_a_completed_run_verifies_applies_and_builds_with_no_request(project, server, version):
    unpack(project, version, "completed")
    built = project.copy("built")
    for command in ("status", "verify", "goal-files", "apply", "resume"):
        assert project.hornet(command).status == "completed", command
    assert "return n * 3" in project.read("scale.py")
    assert (project.hornet("apply", "--undo").code, project.read("scale.py")) == (0, SCALE)
    assert project.hornet("report").code == 0
    assert [built.hornet("resume").code, built.build().code, built.patch()] == [0, 0, project.patch()]
    assert server.requests == []


@every_format
def test_a_completed_run_can_be_needed_and_committed(project, server, version):
    repository(unpack(project, version, "completed"))
    project.manifest("half.yaml", needs=["goal.yaml"], suite="none", **HALVING)
    assert project.completed(HALF, file="half.yaml").json["needs"] == ["goal"]
    assert (names(commit(project, "--all")), len(server.requests)) == (["goal", "half"], 1)
    assert project.hornet("verify", "goal").json["committed"]["branch"] == "work"


@every_format
def test_a_waiting_run_takes_its_answer_and_goes_on(project, server, version):
    unpack(project, version, "waiting")
    assert (project.hornet("resume").code, server.requests) == (3, [])
    assert project.hornet("answer", "q-1", "--text", "whole numbers").code == 0
    assert (project.hornet("resume").json["usage"]["requests"], len(server.requests)) == (4, 1)
    assert project.hornet("verify").code == 0


@pytest.mark.main_path
def test_a_newer_format_is_refused_and_left_as_it_is(project):
    checkpoint = ".hornet/runs/goal/recipe-checkpoint.json"
    unpack(project, 1, "waiting").replace(checkpoint, '"format_version": 1', '"format_version": 99')
    before = {path: path.read_bytes() for path in project.run_folder().rglob("*.json")}
    for command in ("status", "resume", "build goal.yaml", "verify", "apply", "answer q-1 --text yes"):
        refused = project.hornet(*command.split())
        assert (refused.code, "format version 99" in refused.reason, "Upgrade" in refused.reason) == (
            2,
            True,
            True,
        )
    assert project.hornet("clean", "goal", "--yes").code == 2
    assert {path: path.read_bytes() for path in project.run_folder().rglob("*.json")} == before
