"""Advice for the model, to a run that has stopped and to one that is being built."""

import json

import pytest

from hornet_pipeline.engine import steering
from hornet_pipeline.evidence.root import Root
from support.forked import KILLED
from support.project import RIGHT, WRONG, double, edit

pytestmark = pytest.mark.slow

ADVICE = "Multiply, {{ do not }} add. <b>\x1b[2J"
ONE_TURN = ["--max-turns", "1"]


def stopped(project, *replies, **keys):
    replies = replies or (WRONG,)
    result = project.calculator(suite="none", **keys).build(
        *replies, flags=["--max-turns", str(len(replies))]
    )
    assert result.status == "budget_exhausted"
    return result


def hint_during_request(project, text, reply):
    """For `server.respond`. The build holds the run while the server answers."""

    def respond(request):
        project.server.respond = None
        root = Root(project.folder)
        assert steering.hint(root, root.run("goal"), text)
        return reply

    return respond


def test_a_hint_renews_the_budget_once_and_the_best_attempt_is_kept(project, server):
    closest = double("return abs(2 * n)")
    assert "hornet hint --text" in stopped(project, closest, WRONG, double("return 1")).reason
    assert project.hornet("hint", "--text", "First.").json["hints"] == [{"text": "First.", "seen": False}]
    assert "hornet resume" in project.run("hint", "goal", "--text", ADVICE).out
    steps = project.hornet("build", "goal.yaml", "--dry-run").json["steps"]
    assert steps[0] == {"step": "cell:goal", "why": "it has not finished yet"}

    server.say(*(double(f"return {k} * n") for k in (3, 4, 5)))
    resumed = project.hornet("resume")

    assert (resumed.status, len(server.requests)) == ("budget_exhausted", 6)
    assert "Hint 2 goes to the model" in resumed.err
    assert "abs(2 * n)" in server.prompts[3]
    assert all(f"First.\nHint 2 from the user: {ADVICE}" in prompt for prompt in server.prompts[3:])
    assert (project.hornet("resume").code, len(server.requests)) == (1, 6)

    project.hornet("hint", "--text", "Twice.")
    result = project.completed(RIGHT, flags=ONE_TURN)
    assert [hint["seen"] for hint in result.json["hints"]] == [True] * 3
    assert result.json["usage"]["requests"] == 7
    shown = project.run("status").out
    assert ("Hint 3: Twice." in shown, "\x1b" in shown) == (True, False)
    assert project.hornet("report").code == 0
    assert "add. &lt;b&gt;" in (project.run_folder() / "report.html").read_text()
    assert "Hint 3 goes to the model" in (project.folder / ".hornet/events/goal.jsonl").read_text()
    assert "hints/0003.json" in project.record("goal-completion.json")["links"]

    refused = project.hornet("hint", "--text", "More.")
    assert (refused.code, "hornet revise goal --feedback" in refused.reason) == (2, True)


def test_a_hint_that_cannot_be_used_is_refused(project):
    stopped(project)
    for text, cause in ((" \n", "is empty"), ("x" * 4001, "has 4001 characters"), ("a\udcff", "not text")):
        result = project.hornet("hint", "--text", text)
        assert (result.code, cause in result.reason) == (2, True)
    assert project.hornet("status").json["hints"] == []


def test_a_kill_while_hints_are_taken_in_loses_none_and_renews_once(project, server):
    stopped(project)
    for text in ("First.", "Second."):
        project.hornet("hint", "--text", text)
    for name in ("0001", "0002"):  # the record is written, and the message is still in the inbox
        result = project.hornet("resume", write=("after", []))
        assert (result.code, result.writes[-1].endswith(f"hints/{name}.json")) == (KILLED, True)
        assert [hint["text"] for hint in project.hornet("status").json["hints"]] == ["First.", "Second."]
    server.say(double("return 3 * n"))
    assert [project.hornet("resume").code for _ in range(2)] == [1, 1]
    assert (len(server.requests), server.prompts[1].count("from the user")) == (2, 2)


def test_a_running_build_takes_a_hint_at_its_next_request_within_its_limits(project, server):
    def respond(request):
        server.say(double("return 3 * n"))
        return hint_during_request(project, ADVICE, WRONG)(request)

    server.respond = respond
    result = project.calculator(suite="none").build(flags=["--max-turns", "2"])
    assert (result.status, "Hint 1 goes to the model" in result.err) == ("budget_exhausted", True)
    assert [ADVICE in prompt for prompt in server.prompts] == [False, True]


def test_a_hint_during_the_last_request_is_not_left_behind(project, server):
    def respond(request):
        server.say(RIGHT)
        return hint_during_request(project, ADVICE, WRONG)(request)

    server.respond = respond
    project.calculator(suite="none").completed(flags=ONE_TURN)
    assert ADVICE in server.prompts[1]


def test_a_hint_that_came_too_late_is_said_to_be_unseen(project, server):
    server.respond = hint_during_request(project, ADVICE, RIGHT)
    shown = project.calculator(suite="none").run("build", "goal.yaml").out
    assert ("Hint 1, not seen by the model" in shown, "hornet revise --feedback" in shown) == (True, True)
    assert "goes to the model" not in project.completed().err
    assert project.hornet("verify").code == 0


def test_a_model_that_found_nothing_to_do_goes_on_after_a_hint(project, server):
    project.calculator(suite="none").write({"calculator.py": "def double(n):\n    return 2 * n\n"})
    result = project.build(RIGHT, RIGHT)
    assert (result.status, "hornet hint" in result.reason) == ("no_change", True)
    project.hornet("hint", "--text", "Use a shift.")
    server.say(RIGHT, double("return n << 1"))
    assert project.hornet("resume").status == "completed"


def test_a_hint_renews_the_operations_too(project, server):
    look = "READ calculator.py"
    result = project.calculator(suite="none").build(look, "LIST .", "FIND double", flags=["--max-tools", "1"])
    assert "used its operations" in result.reason
    project.hornet("hint", "--text", ADVICE)
    server.say(RIGHT)
    assert project.hornet("resume").status == "completed"


def test_a_hint_shows_the_files_that_it_names_and_opens_none(project, server):
    stopped(project.write({"docs/rules.md": "RULES\n"}))
    project.hornet("hint", "--text", "See rules.md.")
    server.say(edit("docs/rules.md", "None."))
    assert project.hornet("resume").json["changed"] == ["calculator.py"]
    assert all(text in server.prompts[1] for text in ("docs/rules.md (read only)", "RULES"))


def test_the_reply_is_not_started_for_the_model_after_a_hint(project, server):
    server.pages["/props"] = {
        "default_generation_settings": {"n_ctx": 8192},
        "chat_template": "{{ messages }}",
    }
    server.pages["/v1/models"] = {"data": [{"id": "coder"}]}
    stub = (
        f'def double(n):\n    """{"Twice n, for any whole number. " * 5}"""\n    raise NotImplementedError\n'
    )
    project.write({"calculator.py": stub}).calculator(suite="none").build("\n    ???\n```", flags=ONE_TURN)
    project.hornet("hint", "--text", "Import operator.")
    project.completed(RIGHT)
    assert [request["messages"][-1]["role"] for request in server.requests] == ["assistant", "user"]


def test_build_goes_on_with_a_failed_force_that_has_a_new_hint(project, server):
    project.calculator(suite="none").completed(RIGHT)
    assert project.build(WRONG, flags=["--force", "goal", *ONE_TURN]).code == 1
    project.hornet("hint", "--text", "Add n to itself.")
    project.completed(double("return n + n"), flags=ONE_TURN)
    assert b"n + n" in project.patch()


def test_the_planner_and_the_verifier_take_a_hint_too(project, server):
    project.write({"a.py": "def f(n):\n    return n\n", "b.py": "B = 1\n"})
    project.manifest(goal="Results should be twice as large.", suite="none")
    assert project.build("No plan.", flags=ONE_TURN).status == "budget_exhausted"
    project.hornet("hint", "--text", "It is in a.py.")
    plan = json.dumps({"cells": [{"task": "Double it.", "files": ["a.py"]}]})
    reply = edit("a.py", "def f(n):\n    return 2 * n")
    project.completed(plan, "assert f(2) == 4\n", reply, flags=["--max-turns", "3"])
    assert ["It is in a.py." in prompt for prompt in server.prompts] == [False, True, True, True]
