"""Goals that state what they need."""

import re

import pytest

from support.goals import Goals
from support.modules import module, name
from support.project import edit
from support.quick import with_modules
from support.repositories import commit, names, repository


@pytest.fixture
def goals(project):
    return Goals(project)


def sum_of_two(goals):
    goals.value("b", 2, "m.py").value("c", 3, "m.py").value("z")
    return goals.add("a", "m.py", "a() == 5", "def a():\n    return b() + c()", needs=["b", "c"])


@pytest.mark.main_path
def test_a_goal_starts_from_its_needs_and_brings_them_along(project, goals):
    repository(sum_of_two(goals).project.write({"m.py": '"""Sums."""\n'}))
    result = goals.build("--jobs", 2, path="goals/a.yaml")["a"]
    assert (result["status"], result["needs"], result["brings"]) == ("completed", ["b", "c"], ["b", "c"])
    assert goals.asked == dict.fromkeys("abc", 1)
    assert "+def b" in project.hornet("diff", "a").json["patch"]
    assert "+def b" not in project.hornet("diff", "a", "--own").json["patch"]
    assert names(commit(project, "a")) == ["b", "c", "a"]
    assert project.hornet("apply", "a").json["runs_written"] == ["b", "c", "a"]
    assert project.read("m.py").encode() == project.git("show", "work:m.py")


def test_it_is_stale_when_a_need_changes_and_only_then(project, goals):
    sum_of_two(goals).needs()
    completion = project.record("goal-completion.json", "a")
    goals.value("z", 9).needs()
    assert goals.build("--force", "all", path="goals/b.yaml")["b"]["usage"]["requests"] == 2
    assert (goals.stale(), goals.needs()) == ([], {"a": ["b", "c"]})
    assert project.record("goal-completion.json", "a") == completion

    goals.add("b", "m.py", "1 + 1", "def b():\n    return 1 + 1")
    assert goals.stale() == ["b", "a"]
    goals.build(path="goals/b.yaml")
    assert project.hornet("status", "a").json["outdated"]
    assert "b has changed since a was built on it" in project.hornet("apply", "a").reason
    assert (goals.needs(), goals.asked) == ({"a": ["b", "c"]}, {})
    assert project.hornet("apply", "a").code == 0 and "1 + 1" in project.read("m.py")


def test_a_needs_checks_must_still_hold_unless_they_are_retired(project, goals):
    goals.value("a", checks=[{"id": "one", "file": "a.py", "contains": "return 1"}])
    goals.add("b", "a.py", "return 2", "def a():\n    return 2", needs=["a"], limits={"max_turns": 1})
    assert "does not contain 'return 1'" in goals.build()["b"]["reason"]
    goals.add("b", "a.py", "return 2", "def a():\n    return 2", needs=["a"], retire=["one"])
    assert (goals.needs(), goals.asked) == ({"b": ["a"]}, {})
    assert project.hornet("apply", "--all").json["runs_written"] == ["a", "b"]


def test_a_needs_check_that_cannot_pass_here_costs_no_request(goals):
    goals.value("a", env={"ON": "1"}, checks=[{"run": 'test -n "$ON" && test -e a.py'}]).value(
        "b", needs=["a"]
    )
    assert "of a fails here" in goals.build()["b"]["reason"]
    assert goals.asked == {"a": 1}


def test_setup_never_sees_what_a_model_wrote_for_a_need(goals):
    goals.value("a").value("b", needs=["a"], setup=["ls > listed.txt"], checks=[{"run": "cat a.py b.py"}])
    goals.needs()
    operations = [
        goals.project.record(path, "b") for path in goals.project.run_folder("b").glob("*/once-*.json")
    ]
    assert [each["tree"] for each in operations] == [goals.project.record("goal.json", "a")["snapshot"]]


@pytest.mark.parametrize(
    ("needs", "words"),
    [
        ({"a": ["b"], "b": ["c"], "c": ["a"]}, "need each other: a -> b -> c -> a"),
        ({"a": ["a"]}, "need each other: a -> a"),
        ({"a": [], "b": ["gone"]}, "needs[0] does not exist: gone.yaml"),
    ],
)
def test_a_cycle_or_a_missing_goal_is_refused_before_any_request(project, goals, needs, words):
    for each, others in needs.items():
        goals.value(each, needs=others)
    result = project.hornet("build", "goals")
    assert (result.code, words in result.reason, project.server.requests) == (2, True, [])


@pytest.mark.parametrize("flags", [(), ("--jobs", 3, "--for", "1h")])
def test_a_failed_need_blocks_only_what_depends_on_it(goals, flags):
    goals.add("a", "a.py", "never", "no idea").value("b", needs=["a"]).value("c", needs=["b", "d"]).value("d")
    runs = goals.value("e", needs=["d"]).build("--max-turns", 1, *flags)
    assert [each for each, run in runs.items() if run["status"] == "completed"] == ["d", "e"]
    assert "it builds on b" in runs["c"]["reason"] and set(goals.asked) == {"a", "d", "e"}
    assert list(goals.build("--max-turns", 1, path="goals/c.yaml")) == ["a"]


def test_a_dry_run_shows_the_graph(project, goals):
    sum_of_two(goals)
    assert "a (needs b, c): would run" in project.run("build", "goals", "--dry-run").out
    alone = project.hornet("build", "goals/a.yaml", "--dry-run").json
    assert (alone["needs"], [run["name"] for run in alone["runs"]]) == (["b", "c"], ["b", "c"])
    assert not (project.folder / ".hornet").exists()


def test_runs_go_in_import_order_and_keep_their_own_checks(project, server):
    def reply(body):
        path = re.search(r"in (\S+) return twice", body["messages"][-1]["content"])[1]
        return edit(path, "def double(n):\n    return 2 * n")

    server.respond = reply
    with_modules(
        project, 4, order="imports", checks=[{"id": "twice", "file": "{{ module }}", "contains": "2 * n"}]
    )
    for number, imported in {
        0: "from mods import m2",
        2: "from . import m1, m3",
        3: "import mods.m0",
    }.items():
        project.write({module(number): f"def other():\n    {imported}\n\n\n{project.read(module(number))}"})
    assert [run["name"] for run in project.completed(flags=["--sample", 1]).json["runs"]] == [name(1)]
    runs = project.completed(flags=["--jobs", 2]).json["runs"]
    graph = {name(1): [], name(3): [], name(2): [name(1), name(3)], name(0): [name(2)]}
    assert ([(run["name"], run["needs"]) for run in runs], len(server.requests)) == (
        list(graph.items()),
        4,
    )
    assert len(project.record("goal-acceptance.json", name(0))["checks"]) == 4


def test_a_for_each_is_needed_run_by_run_or_whole(project, server):
    with_modules(project, 2)
    more = {"goal": "Add one() to {{ module }}.", "checks": [{"file": "{{ module }}", "contains": "one"}]}
    with_modules(project, 2, file="more.yaml", needs="goal.yaml", **more)
    project.manifest("last.yaml", goal="Say so.", needs=["more.yaml"])
    runs = project.hornet("build", "last.yaml", "--dry-run").json
    assert runs["needs"] == ["more-mods-m0.py", "more-mods-m1.py"]
    assert [run["needs"] for run in runs["runs"]] == [[], [name(0)], [], [name(1)]]


def test_a_needs_concerns_come_along_and_a_needed_run_is_kept(project, goals):
    goals.value("a", checks=[{"run": "true"}]).value("b", needs=["a"]).value("c").needs()
    assert project.hornet("status", "b").json["concerns"][0]["text"].startswith("From a:")
    applied = project.hornet("apply", "--all").json
    assert (applied["runs_written"], applied["with_concerns"]) == (["c"], ["a", "b"])
    project.hornet("apply", "a")
    assert project.hornet("clean", "--yes").json["removed"] == ["c"]
    assert project.hornet("apply", "b").json["written"] == ["b.py"]
    assert "b builds on a" in project.hornet("apply", "a", "--undo").reason


def test_a_needs_ignored_file_stays_unseen(project, goals):
    repository(project.write({".gitignore": "*.ini\n", "local.ini": "password = hunter2\n"}))
    goals.value("b", needs=["a"], checks=[{"run": "test -e b.py && ! grep -r hunter2 --include=*.ini ."}])
    goals.add(
        "a",
        "a.py",
        "A",
        edit("local.ini", "password = hunter2\nport = 1") + edit("a.py", "A = 1"),
        files=["a.py", "local.ini"],
    )
    assert goals.build(path="goals/b.yaml")["b"]["status"] == "completed"
