"""When `setup` runs again, and what goals share on disk."""

import pytest

from support.project import RIGHT, edit
from support.toolchains import DOUBLES, first_on_path, needs, one_cell, outside
from support.verdicts import judged

pytestmark = pytest.mark.slow


def setups(project):
    """How many have run."""
    return len(list(project.folder.glob(".hornet/runs/*/**/once-*.json"))) // 2


def test_setup_runs_again_from_nothing_when_a_dependency_list_changes(project):
    lists = "./pyproject.toml ./api/requirements/dev.txt"
    checks = [DOUBLES, {"run": f"cat {lists} | cmp installed/list"}]
    project.calculator(setup=f"mkdir installed && cat {lists} > installed/list", checks=checks, suite="none")
    project.server.say(RIGHT)
    for count, (top, inner) in enumerate(["11", "21", "22", "11"], start=1):
        project.write(
            {"pyproject.toml": f"# {top}\n", "api/requirements/dev.txt": f"# {inner}\n"}
        ).completed()
        assert setups(project) == count
    project.write({"notes.txt": "Not a list."}).completed()
    assert (setups(project), len(project.server.requests)) == (4, 1)


@needs("make")
def test_what_setup_built_is_never_taken_for_up_to_date(project):
    names = [f"part{number}" for number in range(6)]
    project.write(
        {"Makefile": f"all: {' '.join(f'{name}.out' for name in names)}\n%.out: %.in\n\tcp $< $@\n"}
    )
    project.write({f"{name}.in": "old\n" for name in names})
    one_cell(project, ["*.in"], {"run": "make -s; cat *.out", "lacks": ["old", "bad"]}, setup="make")
    bad, new = ("".join(edit(f"{name}.in", text) for name in names) for text in ("bad", "new"))
    judged(project, (bad, "contains 'bad'"), (new, "passed"))


@pytest.mark.parametrize("setup", [None, "echo made > made"])
def test_goals_built_one_after_another_share_one_copy(project, setup):
    project.write({"large.txt": "x" * 100_000})
    for name in ("one", "two"):
        project.write({"notes.txt": name})
        project.calculator(f"{name}.yaml", suite="none", checks=[DOUBLES], setup=setup)
        project.completed(RIGHT, file=f"{name}.yaml")
    assert project.hornet("verify", "one").code == 0
    assert len(list(project.folder.glob(".hornet/workspace/**/large.txt"))) == 1
    assert setups(project) == (2 if setup else 0)


def test_setup_makes_its_own_environment_though_the_users_is_active(project):
    venv = "python3 -m venv --without-pip .venv"
    outside(project.calculator(setup=venv), venv)
    first_on_path(project, project.folder / ".venv/bin")
    project.completed(RIGHT)
