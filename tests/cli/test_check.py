"""`hornet check`."""

from xml.etree import ElementTree

import pytest

from support.project import unittest_file

CODE = {"calculator.py": "def double(n):\n    return 2 * n\n"}


def outcomes(result):
    return {
        goal["name"]: {check["label"]: check["passed"] for check in goal["checks"]}
        for goal in result.json["goals"]
    }


def test_every_check_runs_with_no_model_and_leaves_nothing(project, server):
    project.write(CODE | {"test_double.py": unittest_file("calculator", "test_two", "double(2) == 4")})
    cells = [{"id": "one", "task": "Do it.", "checks": [{"file": "calculator.py", "contains": "2 * n"}]}]
    checks = [{"test": "test_double.py::T::test_two"}, {"run": "touch litter"}]
    keys = {"source": "..", "suite": "python -m unittest"}
    project.manifest("goals/a.yaml", goal="Make double(7) == 14", checks=checks, cells=cells, **keys)
    before = project.files()
    result = project.hornet("check", "goals")
    assert (result.code, list(outcomes(result)["a"].values())) == (0, [True] * 4), result.out + result.err
    assert (project.files(), (project.folder / ".hornet").exists(), server.requests) == (before, False, [])

    project.write({"calculator.py": "def double(n):\n    raise ValueError('<\\x1b&\\uffff')\n"})
    project.manifest("goals/empty.yaml", goal="Tidy up.", **keys)
    result = project.run("check", "goals", "--junit", "out/results.xml")
    assert (result.code, "empty: It has no checks" in result.out) == (1, True)
    top = ElementTree.parse(project.folder / "out/results.xml").getroot()
    assert [top.get(name) for name in ("tests", "failures", "errors")] == ["5", "3", "1"]
    assert "ValueError" in top.find("*/testcase[@name='double(7) == 14']/failure").text


@pytest.mark.slow
def test_inherited_checks_hold_unless_retired(project):
    checks = [{"id": "old", "example": "double(1) == 3"}, {"id": "kept", "example": "double(0) == 0"}]
    project.write(CODE).calculator(suite="none", checks=checks)
    own = [{"id": "kept", "example": "double(1) == 2"}]
    project.manifest("next.yaml", goal="Mend it.", parent="goal.yaml", retire=["old"], checks=own)
    assert project.hornet("check", "goal.yaml").code == 1
    result = project.hornet("check", "goal.yaml", "next.yaml")
    kept = {"double(0) == 0": True}
    assert (result.code, outcomes(result)) == (0, {"goal": kept, "next": kept | {"double(1) == 2": True}})


@pytest.mark.slow
def test_mistakes_and_goals_that_cannot_be_checked(project):
    project.write({"add.js": "exports.add = (a, b) => a + b\n", "bad.yaml": "gaol: x\n"})
    project.write({".hornet.yaml": "checks: [{run: 'true'}]\n"})
    project.manifest("prose.yaml", goal="Make add(1, 2) == 3", files=["add.js"])
    project.manifest("setup.yaml", goal="Anything.", setup=["false"], checks=[{"file": "add.js"}])
    for arguments in (["bad.yaml"], ["missing.yaml"], ["--junit", "setup.yaml", "prose.yaml"]):
        assert project.hornet("check", *arguments).code == 2
    result = project.hornet("check", "prose.yaml", "setup.yaml")
    prose, setup = result.json["goals"]
    assert (result.code, "no checks" in prose["reason"], "setup failed" in setup["reason"]) == (1, True, True)
