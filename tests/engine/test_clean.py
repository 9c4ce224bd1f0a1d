import random

import pytest

from hornet_pipeline.evidence.root import Root
from hornet_pipeline.report import validation
from support import quick
from support.forked import KILLED, SCALE, scaling
from support.prepared import completed
from support.project import RIGHT, WRONG, double
from support.sshd import Sshd

pytestmark = pytest.mark.slow


def one_cell(project):
    return project.three_cells(cells=[scaling("a", 2)])


def two_runs(project):
    one_cell(project).completed()
    project.calculator("other.yaml", suite="none").completed(RIGHT, file="other.yaml")


def stored(project):
    state = project.folder / ".hornet"
    return {
        path: path.read_bytes() for path in state.rglob("*") if path.is_file() and "locks" not in path.parts
    }


def size(project):
    return sum(map(len, stored(project).values()))


def test_it_shows_asks_and_spares_unapplied_work(project):
    assert (project.hornet("clean").json["removed"], list(project.folder.iterdir())) == ([], [])
    one_cell(project).write({"large.bin": random.Random(1).randbytes(1_000_000)}).completed()
    before = stored(project)
    refused = project.hornet("clean", "goal", "--yes")
    assert (refused.code, "--force goal" in refused.reason) == (2, True)
    for typed in ("", "\n", "yesterday\n"):
        declined = project.run("clean", "--force", input=typed)
        assert (declined.code, "--yes" in declined.err) == (1, True)
    assert "Remove goal: 1." in declined.out
    assert stored(project) == before

    project.hornet("apply")
    assert "no longer in your files" in project.copy("reverted").write({"scale.py": SCALE}).run("clean").out
    files, cleaned = project.files(), project.hornet("clean", "goal.yaml", input="y\n").json
    assert (cleaned["removed"], project.files()) == (["goal"], files)
    assert (cleaned["freed_bytes"] > 3_000_000, size(project) < 100) == (True, True)


def test_other_runs_keep_what_they_need(project, server):
    project.calculator("kept.yaml", suite="none", setup=["echo made by setup > made"])
    project.build(WRONG, flags=("--max-turns", 1), file="kept.yaml")
    quick.cells(project, [2]).write({"large.bin": random.Random(1).randbytes(1_000_000)}).completed()
    project.hornet("apply", "goal")
    cleaned = project.hornet("clean", "--yes").json
    assert (cleaned["removed"], [run["name"] for run in cleaned["kept"]]) == (["goal"], ["kept"])
    assert size(project) < 200_000
    assert "n + 2" in project.run("diff").out
    (made,) = project.folder.glob(".hornet/workspace/*/*/project/made")
    made.unlink()
    server.say(RIGHT)
    assert project.hornet("resume", "--max-turns", 2).status == "completed"
    (made,) = project.folder.glob(".hornet/workspace/*/*/project/made")
    assert made.read_text() == "made by setup\n"


def test_a_parent_needs_force_unless_its_revisions_go_too(project, after):
    after(completed).hornet("apply")
    quick.calculator(
        project, "next.yaml", parent="goal.yaml", checks=[{"file": "calculator.py", "contains": "int("}]
    )
    project.completed(double("return 2 * int(n)"), file="next.yaml")
    assert "next builds on it" in project.hornet("clean", "goal", "--yes").reason
    assert project.hornet("clean", "--yes").json["removed"] == []

    forced = project.copy("forced")
    assert forced.hornet("clean", "goal", "--yes", "--force").json["removed"] == ["goal"]
    assert [forced.hornet(command).code for command in ("verify", "apply")] == [0, 0]
    project.hornet("apply", "next")
    assert project.hornet("clean", "--yes").json["removed"] == ["goal", "next"]


def test_a_damaged_run_is_removed_and_a_running_one_keeps_the_store(project, after):
    after(two_runs)
    (project.run_folder() / "recipe-checkpoint.json").write_text("{")
    assert "cannot be read" in project.hornet("clean", "goal", "--yes").reason
    root, objects = Root(project.folder), sorted(project.folder.glob(".hornet/store/objects/*/*"))
    with root.hold(root.run("other")):
        cleaned = project.hornet("clean", "--force", "--yes")
    assert (cleaned.json["removed"], "other is running" in cleaned.err) == (["goal"], True)
    assert sorted(project.folder.glob(".hornet/store/objects/*/*")) == objects
    assert len(list(project.folder.glob(".hornet/workspace/*/*/project"))) == 1
    assert project.hornet("verify").code == 0


def test_a_kill_midway_leaves_each_run_whole_or_gone(project, after):
    after(two_runs).hornet("apply", "goal")
    whole = project.copy("whole")
    whole.hornet("clean", "--yes")
    root, lives = Root(project.folder), 0
    while (result := project.run("clean", "--yes", removals=lives)).code == KILLED:
        assert all(validation.validate(Root(project.folder), run) for run in root.runs())
        lives += 1
    assert (result.code, lives > 10, [run.name for run in root.runs()]) == (0, True, ["other"])
    assert (size(project), project.hornet("verify").code) == (size(whole), 0)


def test_a_remote_worker_is_freed_or_its_folder_is_named(project, tmp_path):
    with Sshd(tmp_path / "sshd") as sshd:
        assert project.hornet("worker", "add", "box", *sshd.add_options()).code == 0
        project.calculator(suite="none", worker="box").completed(RIGHT)
        later = project.copy("later")
        assert project.hornet("clean", "--force", "--yes").json["removed"] == ["goal"]
        assert (list(sshd.workspace.glob("goals/*")), (sshd.workspace / "baseline").exists()) == ([], False)
        sshd.stop()
        cleaned = later.hornet("clean", "--force", "--yes")
        assert (cleaned.json["removed"], "stays on worker box" in cleaned.err) == (["goal"], True)
