import pytest

from support.project import edit

UNITTEST = "python -m unittest"


@pytest.mark.parametrize(
    ("check", "suite", "cause"),
    [
        ({"file": "README.md"}, "none", "README.md is not among the files"),
        ({"test": "test_calculater.py"}, UNITTEST, "there is no test_calculater.py"),
        ({"test": "test_calculator.py::test_typo"}, UNITTEST, "has no test_typo"),
    ],
)
def test_a_check_that_can_never_pass_costs_no_request(project, server, check, suite, cause):
    result = project.calculator(checks=[check], suite=suite).build()
    assert (result.code, result.status, server.requests) == (1, "failed", [])
    assert cause in result.reason


def test_an_example_in_a_goal_about_another_language_is_prose(project):
    project.write({"add.sh": "echo 0\n"})
    check = {"run": "sh add.sh 1 2", "contains": "3"}
    project.manifest(goal="Make it so that add(1, 2) == 3.", files="add.sh", checks=[check])
    built = project.completed(edit("add.sh", "echo $(($1 + $2))"))
    assert "Not used: add(1, 2) == 3 (examples are Python calls" in built.err
    project.hornet("apply")
    assert project.write({"notes.txt": "An edit."}).completed().json["applied"]


def test_a_missing_interpreter_is_found_before_anything_is_written(project):
    result = project.calculator(python=".venv/bin/python").build()
    assert (result.code, "does not exist" in result.reason) == (2, True)
    assert not (project.folder / ".hornet").exists()
