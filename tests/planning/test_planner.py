"""The planner's searches, the agent's plan, skipped cells, and files that a goal only cites."""

import json

import pytest

from support.project import RIGHT, edit
from support.scripted import Say

VAGUE = "Doubling gives the wrong amount."


def plan(*paths):
    return json.dumps({"cells": [{"files": [path], "task": f"See to {path}."} for path in paths]})


def states(result):
    return [(cell["status"], cell["attempts"]) for cell in result.json["cells"]]


@pytest.fixture
def vague(project):
    project.write({"other.py": "X = 1\n", "long.txt": "A line of text.\n" * 2000})
    return project.calculator(goal=VAGUE, files=None, suite="none")


def test_the_planner_searches_in_any_form_and_a_stop_buys_no_reply_twice(vague, server):
    first = json.dumps({"cells": [], "search": ["FIND def double", "RUN touch ran"]})
    server.say(first, "READ other.py\nLIST .", Say(status=401))
    assert vague.hornet("plan", "goal.yaml").code != 0
    server.say(Say(tool_calls=(("read", {"path": "long.txt"}),)), plan("calculator.py"))
    result = vague.hornet("plan", "goal.yaml", "--context-chars", 2500)
    assert (result.json["files"], result.json["usage"]["requests"]) == (["calculator.py"], 4)
    last = server.prompts[-1]
    assert "calculator.py:1:def double" in last and "X = 1" in last and "(cut short)" in last
    assert "RUN" not in last and "No more searches" in last and len(last) <= 2500
    schemas = [body["response_format"]["json_schema"]["schema"] for body in server.requests]
    assert ["search" in schema["properties"] for schema in (schemas[0], schemas[-1])] == [True, False]


@pytest.mark.parametrize(("flags", "requests"), [([], 5), (["--max-tools", 0], 2), (["--max-turns", 4], 3)])
def test_searching_is_bounded(vague, server, flags, requests):
    server.respond = lambda body: f"FIND word{len(server.requests)}"
    assert (vague.build(flags=flags).status, len(server.requests)) == ("failed", requests)


def test_the_agent_needs_no_planner_and_no_files(project, server):
    project.manifest(goal="Write a program with which triple(2) == 6.", strategy="agent")
    made = project.hornet("plan", "goal.yaml").json
    assert (made["files"], [cell["id"] for cell in made["cells"]], server.requests) == (["**"], ["goal"], [])
    triple = edit("maths.py", "def triple(n):\n    return 3 * n")
    assert project.completed(triple, flags=["--strategy", "direct"]).json["unproven"] is False


def test_the_agents_guess_is_one_cell_however_many_files_it_has(vague, server):
    vague.calculator(goal="Mend calculator.py and other.py.", files=None, strategy="agent", suite="none")
    made = vague.hornet("plan", "goal.yaml").json
    assert (made["files"], len(made["cells"]), server.requests) == (["calculator.py", "other.py"], 1, [])


@pytest.mark.parametrize(
    ("paths", "replies", "expected"),
    [
        (
            ("other.py", "calculator.py"),
            [edit("other.py", "# Fine.\nX = 1"), RIGHT],
            ["skipped", "ready_for_review"],
        ),
        (("calculator.py", "new.py"), [RIGHT, "No change is needed here."], ["ready_for_review", "skipped"]),
    ],
)
def test_a_cell_with_nothing_to_do_costs_one_request_and_no_doubt(vague, paths, replies, expected):
    result = vague.completed(plan(*paths), *replies)
    assert states(result) == [(status, 1) for status in expected]
    assert (result.json["changed"], result.json["unproven"]) == (["calculator.py"], False)
    assert "skipped, 1 attempt" in vague.run("status").out


def test_a_check_does_not_hold_up_a_cell_whose_file_is_not_to_blame(vague):
    files = {"calculator.py": "from a import K\n\n\ndef double(n):\n    return K * n\n", "zed.py": "K = 1\n"}
    vague.write(files | {"a.py": "from zed import K\n"})
    result = vague.completed(plan("calculator.py", "zed.py"), "It is fine as it is.", edit("zed.py", "K = 2"))
    assert states(result) == [("skipped", 1), ("ready_for_review", 1)]


def test_chat_and_a_copy_of_the_bug_are_not_taken_for_nothing_to_do(vague):
    copy = edit("calculator.py", vague.read("calculator.py"))
    replies = copy, RIGHT, "Sure, I will.", edit("other.py", "X = 2")
    assert (
        states(vague.completed(plan("calculator.py", "other.py"), *replies)) == [("ready_for_review", 2)] * 2
    )


def test_the_goal_must_still_change_something(vague, server):
    server.respond = lambda body: "Nothing to do."
    result = vague.build(plan("other.py", "calculator.py"), flags=["--cell-turns", 3])
    assert (result.status, result.json["changed"]) == ("budget_exhausted", [])


def test_what_the_goals_words_ask_for_stays_due(vague, server):
    vague.calculator(goal="Fix calculator.py, and update other.py.", files=None, suite="none")
    server.respond = lambda body: "No change is needed."
    result = vague.completed(plan("calculator.py", "other.py"), RIGHT)
    assert [(each["kind"], each["path"]) for each in result.json["concerns"]] == [("missing", "other.py")]


def test_a_cited_file_is_shown_and_is_not_the_scope(project, server):
    project.write({"AGENTS.md": "Every function has a docstring that ends with a star.\n"})
    check = {"run": "grep -q 'n. [*]' calculator.py"}
    project.calculator(
        goal="Add the docstring that AGENTS.md requires.", files=None, checks=[check], suite="none"
    )
    result = project.completed(edit("calculator.py", 'def double(n):\n    """Gives n. *"""\n    return n'))
    assert (result.json["changed"], result.json["unproven"]) == (["calculator.py"], False)
    assert "May change, from the goal's words: calculator.py\n" in result.err
    assert "ends with a star" in server.prompts[0]
