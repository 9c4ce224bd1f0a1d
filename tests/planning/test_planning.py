"""Scope, plans and the commands that take a goal in plain words."""

import json
import shutil

import pytest
import yaml

from support.project import CALCULATOR, RIGHT, edit
from support.scripted import Say

LIMITS = "--max-cells 1 --max-turns 30 --max-tools 40 --cell-turns 10 --cell-tools 16"
LIMITS += " --context-chars 16000 --max-tokens 2048 --timeout 120"
NO_SUITE = {".hornet.yaml": "suite: none"}
SLUG = edit("slug.py", 'def slugify(text):\n    return text.lower().replace(" ", "-")')
CLI = edit("cli.py", "import sys\nfrom slug import slugify\n\n\ndef main():\n    print(slugify(sys.argv[1]))")


def plan(*cells):
    return json.dumps({"cells": [{"files": files.split(), "task": task} for files, task in cells]})


@pytest.fixture
def slugs(project):
    shutil.copytree(CALCULATOR.with_name("slugs"), project.folder, dirs_exist_ok=True)
    return project.write(NO_SUITE)


def test_autowork_saves_an_ordinary_manifest_and_builds_it(project, tmp_path, server):
    shutil.copytree(CALCULATOR, project.folder, dirs_exist_ok=True)
    text = project.write(NO_SUITE).read("demo-goal.txt")
    write = {"action": "write", "path": "calculator.py", "content": "def double(n):\n    return n + n\n"}
    server.say(json.dumps({"actions": [write]}))
    del project.env["HORNET_BASE_URL"]
    command = ["--root", project.folder.name, "autowork", "--goal-file", "demo-goal.txt", "--model", "M"]
    command += ["--base-url", server.url, "--protocol", "lmstudio-json", *LIMITS.split()]

    result = project.hornet(*command, cwd=tmp_path)
    assert (result.code, result.json["changed"], result.json["usage"]["requests"]) == (
        0,
        ["calculator.py"],
        1,
    )
    assert server.requests[0]["response_format"]["type"] == "json_schema"
    assert "Check from the goal's text: double(7) == 14\n" in result.err
    assert result.err.index("May change, from the goal's words: calculator.py") < result.err.index("== cell")
    saved = project.read("demo-goal.yaml")
    assert yaml.safe_load(saved) == {"goal": text.strip(), "source": "."}

    # As PowerShell's redirect saves it.
    project.write({"demo-goal.txt": text.replace("\n", " \r\n").encode("utf-16")})
    for again in (project.hornet(*command, cwd=tmp_path), project.hornet("build", "demo-goal.yaml")):
        assert again.json | {"behaviour": None} == result.json | {"behaviour": None}

    project.write({"demo-goal.txt": "Now: 'double(4) == 8' {{ too }} #1"})
    server.say(Say(status=401))
    assert project.hornet(*command, cwd=tmp_path).json["name"] == "demo-goal-2"
    assert project.read("demo-goal.yaml") == saved
    assert "Now: 'double(4) == 8' {{ too }} #1" in server.prompts[-1]


@pytest.mark.main_path
def test_autowork_writes_nothing_for_bad_input(project):
    project.write({"empty.txt": " \n"})
    for arguments, cause in (
        ([], "--goal-file"),
        (["--goal-file", "empty.txt"], "empty.txt is empty"),
        (["--goal-file", "absent.txt"], "No such file"),
        (["--goal", "Fix it", "--file", "../x.py"], "inside the source"),
        (["--goal", "word " * 200, "--context-chars", 1000], "context_chars is 1000"),
    ):
        result = project.hornet("autowork", *arguments)
        assert (result.code, cause in result.reason) == (2, True), result.out
    assert [path.name for path in project.folder.iterdir()] == ["empty.txt"]


def test_work_is_one_cell_with_no_planner(slugs, server):
    server.say(SLUG + CLI)
    result = slugs.hornet("work", "--goal", 'Print the slug in cli.py, with slugify("A b") == "a-b".')
    assert (result.json["name"], result.json["changed"]) == ("print-the-slug-in-cli", ["cli.py", "slug.py"])
    assert (result.code, len(server.requests)) == (0, 1)


def test_a_three_cell_plan_is_printed_then_built_with_no_new_planning(slugs, server):
    goal = yaml.safe_load(slugs.read("goal.yaml"))
    goal |= {
        "files": ["slug.py", "cli.py", "NEWS.md"],
        "model": {"name": "coder", "planner": "thinker"},
    }
    server.say(plan(("slug.py", "Hyphens"), ("NEWS.md test_slug.py", "Announce it"), ("cli.py", "Print it")))
    printed = yaml.safe_load(slugs.manifest(**goal).run("plan", "goal.yaml").out)
    assert [(cell["id"], cell["files"], cell.get("reads")) for cell in printed["cells"]] == [
        ("1-slug", ["slug.py"], None),
        ("2-news", ["NEWS.md"], ["slug.py"]),
        ("3-cli", ["cli.py"], ["slug.py", "NEWS.md"]),
    ]
    assert [body["model"] for body in server.requests] == ["thinker"]

    slugs.write({"unrelated.txt": "An edit to the source keeps the plan."})
    lower_only = edit("slug.py", "def slugify(text):\n    return text.casefold()")
    result = slugs.completed(lower_only, SLUG, edit("NEWS.md", "Slugs have hyphens."), CLI).json
    assert [cell["attempts"] for cell in result["cells"]] == [2, 1, 1]
    assert all(goal["goal"] in prompt for prompt in server.prompts)
    assert [body["model"] for body in server.requests[1:]] == ["coder"] * 4

    # Pasted in, the plan is a valid manifest, and the work already done is kept.
    assert slugs.manifest(**goal | printed).completed().json["usage"] == result["usage"]


@pytest.mark.parametrize(
    "reply",
    [
        "I would start with slug.py.",
        '{"cells": [{"task": 1}]}',
        plan(("slug.py", "a"), ("cli.py", "b"), ("slug.py", "c")),
    ],
    ids=["prose", "wrong shape", "too many cells"],
)
def test_an_unusable_plan_falls_back_to_one_cell(slugs, server, reply):
    server.say(reply)
    checks = [{"file": "slug.py", "contains": "-"}]
    slugs.manifest(goal="Add hyphens.", files=["slug.py", "cli.py"], checks=checks)
    cells = slugs.hornet("plan", "goal.yaml", "--max-cells", 2).json["cells"]
    assert [(cell["id"], cell["files"]) for cell in cells] == [("goal", ["slug.py", "cli.py"])]


def test_the_planner_counts_against_the_turns_and_the_last_cell_may_mend_an_earlier_ones_file(slugs, server):
    half = edit(
        "slug.py", 'def slugify(text):\n    return text.lower().replace(" ", "-", 2 * (text != "A b"))'
    )
    result = slugs.build(plan(("slug.py", "Hyphens"), ("cli.py", "Print it")), half, flags=["--max-turns", 2])
    assert result.status == "budget_exhausted"
    assert [cell["status"] for cell in result.json["cells"]] == ["ready_for_review", "budget_exhausted"]
    slugs.completed(CLI, SLUG, flags=["--max-turns", 4])
    assert "Fix slug.py or cli.py" in server.prompts[-1]


def test_the_planner_finds_the_scope_from_a_ranked_outline(project, server):
    project.calculator(goal="Doubling gives the wrong amount.", files=None, suite="none")
    project.write(
        {f"other/m{n}.py": f"def f{n}(): ..." for n in range(60)} | {"zz/amount.py": "def total(): ..."}
    )
    server.say(plan(("calculator.py test_calculator.py ../x.py", "Fix it")))
    result = project.hornet("plan", "goal.yaml")
    outline = server.prompts[0]
    assert outline.index("zz/amount.py: total") < outline.index("calculator.py: double")
    assert "test_calculator.py" not in outline
    assert len(outline) < 1500
    assert "May change, from the planner: calculator.py\n" in result.err


def test_a_goal_that_needs_a_protected_file_asks_for_it(project, server):
    project.calculator(
        goal="Fix double(n). Add a case to test_calculator.py.", files=None, limits={"max_cells": 1}
    )
    case = edit(
        "test_calculator.py",
        "class DoubleTest:\n    def test_four(self):\n        self.assertEqual(double(4), 8)",
    )
    [question] = project.build(RIGHT + case).json["questions"]
    assert question["choices"] == ["allow", "deny"]
    denied = project.copy("denied")
    denied.hornet("answer", "goal", "q-1", "--text", "deny")
    server.respond = lambda body: RIGHT + case if "may not change" not in server.prompts[-1] else RIGHT
    assert denied.hornet("resume").json["changed"] == ["calculator.py"]
    project.hornet("answer", "goal", "q-1", "--text", "allow")
    assert project.hornet("resume").json["changed"] == ["calculator.py", "test_calculator.py"]


def test_the_native_protocol_carries_the_same_actions(project, server):
    calls = [
        ("read", {"argument": "test_calculator.py"}),
        ("replace", {"path": "calculator.py", "search": "return n", "replacement": "return 2 * n"}),
    ]
    result = project.calculator(model={"protocol": "native"}, suite="none").completed(
        *(Say(tool_calls=(call,), finish="tool_calls") for call in calls)
    )
    assert "write" in [tool["function"]["name"] for tool in server.requests[0]["tools"]]
    assert "def test_zero" in server.prompts[1]
    assert result.json["usage"]["tool_calls"] == 1


def test_work_needs_no_planner_even_when_the_goal_names_no_file(slugs, server):
    server.say("assert slugify('A b') == 'a-b'", SLUG)
    result = slugs.hornet("work", "--goal", "Spaces should become hyphens.")
    assert (result.code, result.json["changed"]) == (0, ["slug.py"])
    assert "def test_lower_case" not in server.prompts[1]
