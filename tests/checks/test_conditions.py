"""What later commands learn from the baseline: the suite's variables, and how long one test may take."""

import pytest

from hornet_pipeline.checks.testing import conditions, false_failures
from hornet_pipeline.evidence.layout import BASELINE
from support.front_ends import in_this_process
from support.project import RIGHT, double, unittest_file

NEEDS_A_VARIABLE = """
    import os

    with open(os.environ["SETTINGS"]) as file:
        UNIT = int(file.read())


    def double(n):
        return n
"""
SECRET = "made-up-for-a-test"


@pytest.mark.parametrize(
    "suite",
    ['SETTINGS="$PWD/it\'s; $TOKEN.txt" python -m pytest -q', "sh suite.sh"],
    ids=["inline", "script"],
)
def test_an_example_gets_the_variables_that_the_suites_command_sets(project, server, suite):
    script = "export SETTINGS=unit.txt\npython -m unittest\n"
    files = {
        "calculator.py": NEEDS_A_VARIABLE,
        "suite.sh": script,
        "unit.txt": "1",
        f"it's; {SECRET}.txt": "1",
    }
    project.write(files).calculator(suite=suite).env["TOKEN"] = SECRET
    flags = ["--env", "TOKEN"]
    assert project.completed(RIGHT, flags=flags).json["concerns"] == []
    assert len(server.requests) == 1 and "KeyError" not in server.prompts[0]
    variables = project.record(BASELINE)["suite"]["variables"]
    assert list(variables) == ["SETTINGS"] and SECRET not in variables["SETTINGS"]
    assert project.hornet("apply").code == 0
    assert project.hornet("check", "goal.yaml", *flags).code == 0


@pytest.mark.parametrize("runner", ["pytest -q", "python -m unittest"])
def test_a_suite_may_replace_pythonpath(project, runner):
    code = "import unit\n\n\ndef double(n):\n    return n\n"
    project.write({"lib/unit.py": "", "calculator.py": code}).calculator(suite=f"PYTHONPATH=lib:. {runner}")
    assert project.completed(RIGHT).json["behaviour"]["differences"]
    assert project.record(BASELINE)["suite"]["tests"]


@pytest.fixture
def impatient(project, monkeypatch):
    monkeypatch.setattr(conditions, "TEST_TIMEOUT", 1)
    monkeypatch.setattr(false_failures, "PATIENCE", 3)
    return in_this_process(project, monkeypatch)


def goal_with_a_test(project, body, **keys):
    test = unittest_file("calculator", "test_double", "(double(2), double(5)) == (4, 10)")
    project.write({"calculator.py": f"def double(n):\n    {body}\n", "test_calculator.py": test})
    usual = {"checks": [{"test": "test_calculator.py"}], "limits": {"check_timeout": 50}}
    return project.calculator(**usual | keys)


def test_with_no_limit_set_a_test_that_hangs_before_the_change_fails_by_itself(project, server, impatient):
    goal_with_a_test(project, "while True: pass")
    server.say(RIGHT)
    assert impatient.build("goal.yaml").status == "completed"
    assert "did not end within 1 s, in double" in server.prompts[0]
    assert project.record(BASELINE)["suite"]["stopped"] is None


def test_so_does_one_that_a_reply_makes_hang(project, server, impatient):
    goal_with_a_test(project, "return n")
    server.say(double("while True: pass"), RIGHT)
    assert impatient.build("goal.yaml").status == "completed"
    assert "did not end within 1 s, in double" in server.prompts[1]


@pytest.mark.parametrize("file", ["test_slow.py", "slow/test_slow.py"], ids=["in the suite", "outside it"])
def test_a_slow_test_is_not_taken_for_one_that_hangs(project, server, impatient, file):
    slow = unittest_file("calculator", "test_slow", "not __import__('time').sleep(1.1) and double(3) == 6")
    goal_with_a_test(project, "return n", checks=[{"test": file}]).write({file: slow})
    server.say(RIGHT)
    assert impatient.build("goal.yaml").status == "completed"
    assert "did not end" not in server.prompts[0]
