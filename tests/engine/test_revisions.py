import pytest
import yaml

from support import quick
from support.prepared import completed
from support.project import EXAMPLES, RIGHT, double, edit
from support.revisions import ADD_TRIPLE, HALF, TRIPLE, built_calculator, evidence, revise

pytestmark = pytest.mark.slow

NAMED = [{"id": "seven", "example": "double(7) == 14"}, {"id": "zero", "example": "double(0) == 0"}]
TRIPLING = {"goal": ADD_TRIPLE, "files": ["calculator.py"], "parent": "goal.yaml"}
HALVING = {
    "goal": "Add half(n).",
    "files": ["half.py"],
    "checks": [{"file": "half.py", "contains": "n // 2"}],
}


def built(project):
    project.write({"rates.py": "def rate():\n    return 'IMPORTED'\n", "notes.md": "UNRELATED\n"})
    project.write({"report.py": "from rates import rate\n\n\ndef line():\n    return rate()\n"})
    built_calculator(project, checks=[*NAMED, EXAMPLES[0]])


def test_a_chain_of_three_is_built_shown_applied_undone_and_built_again(project, server):
    quick.calculator(project, suite="true").manifest("triple.yaml", **TRIPLING).manifest(
        "half.yaml", **HALVING, parent="triple.yaml"
    )
    before = project.commit().files()

    result = project.completed(RIGHT, TRIPLE, HALF, file="half.yaml")

    assert (result.json["chain"], result.json["changed"]) == (["goal", "triple", "half"], ["half.py"])
    assert "return 2 * n" in server.prompts[1]
    assert project.record("goal.json", "half")["parent"]["name"] == "triple"
    assert project.record("baseline.json", "half")["suite"]["command"] == "true"
    frozen = project.record("goal-acceptance.json", "half")["checks"]
    assert sorted(str(check["inherited_from"]) for check in frozen) == ["None", "goal", "triple"]
    assert "goal -> triple -> half" in project.run("status", "half").out
    files = project.hornet("goal-files", "half").json["files"]
    assert {file["path"]: file["revision"] for file in files} == {
        "calculator.py": "triple",
        "half.py": "half",
    }

    # The revisions' manifests were no part of their ancestors' snapshots, so nothing is stale now.
    again = project.hornet("build", "--dry-run", "goal.yaml", "triple.yaml", "half.yaml").json
    assert [run["steps"] for run in again["runs"]] == [[], [], []]
    assert project.files() == before

    changed = project.copy("changed")
    assert project.hornet("apply", "half").json["runs_written"] == ["goal", "triple", "half"]
    assert "return 2 * n" in project.read("calculator.py")
    assert "return 3 * n" in project.read("calculator.py")
    assert project.hornet("build", "goal.yaml", "triple.yaml", "half.yaml").code == 0
    assert project.hornet("apply", "half", "--undo").code == 0
    assert project.files() == before

    # An ancestor that has changed is built again, without the model.
    quick.calculator(changed, suite="true", checks=[{"example": "double(50) == 100"}])
    refused = changed.hornet("apply", "half")
    assert (refused.code, "hornet build half.yaml" in refused.reason) == (1, True)
    changed.completed(file="half.yaml")
    assert "double(50) == 100" in str(changed.record("goal-acceptance.json", "half"))
    assert len(server.requests) == 3


def test_breaking_an_ancestors_check_is_not_completed_and_its_evidence_stays(project, server, after):
    parent = evidence(after(built))
    breaking = edit("calculator.py", "def double(n):\n    return n\n\n\ndef triple(n):\n    return 3 * n")

    result = revise(project, breaking, flags=["--max-turns", "1"])

    assert (result.code, result.status) == (1, "budget_exhausted")
    assert project.hornet("apply", "triple").code == 1
    server.say(RIGHT)
    assert project.hornet("resume", "triple", "--max-turns", "2").status == "completed"
    assert "double(-3)" in server.prompts[-1]
    assert evidence(project) == parent
    assert project.hornet("verify", "goal").json["verified"]


def test_reusing_an_id_or_restating_a_check_does_not_weaken_it(project, after):
    after(built)
    own = [{"id": "seven", "example": "triple(1) == 3"}]
    project.manifest(
        "triple.yaml", **TRIPLING | {"goal": "Add triple. Keep double(-3) == -6.", "checks": own}
    )

    project.completed(TRIPLE, file="triple.yaml")

    frozen = project.record("goal-acceptance.json", "triple")["checks"]
    assert {check["target"]: check["inherited_from"] for check in frozen} == {
        "double(7) == 14": "goal",
        "double(0) == 0": "goal",
        "double(-3) == -6": "goal",
        "triple(1) == 3": None,
    }


def test_a_retired_check_stays_retired(project, server, after):
    after(built)
    capped = {"goal": "Cap the result at 10: double(9) == 10.", "name": "cap"}

    misspelt = revise(project, **capped, flags=["--retire", "sevn"])
    assert misspelt.code == 2
    assert "seven  double(7) == 14" in misspelt.reason
    assert not (project.folder / "cap.yaml").exists()

    reply = double("return min(2 * n, 10)")
    assert revise(project, reply, **capped, flags=["--retire", "seven"]).status == "completed"
    project.manifest("half.yaml", **HALVING, parent="cap.yaml").completed(HALF, file="half.yaml")
    ids = [check["id"] for check in project.record("goal-acceptance.json", "half")["checks"]]
    assert ("zero" in ids, "seven" in ids) == (True, False)

    # Were the parent held to the retired check, building it would undo its revision.
    project.hornet("apply", "half")
    assert project.hornet("build", "goal.yaml", "cap.yaml", "half.yaml").code == 0
    assert len(server.requests) == 3


def test_a_retired_test_may_break(project):
    built_calculator(project, suite="python -m unittest", checks=NAMED[:1])
    flags = ["--retire", "test_calculator.py::DoubleTest::test_zero"]
    reply = double("return 2 * n or 1")
    assert revise(project, reply, goal="Never 0: double(0) == 1.", flags=flags).status == "completed"


def test_an_applied_parent_gives_way_to_the_current_source(project, server, after):
    after(completed).hornet("apply")
    project.write({"calculator.py": "# mine\n" + project.read("calculator.py")})
    project.manifest("half.yaml", **HALVING, parent="goal.yaml")

    assert revise(project, TRIPLE).status == "completed"
    assert "# mine" in server.prompts[-1]

    project.write({"calculator.py": project.read("calculator.py").removeprefix("# mine\n")})
    project.completed(HALF, file="half.yaml")
    assert project.hornet("apply", "half").json["runs_written"] == ["half"]
    refused = project.hornet("apply", "goal", "--undo")
    assert (refused.code, "hornet apply half --undo" in refused.reason) == (1, True)


def test_a_parent_that_was_applied_and_put_back_is_brought_along_again(project, after):
    after(completed).commit().hornet("apply")
    project.git("checkout", "calculator.py")

    assert revise(project, TRIPLE).status == "completed"
    assert project.hornet("apply", "triple").json["runs_written"] == ["goal", "triple"]


def test_a_revision_sees_its_own_files_and_what_it_declares(project, server, after):
    after(built)
    # Written after the parent's snapshot was taken.
    project.write({"spec.md": "DECLARED\n", "report.py": project.read("report.py") + "# later\n"})
    reply = edit("report.py", "def size():\n    return len(rate())")

    goal = "Add size(), the length of rate(): size() == 8."
    result = revise(project, reply, goal=goal, file="report.py", flags=["--var", "reads=spec.md"])

    assert result.status == "completed"
    assert "without your later edits to report.py" in result.err
    words = ("def line", "DECLARED", "IMPORTED", "UNRELATED", "double(7)", "# later")
    assert [word for word in words if word in server.prompts[-1]] == ["def line", "DECLARED"]


def test_the_advice_after_a_conflict_leads_out_of_it(project, server):
    quick.calculator(project.write({"half.py": "def half(n):\n    return n\n"}))
    project.manifest("half.yaml", **HALVING, parent="goal.yaml").completed(RIGHT, HALF, file="half.yaml")
    project.write({"half.py": "def half(n):\n    return n + 0\n"})

    advice = project.hornet("apply", "half").reason.rpartition("hornet ")[2].split()
    server.say(HALF)

    assert project.hornet(*advice).code == 0
    assert project.hornet("apply", "half").json["runs_written"] == ["goal", "half"]


def test_a_parent_that_does_not_complete_stops_its_revision(project, server):
    quick.calculator(project).manifest("triple.yaml", **TRIPLING)
    result = project.build(double("return 0"), file="triple.yaml", flags=["--max-turns", "1"])
    assert (result.code, result.json["name"], len(server.requests)) == (1, "goal", 1)


def test_a_cycle_is_an_error(project):
    project.calculator(parent="triple.yaml").manifest("triple.yaml", **TRIPLING)
    result = project.build()
    assert (result.code, "goal.yaml -> triple.yaml -> goal.yaml" in result.reason) == (2, True)
    assert not project.run_folder().exists()


def test_revise_saves_beside_its_parent_and_remembers_its_choices(project, server):
    del project.env["HORNET_BASE_URL"]
    quick.calculator(project, "goals/first.yaml", source="..")
    project.completed(RIGHT, file="goals/first.yaml", flags=["--base-url", server.url, "--model", "small"])
    goal = f'{ADD_TRIPLE}\nSay: "{{{{ it }}}}" # isn\'t {{% raw'
    command = ("revise", "--goal", goal, "--file", "calculator.py")
    server.say(TRIPLE)

    result = project.hornet(*command)

    assert result.json["manifest"] == "goals/add-triple-n-so-that.yaml"
    saved = yaml.safe_load(project.read(result.json["manifest"]))
    assert saved == {"parent": "first.yaml", "goal": goal, "files": ["calculator.py"]}
    assert (server.requests[-1]["model"], goal in server.prompts[-1]) == ("small", True)
    assert project.hornet(*command, "first").json["manifest"] == result.json["manifest"]
    assert project.hornet(*command).code == 2  # there are two runs now

    project.env["HORNET_MODEL"] = "large"
    revise(project, HALF, run="first", goal="Add half: half(8) == 4.", file="half.py", name="half")
    assert [request["model"] for request in server.requests] == ["small", "small", "large"]
