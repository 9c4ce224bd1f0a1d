"""`skip_if_passing`: a goal whose checks hold already."""

import pytest

from support.modules import asked, module, name, right
from support.project import RIGHT
from support.quick import with_modules

DONE = "def double(n):\n    return 2 * n\n"


def test_a_goal_that_is_met_costs_nothing_and_every_command_copes(project, server):
    project.write({"calculator.py": DONE}).calculator(
        files=None, goal="Get it right.", suite="true", skip_if_passing=True
    )
    before = project.files()
    result = project.completed(flags=["--strict"]).json
    assert (result["changed"], result["unproven"], server.requests) == ([], False, [])
    assert project.build(flags=["--dry-run"]).json["steps"] == []
    status = project.run("status").out
    assert "held already" in status and "apply" not in status
    assert project.run("diff").out == ""
    assert project.hornet("verify").json["verified"]
    assert project.hornet("report").code == 0
    assert "nothing to apply" in project.run("apply").out
    assert not project.completed().json["applied"] and project.files() == before
    assert project.hornet("clean", "--yes").json["removed"] == ["goal"]


@pytest.mark.slow
def test_only_the_goals_that_need_work_are_asked_about_and_applied(project, server):
    server.respond = right
    with_modules(project, 2, skip_if_passing=True).write({module(0): DONE}).completed()
    applied = project.hornet("apply", "--all")
    assert (asked(server), applied.code, applied.json["runs_written"]) == ([1], 0, [name(1)])

    project.write({module(0): "def double(n):\n    return 0\n"}).completed()
    assert asked(server) == [0, 1]


@pytest.mark.slow
def test_checks_that_are_not_the_goals_own_skip_nothing(project, server):
    project.write({".hornet.yaml": "checks: [{file: calculator.py}]"})
    goal = "Today double(0) == 0, and the rest is wrong."
    project.calculator(goal=goal, suite="none", checks=None, skip_if_passing=True)
    result = project.completed("assert double(7) == 14", RIGHT)
    assert result.json["changed"] == ["calculator.py"] and "does not count" in result.err


@pytest.mark.slow
def test_a_revision_starts_from_the_source_and_the_key_can_be_taken_back(project, server):
    cells = [{"task": "One.", "checks": [{"file": "calculator.py"}]}, {"task": "Two."}]
    project.write({"calculator.py": DONE}).calculator(
        suite="none", cells=cells, skip_if_passing=True
    ).completed()
    project.write({"calculator.py": f"SIDES = 2\n\n\n{DONE}"})
    server.say("calculator.py\n```\ndef double(n):\n    return SIDES * n\n```\n")
    revised = project.hornet("revise", "--feedback", "Use SIDES in calculator.py.", "--name", "more")
    assert revised.status == "completed"
    assert project.hornet("apply", "more").json["runs_written"] == ["more"]

    project.calculator(suite="none", cells=cells)
    assert project.build(flags=["--dry-run"]).status == "stale"
    assert project.build("no idea", flags=["--max-turns", 1]).status == "no_change"
