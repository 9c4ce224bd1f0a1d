"""Ignored and secret files stay with the goal that names them."""

import subprocess

import pytest

from support.project import RIGHT, edit
from support.revisions import HALF, HALVING, SAYS_TWICE, once

pytestmark = pytest.mark.slow
SETTINGS = edit("local.ini", "[app]\nsize = 1")
PASSWORD = "hunter2-canary"


def in_evidence(project, run="*"):
    files = [path for path in project.folder.glob(f".hornet/runs/{run}/**/*") if path.is_file()]
    return any(PASSWORD.encode() in path.read_bytes() for path in files)


def has_leaked(project):
    command = ["git", "--git-dir=.hornet/store", "cat-file", "--batch-all-objects", "--batch"]
    stored = subprocess.run(command, cwd=project.folder, capture_output=True, check=True).stdout
    return in_evidence(project) or PASSWORD.encode() in stored or PASSWORD in str(project.server.requests)


def build_with_settings(project):
    checks = [*SAYS_TWICE, {"file": "local.ini", "contains": "size"}]
    project.write({".gitignore": "local.ini\n"})
    project.calculator(suite="none", files=["**"], checks=checks, cells=[{"id": "all", "task": "Do it."}])
    project.commit().completed(RIGHT + SETTINGS)


def test_an_ignored_file_that_appears_after_the_build_is_neither_read_nor_written(project):
    before = once(project, build_with_settings).write({"local.ini": f"password = {PASSWORD}\n"}).files()
    refused = project.hornet("apply")
    assert (refused.code, "local.ini" in refused.reason, "Move it away" in refused.reason) == (1, True, True)
    assert "Move it away" in project.hornet("apply", "--all").json["left_out"][0]["reason"]
    project.build()
    assert (project.files(), has_leaked(project)) == (before, False)
    (project.folder / "local.ini").unlink()
    assert project.hornet("apply").code == 0


def test_an_ignored_file_that_hornet_made_keeps_working_and_edits_to_it_stay_private(project, server):
    once(project, build_with_settings).hornet("apply")
    assert project.build(flags=["--dry-run"]).json["steps"] == []
    project.write(
        {"local.ini": project.read("local.ini") + f"password = {PASSWORD}\n", "notes.txt": "New.\n"}
    )
    rebuilt = project.completed()
    assert (rebuilt.json["applied"], "your edits to local.ini" in rebuilt.err) == (True, True)
    project.manifest("half.yaml", parent="goal.yaml", **HALVING).completed(HALF, file="half.yaml")
    assert project.hornet("apply", "half").json["written"] == ["half.py"]
    assert (has_leaked(project), PASSWORD in project.read("local.ini"), len(server.requests)) == (
        False,
        True,
        1,
    )


def build_with_secret(project):
    project.write({".env": f"KEY={PASSWORD}\n"})
    own = [*SAYS_TWICE, {"run": "cat .env && test ! -f clash.py"}]
    project.calculator("a.yaml", suite="none", include=[".env"], checks=own).completed(RIGHT, file="a.yaml")


def test_under_apply_all_each_goal_sees_only_its_own(project):
    once(project, build_with_secret)
    prying = [*HALVING["checks"], {"run": "! cat .env"}]
    project.manifest("b.yaml", **HALVING | {"checks": prying, "suite": "! cat .env"}).completed(
        HALF, file="b.yaml"
    )
    assert project.hornet("apply", "--all").json["runs_written"] == ["a", "b"]
    assert (in_evidence(project, "b"), project.build(file="a.yaml", flags=["--dry-run"]).json["steps"]) == (
        False,
        [],
    )
    project.hornet("clean", "a", "--yes")
    assert not has_leaked(project)


def test_a_failure_that_quotes_one_goals_secret_is_not_saved_with_another(project):
    once(project, build_with_secret).manifest("b.yaml", **HALVING | {"files": ["clash.py"]}, suite="none")
    project.completed(HALF.replace("half.py", "clash.py"), file="b.yaml")
    assert len(project.hornet("apply", "--all").json["left_out"]) == 1
    assert (in_evidence(project, "a"), in_evidence(project, "b")) == (True, False)
