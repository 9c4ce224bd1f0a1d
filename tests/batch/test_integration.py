"""A batch's results are made to go together as they come."""

import pytest

from support.goals import Goals
from support.night import Night, move_main
from support.project import edit, unittest_file
from support.repositories import commit, names, repository

SUITE = "python -m unittest"


@pytest.fixture
def goals(project):
    return Goals(project.write({f"{file}.py": "def value():\n    return 0\n" for file in "xyz"}))


def with_helper(goals, name, number, *later):
    code = f"def _helper():\n    return {number}\n\n\ndef {name}():\n    return _helper()"
    return goals.add(name, "x.py", f"def {name}(", code, *later)


@pytest.mark.main_path
def test_only_a_real_clash_costs_a_request_and_either_side_can_be_rejected(project, goals):
    with_helper(with_helper(goals, "a", 1), "b", 2, "def b():\n    return 2").value("c", file="x.py")
    repository(project)
    assert (goals.needs(), goals.asked) == ({"b": ["a"]}, {"a": 1, "b": 2, "c": 1})
    assert "+def _helper():\n+    return 2" in project.server.prompts[2]
    records = set(project.folder.glob(".hornet/runs/**/*.json"))
    assert (goals.stale(), goals.needs(), set(project.folder.glob(".hornet/runs/**/*.json"))) == (
        [],
        {"b": ["a"]},
        records,
    )
    assert names(commit(project.copy("whole"), "--all")) == ["a", "b", "c"]

    goals.reject("a")
    assert (
        "built on a, which has been removed"
        in commit(project.copy("early"), "--all").json["left_out"][0]["reason"]
    )
    assert (goals.needs(), goals.asked) == ({}, {})
    assert sorted(names(commit(project, "--all"))) == ["b", "c"]


def test_goals_that_add_to_one_new_test_file_and_one_changelog_stay_independent(project, goals):
    project.write({"CHANGES.md": "# Changes\n\n## 1.0\n\n- All.\n"})
    for name in "abc":
        reply = edit("x.py", f"def {name}(n):\n    return n + 1")
        reply += edit("test_x.py", f"from x import {name}\n\n\ndef test_{name}():\n    assert {name}(1) == 2")
        reply += edit("CHANGES.md", f"# Changes\n\n## Next\n\n- Add {name}.\n\n## 1.0\n\n- All.")
        goals.add(name, "x.py", f"def {name}(", reply, files=["x.py", "test_x.py", "CHANGES.md"])
    assert (goals.needs("--jobs", 3), goals.asked) == ({}, dict.fromkeys("abc", 1))
    assert project.hornet("apply", "--all").json["left_out"] == []
    assert project.read("test_x.py").startswith("from x import a, b, c\n")
    assert (project.read("CHANGES.md").count("## Next"), project.read("CHANGES.md").count("- Add")) == (1, 3)
    assert not any(run["edited_since"] for run in project.hornet("status").json["runs"])


def test_two_additions_to_one_function_are_judged_together_with_no_request(project, goals):
    project.write({"x.py": "def size(n):\n    return n\n"})
    for name, case in (("a", "n is None"), ("b", "n == ''")):
        goals.add(
            name,
            "x.py",
            "",
            f"def size(n):\n    if {case}:\n        return 0\n    return n",
            checks=[{"file": "x.py", "contains": case}],
        )
    assert (goals.needs(), goals.asked) == ({"b": ["a"]}, {"a": 1, "b": 1})


def test_three_changes_of_one_line_cost_one_more_request_each(goals):
    for name, earlier in zip("abc", ("", "a", "ab"), strict=True):
        replies = (f"def value():\n    return '{text}'" for text in (name, earlier + name))
        goals.add(
            name,
            "x.py",
            f"'{name}' in value() == True",
            *replies,
            checks=[{"run": f"grep \"'.*{name}.*'\" x.py"}],
            allow=["side_effect"],
        )
    assert (goals.needs(), goals.asked) == ({"b": ["a"], "c": ["a", "b"]}, {"a": 1, "b": 2, "c": 2})


@pytest.mark.parametrize("suite", [SUITE, "python -c 'import x, z; assert x.value() + z.value() < 2'"])
def test_a_result_that_breaks_the_suite_with_another_is_built_on_that_one(project, goals, suite):
    project.write(
        {"test_sum.py": "import x, z\n" + unittest_file("y", "test_sum", "x.value() + z.value() < 2")}
    )
    for name, file in zip("abc", "xyz", strict=True):
        replies = ("def value():\n    return 1  # done", "def value():\n    return -1  # done")
        goals.add(name, f"{file}.py", "done", *replies, suite=suite)
    assert (goals.needs(), goals.asked) == ({"c": ["a"]}, {"a": 1, "b": 1, "c": 2})
    assert project.hornet("apply", "--all").json["runs_written"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("first", "last", "flags"), [("a", "c", ()), ("c", "a", ()), ("a", "c", ("--for", "1h"))]
)
def test_a_result_that_fails_its_own_or_an_earlier_check_is_built_again_with_all_that_needs_it(
    goals, first, last, flags
):
    reading = ("import y\n\n\ndef f():\n    return y.value() + 1", "def f():\n    return len('1')")
    goals.add(first, "x.py", "x.f() == 1", *reading).value("b").value("d", needs=["c"])
    goals.add(
        last, "y.py", "five", "def value():\n    return 5  # five", "def value():\n    return 0  # five"
    )
    assert goals.needs(*flags) == {"c": ["a"], "d": ["c"]}
    assert goals.asked == {"a": 1, "b": 1, "c": 2, "d": 1}
    assert len(goals.project.hornet("apply", "--all").json["runs_written"]) == 4


def test_a_result_whose_checks_hold_already_is_dropped_until_the_other_is_rejected(project, goals):
    goals.add("a", "x.py", "return 1", "def value():\n    return 1  # one")
    goals.add("b", "x.py", "return 1", "def value():\n    return 1")
    assert (goals.needs(), goals.asked) == ({"b": ["a"]}, {"a": 1, "b": 1})
    assert "Its checks held already with a" in project.run("status", "b").out
    assert names(commit(repository(project.copy("both")), "--all")) == ["a"]
    applied = project.copy("applied")
    assert applied.hornet("clean", "--yes").json["removed"] == []
    applied.hornet("apply", "--all")
    assert applied.hornet("clean", "--yes").json["removed"] == ["a", "b"]
    goals.reject("a")
    assert (goals.build()["b"]["changed"], goals.asked) == (["x.py"], {})


def test_one_that_must_deliver_more_than_its_checks_show_is_not_dropped(goals):
    code = "def value():\n    return 1"
    goals.add("a", "x.py", "return 1", code)
    reply = edit("x.py", code) + edit("NOTES.md", "It is one now.")
    runs = goals.add("b", "x.py", "return 1", reply, files=["x.py", "NOTES.md"], deliver=["NOTES.md"]).build()
    assert "NOTES.md" in runs["b"]["changed"]


def test_of_two_that_cannot_both_hold_the_second_fails_and_keeps_its_work(project, goals):
    for name, number in (("a", 1), ("b", 2)):
        goals.add(name, "x.py", f"return {number}", f"def value():\n    return {number}")
    failed = goals.build("--max-turns", 2)["b"]
    assert (failed["status"], "does not go with a" in failed["reason"]) == ("budget_exhausted", True)
    assert "return 2" in project.hornet("diff", "b", "--verified").json["patch"]
    goals.reject("a")
    assert (goals.needs(), goals.asked) == ({}, {})


def test_nothing_is_built_on_a_result_with_concerns(goals):
    goals.add("a", "x.py", "", "def value():\n    return 1", checks=[{"run": "true"}])
    assert goals.add("b", "x.py", "return 2", "def value():\n    return 2").needs() == {}
    assert goals.project.hornet("apply", "--all", "--with-concerns").json["runs_written"] == ["b"]


def test_a_found_need_that_comes_to_have_concerns_is_let_go(goals):
    with_helper(with_helper(goals, "a", 1), "b", 2, "def b():\n    return 2").needs()
    goals.add("a", "x.py", "", checks=[{"run": "true"}])
    runs = goals.build()
    assert (runs["a"]["unproven"], runs["b"]["unproven"], runs["b"]["needs"], goals.asked) == (
        True,
        False,
        [],
        {},
    )


def test_a_newcomer_gives_way_and_a_manifest_can_turn_a_found_need_round(goals):
    with_helper(goals, "b", 2, "def b():\n    return 2").value("c").needs()
    assert with_helper(goals, "a", 1, "def a():\n    return 1").needs() == {"a": ["b"]}
    goals.add("b", "x.py", "def b(", "def b():\n    return 2", needs=["a"])
    assert goals.needs() == {"b": ["a"]}


def test_a_night_ends_in_a_commit_for_each_goal_also_after_main_has_moved(project, server):
    night = Night(["x.py"], 10, tests="tests")
    project.write({"x.py": '"""Products."""\n', "tests/__init__.py": ""})
    repository(night.write(project, suite="python -m pytest -q"))
    server.respond = night.reply
    runs = project.completed(file="goals").json["runs"]
    assert {run["name"]: run["needs"] for run in runs if run["name"] in night.clashing} == night.clashing
    redone = move_main(project, night, unrelated=2, conflicting=1)
    later = project.completed(file="goals").json["runs"]
    assert [
        new["name"] for old, new in zip(runs, later, strict=True) if new["usage"] != old["usage"]
    ] == redone
    assert (len(names(commit(project, "--all"))), len(server.requests)) == (10, 13)
