"""Checks that the model writes, and checks that may be wrong."""

import pytest

from hornet_pipeline.planning.verifier import check_from, lines_of
from support.project import RIGHT, WRONG, double, edit, unittest_file

GOAL = "Add triple(n) returning 3*n for integers. Preserve double(n)."
TRIPLE, OTHER_TRIPLE = (
    edit("calculator.py", f"def triple(n):\n    return {code}") for code in ("3 * n", "n + n + n")
)


@pytest.fixture
def unchecked(project):
    project.write({"calculator.py": "def double(n):\n    return 2 * n\n"})
    return project.calculator(
        goal=GOAL, files=None, checks=None, suite="none", model={"name": "coder", "verifier": "critic"}
    )


def frozen(project):
    return [
        (check["target"], check["author"], check["amended"])
        for check in project.record("goal-acceptance.json")["checks"]
    ]


@pytest.mark.parametrize(
    ("reply", "labels"),
    [
        ("```python\nassert f( 1 )==2, 'why'  # one\n```", ["f(1) == 2"]),
        ("1. `assert f() is None`\n- f('') raises ValueError", ["f() == None", "f('') raises ValueError"]),
        ("with pytest.raises(KeyError):\n    f(0)", ["f(0) raises KeyError"]),
        (
            'run: node cli.js 2 contains "4"\nfile: a.md lacks TODO',
            ["run: node cli.js 2, contains '4'", "file: a.md, lacks 'TODO'"],
        ),
        ("assert f(n) == 2\nassert f(1) == 2 * 1\nassert f(1 == 2\nfile: ../a", [None] * 4),
        ("Here are the tests.\ndef f(n):\n    if g(n) == 1:\n        return 2", []),
    ],
)
def test_lines_become_checks(reply, labels):
    assert [(check := check_from(line)) and check.label for line in lines_of(reply)] == labels


def test_checks_are_written_first_frozen_and_hidden_from_the_coder(unchecked, server):
    written = "assert triple(4) == 12\nassert double(4) == 8\nassert tripel(1) == 3\nassert triple(2 == 6\n"
    result = unchecked.completed(written, TRIPLE)
    assert frozen(unchecked) == [("triple(4) == 12", "model", False), ("double(4) == 8", "model", False)]
    assert [body["model"] for body in server.requests] == ["critic", "coder"]
    assert "triple(4)" not in server.prompts[1]
    assert "Not used: tripel(1) == 3 (it uses tripel" in result.err
    assert "Not used: assert triple(2 == 6" in result.err
    assert "one line that the model wrote: `triple(4) == 12`" in result.reason

    unchecked.write({"notes.txt": "An edit."}).calculator(
        goal=GOAL, files=None, checks=[{"example": "triple(0) == 0"}], suite="none"
    )
    assert unchecked.completed().json["usage"]["requests"] == 2
    assert [author for _, author, _ in frozen(unchecked)] == ["user", "model", "model"]


def test_checks_that_all_hold_get_one_more_try_and_candidates_that_disagree_raise_no_question(
    unchecked, server
):
    wrong = [edit("calculator.py", f"def triple(n):\n    return {code}") for code in ("n ** 3", "n + 3")]
    result = unchecked.completed("assert double(1) == 2", "assert triple(2) == 6", *wrong, TRIPLE)
    assert "not what works already" in server.prompts[1]
    assert (len(frozen(unchecked)), result.json["questions"]) == (2, [])


def test_no_usable_check_is_a_question_and_never_a_silent_pass(unchecked, server):
    unchecked.calculator(goal=GOAL, files=None, checks=None)  # with a suite
    waiting = unchecked.build("Sure!", "Of course.", "assert x")
    assert (waiting.code, waiting.json["questions"][0]["choices"]) == (3, ["retry", "continue"])
    unchecked.hornet("answer", "goal", "q-1", "--text", "continue")
    server.say(TRIPLE)
    result = unchecked.hornet("resume").json
    assert (result["status"], result["unproven"], result["usage"]["requests"]) == ("completed", True, 4)


def test_the_verifier_may_pick_a_failing_test(project, server):
    project.write({"test_odd.py": unittest_file("calculator", "test_odd", "double(5) == 10")})
    project.calculator(checks=None).completed(
        "test: test_odd.py::T::test_odd\ntest: test_odd.py::nothing", RIGHT
    )
    assert "test_odd.py::T::test_odd" in server.prompts[0]
    assert frozen(project) == [("test_odd.py::T::test_odd", "model", False)]


def test_a_wrong_check_ends_in_a_question_and_the_users_amendment(unchecked, server):
    waiting = unchecked.build("assert triple(1) == 3\nassert triple(5) == 16", TRIPLE, OTHER_TRIPLE)
    [question] = waiting.json["questions"]
    assert (waiting.code, question["choices"]) == (3, ["keep", "change", "drop"])
    assert "`triple(5) == 16`" in question["text"]
    assert "`triple(5) == 15`" in question["text"]
    assert "16" not in server.prompts[2], "the second candidate must be independent"

    refused = unchecked.hornet("answer", "goal", "q-1", "--text", "15")
    assert (refused.code, "keep, change, drop" in refused.reason) == (2, True)
    assert unchecked.write({"notes.txt": "An edit."}).build().code == 3
    unchecked.hornet("answer", "goal", "q-1", "--text", "change")
    assert (unchecked.hornet("resume").status, len(server.requests)) == ("completed", 3)
    assert frozen(unchecked) == [("triple(1) == 3", "model", False), ("triple(5) == 15", "user", True)]


def test_a_check_that_the_user_keeps_must_be_met(unchecked, server):
    cube = edit("calculator.py", "def triple(n):\n    return n ** 3")
    assert unchecked.build("assert triple(2) == 6", cube, cube).code == 3
    unchecked.hornet("answer", "goal", "q-1", "--text", "keep")
    server.say(TRIPLE)
    assert unchecked.hornet("resume").status == "completed"
    assert "triple(2) returned 8, expected 6" in server.prompts[-1]


def test_an_example_that_quotes_the_bug_replaces_no_verifier_and_is_asked_about(project, server):
    project.calculator(goal="Today double(7) == 7. It should be twice n.", checks=None, suite="none")
    [question] = project.build("assert double(3) == 6", RIGHT).json["questions"]
    assert ("double(7) == 7" in question["text"], question["choices"]) == (True, ["keep", "drop"])
    project.hornet("answer", "goal", "q-1", "--text", "drop")
    result = project.hornet("resume")
    assert (result.status, len(server.requests)) == ("completed", 2)
    assert "Not used: double(7) == 7 (the user dropped it (q-1))" in result.err


def test_a_candidate_that_fails_more_than_a_quote_is_just_wrong(project):
    project.calculator(goal="Make double(0) == 0 and double(7) == 14.", checks=None, suite="none")
    assert project.completed(WRONG, double("return n + n")).json["questions"] == []
