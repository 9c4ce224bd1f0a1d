"""What an edit to the manifest or the source costs."""

import pytest

from support import quick
from support.forked import SCALE
from support.project import RIGHT, edit

pytestmark = pytest.mark.slow

LAST = [quick.scaling("c", 4)]


def cost(project, *flags):
    before = len(project.server.requests)
    project.completed(flags=flags)
    return len(project.server.requests) - before


def built(project):
    quick.cells(project).commit().completed()


def last_built(project):
    quick.cells(project, cells=LAST).commit().completed()


def everything(folder):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()
    }


def would_run(project, *flags):
    before, requests = everything(project.folder), len(project.server.requests)
    steps = project.build(flags=("--dry-run", *flags)).json["steps"]
    assert [path for path, _ in everything(project.folder).items() ^ before.items()] == []
    assert len(project.server.requests) == requests
    return {step["step"]: step["why"] for step in steps}


def test_rewording_the_middle_cell_of_three_costs_one_request(project):
    quick.cells(project).commit()
    assert list(would_run(project))[4:7] == ["cell:a", "cell:b", "cell:c"]
    assert not (project.folder / ".hornet").exists()
    assert (cost(project), would_run(project), cost(project)) == (3, {}, 0)
    first, patch = everything(project.run_folder()), project.patch()

    cells = [quick.scaling("a", 2), quick.scaling("b", 3), quick.scaling("c", 4)]
    cells[1]["task"] += " Keep it short."
    steps = would_run(quick.cells(project, cells=cells))
    assert list(steps) == ["snapshot", "cell:b", "cell:c", "accept", "export"]
    assert (steps["cell:b"], steps["cell:c"]) == ("the task changed", "it follows cell:b")
    assert cost(project) == 1

    assert cost(quick.cells(project, (2, 7, 4))) == 1
    assert all(b"+    return n * %d\n" % factor in project.patch() for factor in (2, 7, 4))
    assert (cost(quick.cells(project)), project.patch()) == (0, patch)

    kept = {data for _, data in everything(project.run_folder()).values()}
    lost = {path.name for path, (_, data) in first.items() if data not in kept}
    assert lost <= {"recipe-checkpoint.json", "goal-status.json"}
    assert project.hornet("verify").code == 0


def test_edits_that_cost_no_request(project, after):
    after(built)
    project.write({"goal.yaml": "# A comment.\n" + project.read("goal.yaml") + "limits: {max_turns: 99}\n"})
    assert would_run(project, "--model", "another", "--timeout", 9) == {}

    quick.cells(project, checks=[{"file": "scale.py", "contains": "n * 3"}])
    assert would_run(project)["checks"] == "the checks changed"

    project.write({"notes.txt": "More.\n"}).replace("scale.py", "def b(n):", "# The second.\ndef b(n):")
    assert (would_run(project)["baseline"], cost(project)) == ("the source changed", 0)

    renamed = [quick.scaling("c", 4) | {"id": "first"}, quick.scaling("a", 2), quick.scaling("b", 3)]
    assert cost(quick.cells(project, cells=renamed)) == 0

    by_hand = project.replace("scale.py", "def a(n):\n    return n\n", "def a(n):\n    return n * 2\n")
    assert cost(by_hand) == 0
    assert project.hornet("apply").code == 0
    assert all(text in project.read("scale.py") for text in ("# The second.", "n * 2", "n * 3", "n * 4"))


def test_a_check_that_the_saved_change_fails_goes_to_the_model(project, server, after):
    after(last_built)
    server.say(edit("scale.py", "def c(n):\n    return n * 4 if isinstance(n, int) else c(int(n))"))
    assert cost(quick.cells(project, cells=LAST, checks=[{"example": "c('1') == 4"}])) == 1
    assert "'1111'" in server.prompts[-1]
    assert b"int(n)" in project.patch()


def test_force_redoes_one_cell_once(project, after):
    after(built)
    assert "cell:a" not in (steps := would_run(project, "--force", "b"))
    assert "--force" in steps["cell:b"]
    assert [cost(project, "--force", "b"), cost(project), cost(project, "--force", "b")] == [1, 0, 1]
    unknown = project.build(flags=("--force", "z"))
    assert (unknown.code, "a, b, c" in unknown.reason) == (2, True)


def test_another_environment_has_every_check_run_again(project, server):
    checks = [{"file": "calculator.py", "contains": "2 * n"}, {"run": "grep -q yes made"}]
    project.calculator(suite="none", checks=checks, setup=["echo no > made"], limits={"max_turns": 1})
    assert project.build(RIGHT).status == "budget_exhausted"
    assert cost(project.replace("goal.yaml", "echo no", "echo yes")) == 0
    assert project.replace("goal.yaml", "echo yes", "echo never").build().status == "budget_exhausted"
    assert (project.hornet("apply").code, len(server.requests)) == (1, 1)


def test_an_applied_goal_is_up_to_date_while_its_checks_hold(project, after):
    after(built)
    assert project.hornet("apply").code == 0
    assert (would_run(project), cost(project)) == ({}, 0)

    project.replace("scale.py", "n * 2", "n * 2  # mine").write({"new.py": "NEW = 1\n"})
    quick.cells(project, checks=[{"file": "scale.py", "contains": "# mine"}])
    assert (list(would_run(project)), cost(project), would_run(project)) == (["checks"], 0, {})
    assert project.hornet("resume").json["applied"]
    assert project.hornet("apply").json["written"] == []

    assert cost(project.replace("scale.py", "n * 3", "n * 9")) == 1
    assert project.hornet("apply").json["written"] == ["scale.py"]
    assert cost(quick.cells(project, (2, 8, 4))) == 1
    assert project.hornet("apply").code == 0
    assert [line for line in project.read("scale.py").splitlines() if "return" in line] == [
        f"    return {value}" for value in ("n * 2  # mine", "n * 8", "n * 4")
    ]


def test_a_patch_applied_by_hand_counts_and_one_taken_back_costs_nothing(project, after):
    after(last_built)
    project.git("apply", ".hornet/runs/goal/changes.patch")
    assert (cost(project), project.hornet("status").json["applied"]) == (0, True)
    project.write({"scale.py": SCALE})
    assert (cost(project), project.hornet("status").json["applied"]) == (0, False)
    assert project.hornet("apply").json["written"] == ["scale.py"]


def test_an_unchanged_goal_loads_no_step_and_the_users_config_counts_as_a_change(project, tmp_path):
    quick.calculator(project).completed(RIGHT)
    with project.start("build", "goal.yaml", env=project.env | {"PYTHONVERBOSE": "1"}) as process:
        loaded = process.communicate()[1].decode()
    assert process.returncode == 0
    assert "import 'yaml'" in loaded and "import 'doit'" not in loaded

    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text("limits: {test_timeout: 30}")
    assert "== baseline" in project.completed().err
