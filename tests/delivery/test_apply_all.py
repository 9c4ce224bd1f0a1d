"""`apply --all`."""

import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornet_pipeline.delivery import journal
from hornet_pipeline.delivery.merging import least_failing
from support.front_ends import in_this_process
from support.modules import module, name, right, with_modules
from support.project import edit, unittest_file
from support.revisions import once
from support.verdicts import replace

pytestmark = pytest.mark.slow


def values(project, server, wanted, **keys):
    """One goal for each name, which sets a function in a file to return a number. Each is built alone."""
    for goal, (file, number) in wanted.items():
        function = f"{goal}_value" if goal.startswith("new") else "value"
        usual = {"goal": f"Change {function}.", "source": "..", "files": [f"{file}.py"], "suite": "none"}
        checks = [{"file": f"{file}.py", "contains": f"return {number}"}]
        project.manifest(f"goals/{goal}.yaml", **usual | keys, checks=checks)
        project.completed(
            edit(f"{file}.py", f"def {function}():\n    return {number}"), file=f"goals/{goal}.yaml"
        )


def zeros(project, *files):
    return project.write({f"{file}.py": "def value():\n    return 0\n" for file in files})


def build_three_values(project):
    values(zeros(project, *"abc"), project.server, {file: (file, 1) for file in "abc"})


def left_out(result):
    return {each["name"]: each["reason"] for each in result.json["left_out"]}


def test_all_are_written_at_once_stay_up_to_date_and_are_undone_together(project, server):
    server.respond = lambda body: "no idea" if len(server.requests) == 3 else right(body)
    with_modules(project, 3, checks=[{"file": "{{ module }}", "contains": "2 * n"}]).build(
        flags=["--max-turns", 1]
    )
    before = project.files()
    result = project.hornet("apply", "--all")
    assert (result.code, result.json["written"]) == (0, [module(0), module(1)])
    assert result.json["not_completed"] == [name(2)]
    assert [run["steps"] for run in project.build(flags=["--dry-run"]).json["runs"][:2]] == [[], []]
    assert project.hornet("apply", "--all").json["written"] == []
    put_back = project.copy("put-back").write({module(1): before[module(1)][0]})
    assert put_back.hornet("apply", "--all").json["runs_written"] == [name(1)]
    project.hornet("apply", name(1), "--undo")
    assert project.files() == before


def test_conflicts_are_named_and_left_out(project, server):
    values(once(project, build_three_values), server, {"two": ("a", 2)})
    result = project.write({"c.py": "def value():\n    return 9\n"}).hornet("apply", "--all")
    assert (result.code, result.json["written"]) == (1, ["a.py", "b.py"])
    assert left_out(result) == {
        "c": "It conflicts with your source in c.py.",
        "two": "It conflicts with a in a.py.",
    }
    assert "return 1" in project.read("a.py")


def test_changes_to_one_file_are_merged(project, server):
    project.write(
        {"a.py": "def new1_value():\n    pass\n\n\nX = 1\nY = 2\n\n\ndef new2_value():\n    pass\n"}
    )
    values(project, server, {"new1": ("a", 1), "new2": ("a", 2)})
    assert project.hornet("apply", "--all").code == 0
    assert project.read("a.py").count("return") == 2


def test_of_two_that_break_the_suite_only_together_the_first_is_taken(project, server):
    test = "import a, c\n" + unittest_file("b", "test_sum", "a.value() + c.value() < 2")
    zeros(project, *"abc").write({"test_sum.py": test})
    values(project, server, {file: (file, 1) for file in "abc"}, suite="python -m unittest")
    result = project.hornet("apply", "--all")
    assert (result.code, result.json["written"], list(left_out(result))) == (1, ["a.py", "b.py"], ["c"])
    assert "Together with a, it fails" in left_out(result)["c"]
    assert "test_sum" in left_out(result)["c"]


def test_a_change_that_breaks_another_goals_check_even_an_applied_one(project, server):
    zeros(project, *"abc").manifest("a.yaml", goal="Make a.value() == 1", files=["a.py"], suite="none")
    project.completed(edit("a.py", "import b\n\n\ndef value():\n    return b.value() + 1"), file="a.yaml")
    values(project, server, {"b": ("b", 5), "c": ("c", 5)})
    result = project.hornet("apply", "--all")
    assert (result.json["written"], sorted(left_out(result))) == (["a.py", "c.py"], ["b"])
    result = project.hornet("apply", "--all")
    assert result.json["written"] == []
    assert "fails `a.value() == 1` of a" in left_out(result)["b"]


def test_an_outdated_or_damaged_run_is_left_out(project):
    once(project, build_three_values)
    project.write({"goals/a.yaml": project.read("goals/a.yaml").replace("return 1", "return 2")})
    (project.run_folder("b") / "changes.patch").write_text("")
    result = project.hornet("apply", "--all")
    assert (result.code, result.json["written"], sorted(left_out(result))) == (4, ["c.py"], ["a", "b"])


def test_no_lock_is_held_for_each_run(project, monkeypatch):
    """A process may have fewer open files than there are runs."""
    api = in_this_process(once(project, build_three_values), monkeypatch)
    finish, held = journal._finish, []

    def note_locks(*arguments):
        files = [Path(f"/proc/self/fd/{number}").resolve() for number in os.listdir("/proc/self/fd")]
        held.append(sorted(file.name for file in files if file.is_relative_to(project.folder)))
        finish(*arguments)

    monkeypatch.setattr(journal, "_finish", note_locks)
    assert api.apply_all().written == api.undo("a").written == ["a.py", "b.py", "c.py"]
    assert held == [["apply.lock", "store.lock"]] * 2


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sets(st.integers(0, 199), min_size=1, max_size=3), min_size=1, max_size=3))
def test_the_search_finds_a_bad_set_with_few_trials(bad_sets):
    trials = []

    def fails(names):
        trials.append(names)
        return any(bad <= set(names) for bad in bad_sets)

    assert set(least_failing(range(200), fails)) in bad_sets
    assert len(trials) <= 28


def test_two_changes_that_add_one_helper_to_a_file_clash(project, server):
    project.write({"m.py": "def a(s):\n    return s\n\n\ndef b(s):\n    return s\n"})
    for function, method in (("a", "strip()"), ("b", "strip().lower()")):
        checks = [{"file": "m.py", "contains": "_clean"}]
        project.manifest(
            f"{function}.yaml", goal=f"Clean in {function}.", files=["m.py"], checks=checks, suite="none"
        )
        code = f"def _clean(s):\n    return s.{method}\n\n\ndef {function}(s):\n    return _clean(s)"
        project.completed(replace("m.py", f"def {function}(s):\n    return s", code), file=f"{function}.yaml")
    result = project.hornet("apply", "--all")
    assert (result.code, result.json["written"], result.json["has_clash"]) == (1, ["m.py"], True)
    assert "lower" not in project.read("m.py") and "conflicts" in project.hornet("apply", "b").reason
