"""The user's files change by a whole apply, or not at all."""

import pytest

from support.forked import KILLED, SCALE
from support.project import RIGHT, WRONG, edit
from support.revisions import once

THREE_FILES = (
    edit("tool.py", "import sys\n\n\ndef size():\n    return 2")
    + edit("deep/er/new.py", "NEW = 1")
    + "DELETE old/gone.py\n"
)


def build_three_files(project):
    project.write(
        {"tool.py": b"import sys\r\n\r\n\r\ndef size():\r\n    return 1\r\n", "old/gone.py": "OLD = 1\n"}
    )
    (project.folder / "tool.py").chmod(0o750)
    cell = {"id": "all", "task": "Change them."}
    files, checks = ["tool.py", "deep/er/new.py", "old/gone.py"], [{"example": "size() == 2"}]
    project.manifest(goal="Tidy up.", files=files, checks=checks, suite="none", cells=[cell]).commit()
    project.write({"untracked.txt": "Mine.\n"})
    before = project.files()
    project.completed(THREE_FILES)
    assert project.files() == before


def build_three_cells(project):
    project.three_cells().completed()


@pytest.fixture
def built(project):
    """A completed change that edits, adds and deletes."""
    project.before = once(project, build_three_files).files()
    return project


def test_only_apply_writes_and_undo_restores(built):
    for command in ("status", "diff", "verify", "goal-files", "questions", "resume"):
        assert built.hornet(command).code == 0
    assert built.hornet("apply", "--undo").code == 1
    assert built.files() == built.before
    by_git = built.copy("by-git")
    by_git.git("apply", ".hornet/runs/goal/changes.patch")

    assert built.hornet("apply").json["written"] == ["deep/er/new.py", "old/gone.py", "tool.py"]
    after = built.files()
    assert {name: data for name, (data, _) in after.items()} == {n: d for n, (d, _) in by_git.files().items()}
    assert (after["tool.py"][1] & 0o777, (built.folder / "old").exists()) == (0o750, False)
    assert (built.hornet("apply").json["written"], built.files()) == ([], after)

    edited = built.write({"deep/er/new.py": "NEW = 2\n"}).files()
    refused = built.hornet("apply", "--undo")
    assert (refused.code, "deep/er/new.py" in refused.reason, built.files()) == (1, True, edited)
    assert built.write({"deep/er/new.py": "NEW = 1\n"}).hornet("apply", "--undo").json["applied"] is False
    assert (built.files(), (built.folder / "deep").exists()) == (built.before, False)
    assert (built.hornet("apply").code, built.files(), built.hornet("verify").code) == (0, after, 0)


@pytest.mark.main_path
def test_edits_since_the_snapshot_are_merged_and_checked(project):
    once(project, build_three_cells)
    for source, cause in (
        (SCALE.replace("return n", "return +n"), "conflicts with your edits in scale.py"),
        (SCALE + "\n\nb = abs\n", "conflicts|b(5) == 15"),
        ("raise SystemExit\n" + SCALE, "fails"),
    ):
        before = project.write({"scale.py": source}).files()
        refused = project.hornet("apply")
        assert (refused.code, project.files()) == (1, before)
        assert any(part in refused.reason for part in cause.split("|")), refused.reason

    project.write({"scale.py": SCALE.replace("UNIT = 1", "UNIT = 2"), "notes.txt": "Edited.\n"})
    before = project.files()
    assert project.hornet("apply").json["merged"]
    assert all(text in project.read("scale.py") for text in ("UNIT = 2", "n * 2", "n * 3", "n * 4"))
    assert (project.hornet("apply", "--undo").code, project.files()) == (0, before)
    assert project.server.requests == []


@pytest.mark.main_path
def test_a_test_that_the_user_added_since_can_stop_an_apply(project):
    project.calculator().completed(RIGHT)
    test = "import unittest, calculator\nclass T(unittest.TestCase):\n    def test_new(self):\n        assert {}\n"
    project.write({"test_new.py": test.format("'2 * n' not in open('calculator.py').read()")})
    assert "test_new" in project.hornet("apply").reason
    assert project.write({"test_new.py": test.format("False")}).hornet("apply").code == 0


def test_an_unfinished_goal_is_refused_though_diff_shows_it(project):
    before = project.calculator(suite="none").files()
    project.build(WRONG, flags=("--max-turns", 1))
    refused = project.hornet("apply")
    assert (refused.code, "hornet diff" in refused.reason, project.files()) == (1, True, before)
    shown = project.run("diff")
    assert ("+    return n + 2" in shown.out, "not completed" in shown.err) == (True, True)


def test_a_folder_that_became_a_link_is_not_written_through(built, tmp_path):
    (tmp_path / "outside").mkdir()
    (built.folder / "deep").symlink_to(tmp_path / "outside")
    before = built.files()
    assert (built.hornet("apply").code, built.files(), list((tmp_path / "outside").iterdir())) == (
        1,
        before,
        [],
    )


def test_a_check_added_after_apply_does_not_vouch_for_the_undone_result(project):
    once(project, build_three_cells).hornet("apply")
    project.write({"notes.txt": "Done.\n"}).three_cells(checks=[{"file": "notes.txt", "contains": "Done"}])
    project.completed()
    reverted = project.copy("reverted").write({"scale.py": SCALE, "notes.txt": "Nothing yet.\n"})
    assert "hornet build" in reverted.hornet("apply").reason
    assert project.hornet("apply", "--undo").status == "paused"
    assert project.write({"notes.txt": "Nothing yet.\n"}).hornet("apply").code == 1


@pytest.mark.parametrize("how", ["after", "full", "interrupt"])
def test_a_fault_at_each_write_of_an_apply_leaves_all_or_nothing(built, how):
    whole = built.copy("whole")
    writes = whole.run("apply", write=(None, [])).writes
    assert {"tool.py", "deep/er/new.py"} < set(writes)
    outcomes = set()
    for count, write in enumerate(writes):
        project = built.copy(f"at-{count}")
        stopped = project.run("apply", write=(how, writes[:count]))
        assert stopped.writes == [write]
        assert stopped.code in {"full": (0, 5), "interrupt": (130,)}.get(how, (KILLED,))
        if how == "interrupt":
            assert project.files() in (built.before, whole.files())
        applied = project.hornet("status").json["applied"]
        assert project.files() == (whole.files() if applied else built.before), write
        assert not (project.folder / ".hornet" / "applying.json").exists()
        outcomes.add(applied)
    assert outcomes == {True, False}


def test_what_happens_between_a_killed_apply_and_the_next_command(built):
    writes = built.copy("whole").run("apply", write=(None, [])).writes
    late = built.copy("late")
    late.run("apply", write=("before", writes[: writes.index("tool.py") + 2]))
    edited = late.write({"tool.py": "MINE = 1\n"}).files()
    assert (late.hornet("status").json["applied"], late.files()) == (True, edited)

    assert built.run("apply", write=("before", writes[: writes.index("tool.py")])).code == KILLED
    assert built.read("deep/er/new.py") == "NEW = 1\n"
    damaged, lost = built.copy("damaged"), built.copy("lost")
    result = built.write({"tool.py": "MINE = 1\n"}).hornet("status")
    assert ("Rolled back" in result.err, result.json["applied"]) == (True, False)
    assert built.files() == built.before | {"tool.py": (b"MINE = 1\n", built.before["tool.py"][1])}

    refused = damaged.write({".hornet/applying.json": "{"}).hornet("status")
    assert (refused.code, "delete" in refused.reason, "applying.json" in refused.reason) == (4, True, True)
    (lost.run_folder() / "recipe-checkpoint.json").unlink()
    assert (lost.hornet("clean", "--force", "--yes").code, "return 2" in lost.read("tool.py")) == (0, True)
