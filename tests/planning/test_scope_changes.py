"""Edits outside the files that a goal began with: refused, taken, or put to the user."""

import json
from unittest import mock

import pytest

from hornet_pipeline.coding.rewinding import rewind
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.report.validation import validate
from hornet_pipeline.source.scope import Protection, Scope
from support.project import RIGHT, WRONG, edit
from support.revisions import SAYS_TWICE
from support.verdicts import replace, verdicts

HELPER = edit("helpers.py", "def two():\n    return 2")
PYPROJECT = edit("pyproject.toml", '[project]\nname = "calculator"')
WEAKER_TEST = replace("test_calculator.py", "double(0), 0", "0, 0")


def answer(project, text):
    question = project.hornet("questions").json["questions"][-1]
    assert question["choices"] == ["allow", "deny"]
    assert project.hornet("answer", question["id"], "--text", text).code == 0
    return project.hornet("resume")


def concerns(result):
    return [(concern["kind"], concern["path"]) for concern in result.json["concerns"]]


def test_a_guess_widens_and_says_so_and_a_project_with_no_suite_may_get_its_first_pyproject(project):
    result = project.calculator(files=None, suite="none").completed(RIGHT + HELPER + PYPROJECT)
    assert result.json["changed"] == ["calculator.py", "helpers.py", "pyproject.toml"]
    assert (concerns(result), result.json["unproven"]) == ([], False)
    assert "The scope widens to: helpers.py" in result.err
    assert project.write({"notes.txt": "Later."}).completed().json["usage"]["requests"] == 1


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"files": None, "goal": "Make double(n) return twice n. Only calculator.py may change."},
        {"files": None, "goal": "Make double(n) return twice n. Leave helpers.py alone."},
    ],
)
def test_the_users_own_limit_holds_and_a_file_that_is_only_typed_out_again_is_no_edit(project, keys):
    project.write({"helpers.py": "ONE = 1\n"}).calculator(suite="none", **keys)
    retyped = edit("test_calculator.py", project.read("test_calculator.py"))
    result = project.completed(RIGHT + HELPER, retyped + RIGHT)
    assert (verdicts(project)[0], concerns(result)) == ("not_permitted", [("refused_edit", "helpers.py")])


def test_the_model_may_ask_for_a_file(project, server):
    project.write({"helpers.py": "ONE = 1\n"}).calculator(suite="none")
    assert project.build(RIGHT + HELPER, "REQUEST helpers.py: it holds the factor", RIGHT + HELPER).code == 3
    assert "REQUEST path" in server.prompts[1]
    assert "+def two" in project.hornet("diff").json["patch"]
    assert (project.hornet("apply").code, project.read("helpers.py")) == (1, "ONE = 1\n")
    server.stop()
    result = answer(project, "allow")
    assert (result.json["changed"], concerns(result)) == (["calculator.py", "helpers.py"], [])
    assert "ONE = 1" in server.prompts[2]


def test_deny_goes_back_to_the_point_of_asking_and_gives_the_turns_back(project, server):
    project.write({"helpers.py": "ONE = 1\n"}).calculator(suite="none", limits={"max_turns": 4})
    waiting = project.build(WRONG, "REQUEST helpers.py: why not", WRONG + HELPER, RIGHT + HELPER)
    assert waiting.json["usage"]["requests"] == 4
    server.say(RIGHT)
    result = answer(project, "deny")
    assert (result.json["changed"], concerns(result), result.json["usage"]["requests"]) == (
        ["calculator.py"],
        [],
        5,
    )
    assert "n + 2" in server.prompts[4] and "def two" not in server.prompts[4]
    assert (len(verdicts(project)), project.hornet("verify").code) == (3, 0)


def test_a_kill_at_any_write_of_a_deny_leaves_whole_evidence(project, server):
    project.write({"helpers.py": "ONE = 1\n"}).calculator(suite="none", checks=SAYS_TWICE)
    project.build("REQUEST helpers.py: why not", WRONG + HELPER, RIGHT + HELPER)
    project.hornet("answer", "goal", "q-1", "--text", "deny")
    server.respond = lambda body: RIGHT
    run, supersede = Run(project.run_folder()), Records.supersede

    def validating(records, name):
        supersede(records, name)
        validate(Root(project.folder), run)

    with mock.patch.object(Records, "supersede", validating):
        rewind(run.records, "q-1")
    assert project.hornet("resume").json["changed"] == ["calculator.py"]


def test_a_result_that_does_without_the_file_waits_for_no_answer(project):
    project.write({"helpers.py": "ONE = 1\n"}).calculator(suite="none")
    assert project.completed("REQUEST helpers.py: why not", RIGHT).json["questions"] == []


@pytest.mark.parametrize(
    ("asks", "protocol", "offer"),
    [
        ("ASK May I edit helpers.py too?", "text", "REQUEST path"),
        (
            json.dumps({"action": "request_file", "path": "helpers.py", "why": "factor"}),
            "json",
            "request_file",
        ),
    ],
)
def test_other_ways_to_ask_for_a_file_lead_to_the_same_question(project, server, asks, protocol, offer):
    project.write({"helpers.py": "ONE = 1\n"}).calculator(suite="none")
    waiting = project.build(RIGHT + HELPER, asks, flags=["--protocol", protocol, "--max-turns", 2])
    [question] = waiting.json["questions"]
    assert (waiting.code, question["choices"]) == (3, ["allow", "deny"])
    assert "helpers.py" in question["text"] and offer in server.prompts[1]


def ask_about_a_weaker_test(project, **keys):
    waiting = project.calculator(cells=[{"task": "Go."}], **keys).build(RIGHT + WEAKER_TEST)
    assert (waiting.code, "+        self.assertEqual(0, 0)" in waiting.reason) == (3, True)


def test_a_protected_file_is_a_question_and_the_reply_is_kept(project, server):
    ask_about_a_weaker_test(project)
    assert answer(project, "allow").json["changed"] == ["calculator.py", "test_calculator.py"]
    assert (project.hornet("verify").code, len(server.requests)) == (0, 1)


def test_a_guessed_scope_asks_about_a_protected_file_too(project):
    ask_about_a_weaker_test(project, files=None, suite="none")
    assert answer(project, "allow").json["changed"] == ["calculator.py", "test_calculator.py"]


def test_a_glob_opens_no_protected_file_and_one_that_is_denied_is_not_asked_about_again(project, server):
    ask_about_a_weaker_test(project, files=["**"], suite="none")
    server.say(WEAKER_TEST, RIGHT)
    result = answer(project, "deny")
    assert (result.json["changed"], concerns(result)) == (["calculator.py"], [])


def test_a_file_that_git_ignores_is_neither_read_nor_written(project, server):
    project.write({".gitignore": "local.ini\n", "local.ini": "[db]\npassword = hunter2\n"})
    project.calculator(files=["**"], cells=[{"task": "Go."}], suite="none").commit()
    project.completed(RIGHT + edit("local.ini", "[db]\nhost = here"), RIGHT)
    assert (verdicts(project)[0], project.hornet("apply").code) == ("not_permitted", 0)
    assert "hunter2" in project.read("local.ini") and "hunter2" not in "".join(server.prompts)


def test_a_planned_file_that_is_protected_and_stays_unchanged_is_mentioned(project):
    project.write({"pyproject.toml": "", "other.py": "X = 1\n"}).calculator(files=None, goal="Twice, please.")
    plan = json.dumps({"cells": [{"task": "Go.", "files": ["calculator.py", "pyproject.toml"]}]})
    assert concerns(project.completed(plan, RIGHT)) == [("missing", "pyproject.toml")]


def test_a_goal_with_nothing_left_to_do_costs_two_requests(project, server):
    server.respond = lambda request: RIGHT
    project.write({"calculator.py": "def double(n):\n    return 2 * n\n"}).calculator(suite="none")
    for command in (("build", "goal.yaml"), ("resume",)):
        result = project.hornet(*command)
        assert (result.status, "passes already" in result.reason, len(server.requests)) == (
            "no_change",
            True,
            2,
        )
    project.manifest("words.yaml", goal="Make double(2) == 4.", suite="none")
    result = project.build("double(3) == 6\n", file="words.yaml")
    assert (result.status, result.json["usage"]["requests"]) == ("no_change", 2)


def test_judges_are_protected_in_every_language(tree_of):
    judges = [
        "App.Tests/CalcTests.cs",
        "src/test/java/A.java",
        "CalcTest.php",
        "a_test.go",
        "spec/a_spec.rb",
        "a.test.tsx",
        "expected.txt",
        "out.golden",
        "data/expected_output.json",
        "pom.xml",
        "build.gradle.kts",
        "CMakeLists.txt",
        "App/App.csproj",
        "Gemfile",
        "composer.json",
        "ruff.toml",
        "mypy.ini",
        ".eslintrc.json",
        "eslint.config.mjs",
        "tsconfig.json",
        ".golangci.yml",
        "clippy.toml",
        ".rubocop.yml",
    ]
    free = [
        "App/Calc.cs",
        "Contest.java",
        "latest.py",
        "unexpected.py",
        "config.yaml",
        "README.md",
        "build.py",
    ]
    protection = Protection(tree_of(dict.fromkeys(judges + free, "x")))
    assert [path for path in judges + free if protection.covers(path)] == judges
    assert (protection.covers("sub/ruff.toml"), protection.covers("tests/test_new.py")) == (True, False)


OLD = "from calc import double\n\n\ndef test_two():\n    value = double(2)\n    assert value == 4\n"


@pytest.mark.parametrize(
    ("new", "is_addition"),
    [
        (OLD + "\n\ndef test_more():\n    assert double(3) == 6\n", True),
        (OLD + "    assert double(3) == 6\n", True),
        ("import pytest\n" + OLD.replace("import double", "import double, triple"), True),
        (OLD.replace("== 4", "== 2"), False),
        (OLD.replace("    assert", "    return\n    assert"), False),
        (OLD.replace("    assert", "    value = 4\n    assert"), False),
        (OLD.replace("def test", "@pytest.mark.xfail\ndef test"), False),
        (OLD.replace("from calc", "from fake"), False),
    ],
)
def test_a_guessed_scope_takes_additions_to_a_test_file(tree_of, new, is_addition):
    before, after = tree_of({"test_calc.py": OLD}), tree_of({"test_calc.py": new})
    assert Scope(("calc.py",), before, can_widen=True).allows("test_calc.py", after) == is_addition
    assert not Scope(("calc.py",), before).allows("test_calc.py", after)
