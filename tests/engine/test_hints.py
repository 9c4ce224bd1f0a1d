"""Advice for the model, to a run that has stopped and to one that is being built."""

import json

import pytest

from hornet_pipeline.engine import steering
from hornet_pipeline.evidence.root import Root
from support import quick
from support.forked import KILLED
from support.prepared import completed, stopped
from support.project import RIGHT, WRONG, double, edit

pytestmark = pytest.mark.slow

ADVICE = "Multiply, {{ do not }} add. <b>\x1b[2J"
ONE_TURN = ["--max-turns", "1"]


def post_hint(project, text):
    """While the server answers, the build holds the run."""
    root = Root(project.folder)
    assert steering.hint(root, root.run("goal"), text)


def test_a_hint_renews_the_budget_once_and_the_best_attempt_is_kept(project, server):
    closest = double("return abs(2 * n)")
    first = project.calculator(suite="none").build(closest, WRONG, flags=["--max-turns", "2"])
    assert (first.status, "hornet hint --text" in first.reason) == ("budget_exhausted", True)
    assert project.hornet("hint", "--text", "First.").json["hints"] == [{"text": "First.", "seen": False}]
    assert "hornet resume" in project.run("hint", "goal", "--text", ADVICE).out
    steps = project.hornet("build", "goal.yaml", "--dry-run").json["steps"]
    assert steps[0] == {"step": "cell:goal", "why": "it has not finished yet"}

    server.say(*(double(f"return {k} * n") for k in (3, 4)))
    resumed = project.hornet("resume")

    assert (resumed.status, len(server.requests)) == ("budget_exhausted", 4)
    assert "Hint 2 goes to the model" in resumed.err
    assert "abs(2 * n)" in server.prompts[2]
    assert all(f"First.\nHint 2 from the user: {ADVICE}" in prompt for prompt in server.prompts[2:])
    assert (project.hornet("resume").code, len(server.requests)) == (1, 4)

    project.hornet("hint", "--text", "Twice.")
    result = project.completed(RIGHT, flags=ONE_TURN)
    assert [hint["seen"] for hint in result.json["hints"]] == [True] * 3
    assert result.json["usage"]["requests"] == 5
    shown = project.run("status").out
    assert ("Hint 3: Twice." in shown, "\x1b" in shown) == (True, False)
    assert project.hornet("report").code == 0
    assert "add. &lt;b&gt;" in (project.run_folder() / "report.html").read_text()
    assert "Hint 3 goes to the model" in (project.folder / ".hornet/events/goal.jsonl").read_text()
    assert "hints/0003.json" in project.record("goal-completion.json")["links"]

    refused = project.hornet("hint", "--text", "More.")
    assert (refused.code, "hornet revise goal --feedback" in refused.reason) == (2, True)


def test_a_hint_that_cannot_be_used_is_refused(project, after):
    after(stopped)
    for text, cause in ((" \n", "is empty"), ("x" * 4001, "has 4001 characters"), ("a\udcff", "not text")):
        result = project.hornet("hint", "--text", text)
        assert (result.code, cause in result.reason) == (2, True)
    assert project.hornet("status").json["hints"] == []


def test_a_kill_while_hints_are_taken_in_loses_none_and_renews_once(project, server, after):
    after(stopped)
    for text in ("First.", "Second."):
        project.hornet("hint", "--text", text)
    for name in ("0001", "0002"):  # the record is written, and the message is still in the inbox
        result = project.hornet("resume", write=("after", []))
        assert (result.code, result.writes[-1].endswith(f"hints/{name}.json")) == (KILLED, True)
        assert [hint["text"] for hint in project.hornet("status").json["hints"]] == ["First.", "Second."]
    server.say(double("return 3 * n"))
    assert [project.hornet("resume").code for _ in range(2)] == [1, 1]
    assert (len(server.requests), server.prompts[1].count("from the user")) == (2, 2)


def test_a_running_build_takes_a_hint_within_its_limits_and_one_during_its_last_request_too(project, server):
    hints = {1: ADVICE, 2: "Twice."}

    def respond(request):
        if (number := len(server.requests)) in hints:
            post_hint(project, hints[number])
        return RIGHT if number == 3 else double(f"return n + {number}")

    server.respond = respond
    assert "Hint 1 goes to the model" in quick.calculator(project).completed(flags=["--max-turns", "2"]).err
    assert [(ADVICE in prompt, "Twice." in prompt) for prompt in server.prompts] == [
        (False, False),
        (True, False),
        (True, True),
    ]
    assert [project.record(f"hints/000{number}.json")["renews_budget"] for number in hints] == [False, True]


def test_a_hint_that_came_too_late_is_said_to_be_unseen(project, server):
    def respond(request):
        post_hint(project, ADVICE)
        return RIGHT

    server.respond = respond
    shown = quick.calculator(project).run("build", "goal.yaml").out
    assert ("Hint 1, not seen by the model" in shown, "hornet revise --feedback" in shown) == (True, True)
    assert "goes to the model" not in project.completed().err
    assert project.hornet("verify").code == 0


def test_a_model_that_found_nothing_to_do_goes_on_after_a_hint(project, server):
    quick.calculator(project).write({"calculator.py": "def double(n):\n    return 2 * n\n"})
    result = project.build(RIGHT, RIGHT)
    assert (result.status, "hornet hint" in result.reason) == ("no_change", True)
    project.hornet("hint", "--text", "Take text too.")
    server.say(RIGHT, double("return 2 * int(n)"))
    assert project.hornet("resume").status == "completed"


def test_a_hint_renews_the_operations_too(project, server):
    look = "READ calculator.py"
    result = quick.calculator(project).build(look, "LIST .", "FIND double", flags=["--max-tools", "1"])
    assert "used its operations" in result.reason
    project.hornet("hint", "--text", ADVICE)
    server.say(RIGHT)
    assert project.hornet("resume").status == "completed"


def test_a_hint_shows_the_files_that_it_names_and_opens_none(project, server, after):
    after(stopped)
    project.hornet("hint", "--text", "See rules.md.")
    server.say(edit("docs/rules.md", "None."))
    assert project.hornet("resume").json["changed"] == ["calculator.py"]
    assert all(text in server.prompts[1] for text in ("docs/rules.md (read only)", "RULES"))


def test_the_reply_is_not_started_for_the_model_after_a_hint(project, server):
    server.can = {"continue"}
    server.pages["/v1/models"] = {"data": [{"id": "coder"}]}
    stub = (
        f'def double(n):\n    """{"Twice n, for any whole number. " * 5}"""\n    raise NotImplementedError\n'
    )
    quick.calculator(project.write({"calculator.py": stub})).build("\n    ???\n```", flags=ONE_TURN)
    project.hornet("hint", "--text", "Import operator.")
    project.completed(RIGHT)
    assert [request["messages"][-1]["role"] for request in server.requests] == ["assistant", "user"]


def test_build_goes_on_with_a_failed_force_that_has_a_new_hint(project, after):
    after(completed)
    assert project.build(WRONG, flags=["--force", "goal", *ONE_TURN]).code == 1
    project.hornet("hint", "--text", "Take text too.")
    project.completed(double("return 2 * int(n)"), flags=ONE_TURN)
    assert b"int(n)" in project.patch()


def test_the_planner_and_the_verifier_take_a_hint_too(project, server):
    project.write({"a.py": "def f(n):\n    return n\n", "b.py": "B = 1\n"})
    project.manifest(goal="Results should be twice as large.", suite="none")
    assert project.build("No plan.", flags=ONE_TURN).status == "budget_exhausted"
    project.hornet("hint", "--text", "It is in a.py.")
    plan = json.dumps({"cells": [{"task": "Double it.", "files": ["a.py"]}]})
    reply = edit("a.py", "def f(n):\n    return 2 * n")
    project.completed(plan, "assert f(2) == 4\n", reply, flags=["--max-turns", "3"])
    assert ["It is in a.py." in prompt for prompt in server.prompts] == [False, True, True, True]
