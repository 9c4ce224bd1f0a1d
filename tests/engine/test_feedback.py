"""Revisions that are told what came before, and `revise --feedback`."""

import pytest
import yaml

from support import quick
from support.project import RIGHT, double, edit, unittest_file
from support.revisions import TRIPLE, built_calculator, revise

pytestmark = pytest.mark.slow

GOAL = "Make double(n) return twice n."
DOCUMENTED = double('"""Twice n."""\n    return 2 * n')
RENAMED = edit("calculator.py", 'def double(number):\n    """Twice the number."""\n    return 2 * number')


def feedback(project, text, *replies, run="goal", name="better", flags=()):
    project.server.say(*replies)
    return project.hornet("revise", run, "--feedback", text, "--name", name, *flags)


def built(project):
    project.write({"limits.py": "MOST = 1\n", "notes.md": "Notes.\n"})
    quick.calculator(project).completed(RIGHT)


def kinds(result):
    assert result.status == "completed", result.out + result.err
    return [concern["kind"] for concern in result.json["concerns"]]


@pytest.mark.parametrize("is_applied", [False, True])
def test_feedback_on_feedback_takes_one_request_each_and_is_unproven(project, server, after, is_applied):
    after(built)
    if is_applied:
        project.hornet("apply")

    first = feedback(project, "Add a docstring.", DOCUMENTED)

    assert (kinds(first), "that the feedback was met" in first.reason) == (["no_proof"], True)
    assert (GOAL in server.prompts[1], "+    return 2 * n" in server.prompts[1]) == (True, True)
    saved = yaml.safe_load(project.read("better.yaml"))
    assert saved == {"parent": "goal.yaml", "goal": "Add a docstring.", "feedback": True}

    second = feedback(project, "Use a clearer name.", RENAMED, run="better", name="best", flags=["--strict"])

    assert (second.code, kinds(second), len(server.requests)) == (1, ["no_proof", "no_proof"], 3)
    story = (GOAL, "+    return 2 * n", "Add a docstring.", '+    """Twice n."""')
    assert sorted(story, key=server.prompts[2].index) == list(story)
    assert project.hornet("apply", "best").code == 0
    assert "2 * number" in project.read("calculator.py")


def test_feedback_is_held_to_the_parents_checks_and_may_ask_for_a_comment(server, after):
    result = feedback(
        after(built_calculator), "Say why.", double("return n"), double("return 2 * n  # by definition")
    )
    assert (kinds(result), "double(-3)" in server.prompts[2]) == (["no_proof"], True)


def test_an_example_in_feedback_proves_it_and_the_scope_widens(project, after):
    after(built)
    reply = double("return 2 * int(n)") + edit("limits.py", "MOST = 1\nTAKES_TEXT = True")
    result = feedback(project, "Take text too: double('4') == 8.", reply)
    assert (kinds(result), result.json["changed"]) == ([], ["calculator.py", "limits.py"])


def test_a_private_helper_can_get_a_clearer_name(project):
    code = "def {0}(n, k):\n    return n * k\n\n\ndef double(n):\n    return {0}(n, 2)"
    quick.calculator(project, checks=[{"file": "calculator.py", "contains": "(n, 2)"}]).completed(
        edit("calculator.py", code.format("_f"))
    )
    assert kinds(feedback(project, "Use a clearer name.", edit("calculator.py", code.format("_scale"))))
    project.hornet("apply", "better")
    assert project.read("calculator.py") == code.format("_scale") + "\n"


@pytest.mark.parametrize("option", ["--feedback", "--goal"])
def test_a_file_that_the_words_name_does_not_close_the_parents(project, server, option):
    quick.calculator(project.write({"AGENTS.md": "Every function has a docstring.\n"})).completed(RIGHT)
    if option == "--goal":
        server.say("assert double(1) == 2\n", "assert double(2) == 4\n")
    server.say(DOCUMENTED)

    result = project.hornet("revise", option, "Add the docstring that AGENTS.md requires.")

    assert (kinds(result), result.json["changed"]) == (["no_proof"], ["calculator.py"])
    assert all(text in server.prompts[-1] for text in (GOAL, "+    return 2 * n", "Every function has"))
    assert "calculator.py" in project.record("plan.json", result.json["name"])["files"]


def test_files_that_the_user_lists_are_the_whole_scope(project, server, after):
    after(built)
    notes = edit("notes.md", "Notes.\n\nIt doubles.")
    result = feedback(project, "Explain it.", DOCUMENTED, notes, flags=["--file", "notes.md"])
    assert (result.json["changed"], GOAL in server.prompts[1]) == (["notes.md"], True)


def test_what_the_parent_had_to_leave_alone_stays_closed(project):
    project.write({"rates.py": "RATE = 1\n"})
    quick.calculator(project, files=None, goal=f"{GOAL} Do not change rates.py.").completed(RIGHT)
    result = feedback(project, "Add a docstring.", edit("rates.py", "RATE = 2"), DOCUMENTED)
    assert result.json["changed"] == ["calculator.py"]


def test_the_parents_own_tests_stay_open_and_a_rewrite_of_them_is_a_concern(project):
    def tests(assertion, name="test_it"):
        return edit("test_new.py", unittest_file("calculator", name, assertion))

    project.write({"calculator.py": "def double(n):\n    return n\n"})
    project.manifest(goal=GOAL, files=["calculator.py", "test_new.py"], suite="python -m unittest")
    project.write({"goal.yaml": project.read("goal.yaml") + "checks: [{example: double(2) == 4}]\n"})
    project.completed(RIGHT + tests("double(-3) == -6"), flags=["--max-cells", "1"])

    reply = double("return abs(2 * n)") + tests("double(-3) == 6")
    result = feedback(project, "No negative results: double(-1) == 2. Update test_new.py.", reply)

    assert (kinds(result), result.json["questions"]) == (["judge_changed"], [])


def test_feedback_on_new_tests_needs_no_further_test(project):
    test = unittest_file("calculator", "test_it", "double(2) == 4")
    project.write({"calculator.py": "def double(n):\n    return 2 * n\n"})
    project.manifest(goal="Add a test of double.", files=["test_new.py"], suite="python -m unittest")
    project.completed(edit("test_new.py", test))
    assert "no_proof" in kinds(
        feedback(project, "Say what it is for.", edit("test_new.py", f"# Doubling.\n{test}"))
    )


def test_a_revision_resumes_with_its_parents_story_after_the_parent_is_gone(project, server, after):
    assert revise(after(built), double("return 0"), flags=["--max-turns", "1"]).code == 1
    assert project.hornet("clean", "goal", "--force", "--yes").code == 0
    project.hornet("hint", "--text", "Leave double alone.")
    server.say(RIGHT + TRIPLE)
    assert project.hornet("resume").status == "completed"
    assert "+    return 2 * n" in server.prompts[-1]


def test_bad_feedback_saves_nothing(project, after):
    before = after(built).files()
    for arguments, cause in (
        ((), "--feedback TEXT"),
        (("--feedback", " "), "--feedback is empty"),
        (("--feedback", "A.", "--goal", "B."), "not both"),
        (("--feedback", "long " * 5000), "cannot fit"),
    ):
        result = project.hornet("revise", *arguments)
        assert (result.code, cause in result.reason) == (2, True)
    assert project.files() == before
    assert "goes with `parent`" in project.calculator(feedback=True).build().reason
