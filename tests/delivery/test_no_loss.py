"""No verified work is lost, and Hornet's words about it are true."""

import os
import shlex

import pytest

from hornet_pipeline.evidence.root import Root
from support.forked import SCALE, scaling
from support.project import RIGHT, WRONG, double, edit
from support.revisions import SAYS_TWICE, built_calculator, calculator_and_revision, once


def follow(project, text, start, **options):
    """Runs the command that the text advises."""
    line = text[text.index(f"hornet {start}") :].splitlines()[0]
    return project.run(*shlex.split(line)[1:], **options)


def test_a_change_that_was_put_back_is_kept_and_applied_again(project, server):
    once(project, built_calculator).commit().hornet("apply")
    project.git("checkout", "--", ".")
    project.write({"calculator.py": project.read("calculator.py") + "# Mine.\n"})

    assert project.hornet("status").json["applied"] is False
    assert project.hornet("clean", "--yes").json["removed"] == []
    assert project.copy("all").hornet("apply", "--all").json["runs_written"] == ["goal"]
    assert project.hornet("apply").json["written"] == ["calculator.py"]
    assert project.read("calculator.py").endswith("return 2 * n\n# Mine.\n")

    project.write({"calculator.py": project.read("calculator.py") + "# More.\n"})
    assert "already applied" in project.run("apply").out
    assert (project.hornet("clean", "--yes").json["removed"], len(server.requests)) == (["goal"], 0)


def test_where_the_lines_were_edited_the_checks_decide_and_the_run_is_kept(project):
    once(project, built_calculator).hornet("apply")
    before = project.replace("calculator.py", "2 * n", "n + n").files()
    shown, again = project.run("status").out, project.run("apply")
    assert ("applied, edited since" in shown, "Next" in shown) == (True, False)
    assert (again.code, "already applied" in again.out, project.files()) == (0, False, before)
    assert project.hornet("clean", "--yes").json["removed"] == []

    refused = project.replace("calculator.py", "n + n", "n + 1").hornet("apply")
    assert (refused.code, "conflicts" in refused.reason) == (1, True)


def test_a_rebuild_after_a_revert_keeps_a_cell_that_has_no_check(project, server):
    unchecked = {"id": "a", "task": scaling("a", 2)["task"]}
    project.three_cells(cells=[unchecked, scaling("b", 3)]).completed()
    project.hornet("apply")
    project.write({"scale.py": "# Mine.\n" + SCALE}).completed()
    assert (b"+    return n * 2" in project.patch(), len(server.requests)) == (True, 2)


def test_a_revision_brings_back_a_parent_that_was_put_back_under_it(project):
    once(project, calculator_and_revision).commit().hornet("apply", "half")
    project.git("checkout", "calculator.py")
    assert project.hornet("apply", "half").json["runs_written"] == ["goal"]


def test_the_verified_patch_outlives_a_rebuild_that_fails(project, server):
    patch = built_calculator(
        project, cells=[{"id": "fix", "task": "Fix it."}], limits={"max_turns": 1}
    ).patch()
    failed = project.build(WRONG, flags=["--force", "fix"])
    assert failed.code == 1
    assert project.hornet("clean", "--yes").json["removed"] == []
    assert "hornet diff goal --verified" in failed.reason
    assert follow(project, project.run("status").out, "diff --verified").out.encode() == patch

    assert follow(project, failed.reason, "build goal.yaml").code == 0
    assert (project.patch(), len(server.requests)) == (patch, 2)
    project.completed(double("return n + n"), flags=["--force", "fix"])
    patch = project.patch()

    assert project.replace("goal.yaml", "Fix it.", "Mend it.").build("ASK How?").code == 3
    assert (project.run("diff", "--verified").out.encode(), b"n + n" in patch) == (patch, True)


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away")
def test_apply_and_undo_keep_owners(project):
    def owner(name):
        found = (project.folder / name).stat()
        return found.st_uid, found.st_gid

    project.write({"old/gone.py": "OLD = 1\n"})
    files = ["calculator.py", "old/gone.py", "new/made.py"]
    project.calculator(
        suite="none",
        checks=SAYS_TWICE,
        files=files,
        cells=[{"id": "all", "task": "Also delete old/gone.py."}],
    )
    project.completed(RIGHT + edit("new/made.py", "NEW = 1") + "DELETE old/gone.py\n")
    owners = {".": (11, 12), "calculator.py": (21, 22), "old": (31, 32), "old/gone.py": (41, 42)}
    for name, ids in owners.items():
        os.chown(project.folder / name, *ids)
    (project.folder / "old/gone.py").chmod(0o600)
    before = project.files()

    assert project.hornet("apply").code == 0
    assert [owner(name) for name in ("calculator.py", "new", "new/made.py")] == [(21, 22), (11, 12), (11, 12)]
    assert project.hornet("apply", "--undo").code == 0
    assert ({name: owner(name) for name in owners}, project.files()) == (owners, before)


def test_advice_after_a_manifest_was_edited_during_the_build(project, server):
    def reply(request):
        project.calculator(suite="none", checks=[{"file": "calculator.py", "contains": "return 2 * n"}])
        return RIGHT

    server.respond = reply
    built = project.calculator(suite="none", checks=SAYS_TWICE).run("build", "goal.yaml")
    assert (built.code, "hornet apply" in built.out) == (0, False)
    (project.folder / "below").mkdir()
    below = {"cwd": project.folder / "below"}
    assert follow(project, project.run("status", **below).out, "build", **below).code == 0
    assert project.hornet("apply").code == 0


def test_a_live_run_and_one_of_a_newer_format_among_others(project):
    once(project, built_calculator)
    for name in ("live", "newer"):
        project.calculator(f"{name}.yaml", suite="none", checks=SAYS_TWICE).run("plan", f"{name}.yaml")
    project.replace(".hornet/runs/newer/recipe-checkpoint.json", '"format_version": ', '"format_version": 9')
    root = Root(project.folder)
    with root.hold(root.run("live")):
        table, alone = project.run("status"), project.run("status", "live").out
        assert project.hornet("report").code == 0
    rows = [line.split()[:2] for line in table.out.splitlines()[1:4]]
    assert (table.code, rows) == (0, [["goal", "completed"], ["live", "running"], ["newer", "error"]])
    assert [word for word in ("running", "paused", "resume") if word in alone] == ["running"]
    page = project.read(".hornet/report.html")
    assert ("Upgrade Hornet" in table.out, "Upgrade Hornet" in page, "paused" in page) == (True, True, False)
    assert project.hornet("questions").code == 0
    applied = project.hornet("apply", "--all").json
    assert (applied["runs_written"], applied["left_out"][0]["name"]) == (["goal"], "newer")


@pytest.mark.parametrize("edited", [False, True])
def test_clean_keeps_the_last_copy_of_a_file_that_apply_deleted(project, edited):
    project.write({"old.txt": "In the history.\n"}).commit()
    if edited:
        project.write({"old.txt": "Nowhere else.\n"})
    cells = [{"task": "Also delete old.txt."}]
    project.calculator(suite="none", files=["calculator.py", "old.txt"], cells=cells, checks=SAYS_TWICE)
    assert project.completed(RIGHT + "DELETE old.txt\n").json["removed"] == ["old.txt"]
    project.hornet("apply")
    assert project.hornet("clean", "--yes").json["removed"] == ([] if edited else ["goal"])
    if edited:
        assert "the only copy of old.txt" in project.hornet("clean", "goal", "--yes").reason
        project.calculator(
            suite="none", goal="Add instead.", checks=[{"file": "calculator.py", "contains": "n + n"}]
        ).completed(double("return n + n"))
        assert project.hornet("apply").code == 0
        assert project.hornet("clean", "--yes").json["removed"] == []
        assert project.hornet("clean", "--yes", "--force").json["removed"] == ["goal"]
