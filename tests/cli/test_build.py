"""A goal from manifest to applied patch."""

import hashlib
import os
import pty
import shutil
import subprocess

import pytest

from support.forked import ForkedProject
from support.project import CALCULATOR, RIGHT, WRONG, double, edit, unittest_file
from support.revisions import SAYS_TWICE


@pytest.mark.main_path
def test_the_demo_from_build_to_apply(project, server, tmp_path):
    shutil.copytree(CALCULATOR, project.folder, dirs_exist_ok=True)
    untouched = project.commit().files()

    built = project.completed(RIGHT).json
    assert (built["changed"], built["unproven"], built["reason"]) == (["calculator.py"], False, None)
    assert built["run_dir"] == ".hornet/runs/calculator"
    assert built["cells"] == [{"id": "goal", "status": "ready_for_review", "attempts": 1}]
    assert (built["usage"]["requests"], built["usage"]["tool_calls"]) == (1, 0)
    assert [message["role"] for message in server.requests[0]["messages"]] == ["system", "user"]

    hits = len(server.hits)
    again = project.completed()
    assert (again.json, again.err, len(server.hits)) == (built, "", hits)
    assert project.hornet("status").json.items() >= built.items()

    patch = project.run("diff").out
    assert patch == (project.run_folder("calculator") / "changes.patch").read_text()
    assert project.files() == untouched
    assert project.git("--no-optional-locks", "status", "--porcelain") == b""
    copy = shutil.copytree(CALCULATOR, tmp_path / "copy")
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=copy, check=True)

    assert project.hornet("apply").json["written"] == ["calculator.py"]
    assert (
        project.read("calculator.py")
        == (copy / "calculator.py").read_text()
        == "def double(n):\n    return 2 * n\n"
    )
    assert project.hornet("plan", "goal.yaml").json["files"] == ["calculator.py"]
    assert project.completed().json["applied"]
    assert len(server.hits) == hits


@pytest.mark.main_path
def test_a_pipe_gets_plain_lines_and_every_record_is_there_with_a_format_version(project, server):
    server.say(WRONG, RIGHT)
    result = project.calculator(suite="none").run("build", "goal.yaml")
    assert (result.code, "+    return 2 * n\n" in result.out) == (0, True)
    assert "   pass  double(7) == 14\n" in result.err
    assert not {"\x1b", "\r"} & {*result.out, *result.err}

    returned = project.record("cells/goal/return-manifest.json")
    job = returned["job"]
    names = [
        "goal.json",
        "goal-acceptance.json",
        "recipe-checkpoint.json",
        "goal-status.json",
        "file-index.json",
    ]
    names += ["goal-completion.json", f"{job}/changes.json", returned["verification"], *returned["attempts"]]
    assert [project.record(name)["format_version"] for name in names] == [2] * 10

    code = "def double(n):\n    return 2 * n\n"
    assert returned["files"] == {"calculator.py": hashlib.sha256(code.encode()).hexdigest()}
    [changed] = project.record(f"{job}/changes.json")["files"]
    assert changed["content"] == code
    assert "+    return 2 * n" in changed["diff"]
    assert [project.record(name)["reply"]["text"] for name in returned["attempts"]] == [WRONG, RIGHT]
    assert {check["author"] for check in project.record("goal-acceptance.json")["checks"]} == {"user"}
    for name, digest in project.record("goal-completion.json")["links"].items():
        assert hashlib.sha256((project.run_folder() / name).read_bytes()).hexdigest() == digest


SKIPPABLE = unittest_file("calculator", "test_fast", "'SLOW' not in globals() or self.skipTest('slow')")


@pytest.mark.parametrize(
    ("suite", "status", "told_by_reply"),
    [
        (
            "none",
            "no_change",
            {
                double("return n"): "left the file as it was",
                "I will start on that now.": "held no edit",
            },
        ),
        ("none", "no_change", {RIGHT + edit("extra.py", "x = 1"): "may not change `extra.py`"}),
        (
            "none",
            "budget_exhausted",
            {
                WRONG: "double(7) returned 9, expected 14",
                double("return 2.0 * n"): "returned 14.0, expected 14 (the types differ)",
            },
        ),
        (
            "none",
            "budget_exhausted",
            {edit("calculator.py", "import os\nos._exit(0)\ndef double(n):\n    return 2 * n"): "exits when"},
        ),
        (
            "python -m unittest",
            "budget_exhausted",
            {
                double("return 2.0 * n if n == 2 else 2 * n"): "test_returns_an_integer failed",
                edit("calculator.py", "SLOW = True\n\n\ndef double(n):\n    return 2 * n"): "was skipped",
            },
        ),
    ],
    ids=["no edit", "outside", "value or type", "exit 0", "broken or skipped test"],
)
def test_these_never_complete(project, server, suite, status, told_by_reply):
    untouched = project.write({"test_fast.py": SKIPPABLE}).calculator(suite=suite).files()
    replies = list(told_by_reply)
    result = project.build(*replies, replies[-1], flags=["--max-turns", len(replies) + 1])
    assert (result.code, result.status) == (1, status)
    for told, prompt in zip(told_by_reply.values(), server.prompts[1:], strict=True):
        assert told in prompt
    assert f"hornet resume --max-turns {len(replies) + 11}" in result.reason
    assert not (project.run_folder() / "goal-completion.json").exists()
    assert project.hornet("apply").code == 1
    assert project.files() == untouched


@pytest.mark.main_path
def test_all_four_kinds_of_check_must_hold(project, server):
    project.write({"test_odd.py": unittest_file("calculator", "test_odd", "double(5) == 10")})
    checks = [
        {"file": "calculator.py", "contains": "Twice", "lacks": "TODO", "min_bytes": 40},
        {"example": "calculator.double(None) raises TypeError"},
        {"run": 'python -c "import calculator; print(calculator.double(21))"', "contains": "42"},
        {"test": "test_odd.py::T::test_odd"},
    ]
    replies = [
        RIGHT,
        *(double(f'"""Twice n."""\n    return {code}') for code in ("n", "n + 2", "n + 21", "2 * n")),
    ]
    result = project.calculator(checks=checks).completed(*replies)
    failed = [line.split()[1] for line in result.err.split("\n") if "FAIL" in line]
    assert failed == ["file:", "calculator.double(None)", "run:", "test:"]
    assert result.json["already_failing"] == ["test_odd.py::T::test_odd"]


@pytest.mark.main_path
def test_cells_run_in_order_each_from_the_last_ones_tree(project, server):
    project.write(
        {
            "lib.py": "def old():\n    return 1\n",
            "app.py": "from lib import old\n\n\ndef main():\n    return old()\n",
        }
    )
    project.write(
        {
            "README.md": "Names are short.",
            "test_app.py": unittest_file("app", "test_main", "main() == 1"),
        }
    )
    rename = {
        "id": "lib",
        "task": "Rename it in lib.",
        "files": "lib.py",
        "result": {"of": "lib.new()", "type": "int"},
    }
    follow = {"id": "app", "task": "Use the new name.", "files": "app.py", "reads": ["lib.py", "README.md"]}
    project.manifest(
        goal="Rename old to new.",
        suite="python -m unittest",
        cells=[rename, follow],
        checks=[{"file": "lib.py", "lacks": "old"}],
    )
    result = project.completed(
        edit("lib.py", "def new():\n    return '1'") + "DELETE lib.py::old",
        edit("lib.py", "def new():\n    return 1"),
        edit("lib.py", "def new():\n    return 2"),
        edit("app.py", "from lib import new\n\n\ndef main():\n    return new()"),
    ).json
    assert [(cell["id"], cell["attempts"]) for cell in result["cells"]] == [("lib", 2), ("app", 2)]
    assert "of type str, not int" in server.prompts[1]
    for expected in ("Rename old to new.", "def new():", "Names are short.", "cannot import name 'old'"):
        assert expected in server.prompts[2]
    assert "may not change `lib.py`" in server.prompts[3]
    assert project.record("cells/lib/return-manifest.json")["result"] == {
        "type": "int",
        "of": "lib.new()",
        "value": "1",
    }


def test_a_refactoring_is_unproven_and_a_comment_is_no_change(project, server):
    project.calculator(goal="Tidy double.", checks=[{"example": "double(3) == 3"}], suite="none")
    result = project.completed(double("return n  # tidy"), double("return +n")).json
    assert "only comments or spacing changed" in server.prompts[1]
    assert result["unproven"]
    assert "No check failed on the untouched source" in result["reason"]


def test_a_comment_is_a_change_when_a_check_asks_for_it(project):
    project.calculator(
        goal="Add a notice.", checks=[{"file": "calculator.py", "contains": "# MIT"}], suite="none"
    )
    assert not project.completed(double("return n  # MIT")).json["unproven"]


def test_without_isolation_nothing_runs_and_nothing_is_bought(project, server, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    project.env["PATH"] = str(tmp_path / "bin")
    result = project.calculator().build(RIGHT)
    assert (result.code, result.status, server.requests) == (5, "paused", [])
    assert "apt-get install bubblewrap" in result.reason


def test_bad_usage_is_one_json_object_and_writes_nothing(project):
    project.write({"bad.yaml": "goal: g\nfile: a.py\n"})
    for arguments, cause in (
        (["build", "bad.yaml"], "bad.yaml:2: file is not a known key"),
        (["build", "absent.yaml"], "absent.yaml: No such file"),
        (["build", "."], "bad.yaml:2: file is not a known key"),
        (["build", ".."], "a folder with no .yaml file"),
        (["build", "bad.yaml", "--jobs", "0"], "--jobs"),
        (["apply", "--all", "--undo"], "undone together"),
        (["build", "bad.yaml", "--max-turns", "0"], "--max-turns"),
        (["biuld"], "No such command"),
        (["resume"], "There is no run"),
    ):
        result = project.hornet(*arguments)
        assert (result.code, result.status) == (2, "error")
        assert cause in result.reason
    assert os.listdir(project.folder) == ["bad.yaml"]


def test_several_goals_names_and_roots(project, server, tmp_path):
    keys = {"suite": "none", "checks": SAYS_TWICE, "limits": {"max_turns": 1}}
    project.calculator("a.yaml", **keys).calculator("b.yaml", **keys)
    server.say(RIGHT, WRONG)
    both = project.hornet("build", "a.yaml", "b.yaml")
    assert (both.code, [run["status"] for run in both.json["runs"]]) == (1, ["completed", "budget_exhausted"])

    assert "Name one: a, b" in project.hornet("diff").reason
    assert [line.split()[:2] for line in project.run("status").out.splitlines()[1:]] == [
        ["a", "completed"],
        ["b", "budget_exhausted"],
    ]
    (project.folder / "below").mkdir()
    assert project.hornet("status", "a", cwd=project.folder / "below").status == "completed"
    assert project.hornet("--root", project.folder, "status", "b.yaml", cwd=tmp_path).json["name"] == "b"

    taken = project.calculator("c.yaml", name="a").build(file="c.yaml")
    assert taken.code == 2
    assert "belongs to" in taken.reason


def test_a_terminal_shows_tokens_and_colour_and_obeys_no_escape_from_the_model(project, server):
    server.say("\x1b]0;owned\x07" + WRONG, RIGHT)
    leader, follower = pty.openpty()
    shown = b""
    with project.calculator(suite="none").start(
        "build", "goal.yaml", stdout=follower, stderr=follower
    ) as process:
        os.close(follower)
        with open(leader, "rb", buffering=0) as screen, pytest.raises(OSError, match="Input/output"):
            while True:
                shown += screen.read(4096)
    assert process.returncode == 0
    for expected in (
        b"== baseline",
        b"attempt 2: repair",
        b"| ",
        b"n + 2",
        b"FAIL",
        b"\x1b[32m+    return 2 * n",
        b"Next: hornet apply",
    ):
        assert expected in shown
    assert b"\x1b]0;" not in shown


def test_the_version(project):
    assert project.run("--version").out.startswith("hornet 0.")


def test_state_that_came_with_a_clone_is_refused(project, server, tmp_path):
    project.calculator(suite="none", checks=SAYS_TWICE).commit().build("ASK Why?")
    project.git("add", "--force", ".hornet")
    project.commit().git("clone", "-q", ".", tmp_path / "clone")
    clone = ForkedProject(tmp_path / "clone", server, project.forker)
    for arguments in (["build", "goal.yaml"], ["resume"], ["status"]):
        result = clone.hornet(*arguments)
        assert (result.code, "git rm -r .hornet" in result.reason) == (2, True)
    clone.env["HORNET_TRUST_STATE"] = "1"
    assert clone.hornet("resume").status == "waiting_for_user"
