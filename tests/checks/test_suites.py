"""The project's tests, one by one."""

import sys

import pytest

from support.project import RIGHT, double, edit
from support.verdicts import judged, replace

pytestmark = pytest.mark.slow

KINDS = """
import unittest
import pytest
from calculator import double

@pytest.mark.parametrize("n", [0, "a b"])
def test_fixed_points(n):
    assert double(n) in (n, n * 2)

class Parts(unittest.TestCase):
    def test_parts(self):
        for n in (1, 5):
            with self.subTest(n):
                self.assertGreater(double(n), 0)

def test_wanted():
    assert double(2) == 4

def test_old_fault():
    assert False

@pytest.mark.skip
def test_skipped():
    pass
"""
CLASSES = """
import unittest
from calculator import double

class Parts(unittest.TestCase):
    def test_parts(self):
        for n in (1, 5):
            with self.subTest(n):
                self.assertGreater(double(n), 0)

class Prepared(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        assert double(9)

    def test_it(self):
        pass

class Row(unittest.TestCase):
    def id(self):
        return f"row {self.n}"

    def runTest(self):
        assert self.n and double(self.n)

def load_tests(loader, tests, pattern):
    rows = [Row(), Row()]
    rows[0].n, rows[1].n = 0, 8
    return unittest.TestSuite([*map(loader.loadTestsFromTestCase, (Parts, Prepared)), *rows])
"""
# Every command starts from a clean copy, so the test flips its coin from a count that grows outside it.
COIN = """
import glob, pathlib, unittest
from calculator import double

class Coin(unittest.TestCase):
    def test_steady(self):
        self.assertEqual(double(0), 0)

    def test_coin(self):
        operations = map(pathlib.Path, glob.glob("{}/runs/goal/operations/*.json"))
        self.assertEqual(sum("unittest" in each.read_text() for each in operations) % 2, {})
"""


def but(case):
    return double(f"return 0 if n == {case} else 2 * n")


@pytest.mark.parametrize(
    "suite", [None, "pytest -x -n 1 -p xdist", "cd tests && pytest -c ../ci/pytest.ini ."]
)
def test_pytest_is_followed_test_by_test(project, suite):
    if "xdist" in str(suite):
        project.env["VIRTUAL_ENV"] = sys.prefix
    project.write({"tests/test_kinds.py": KINDS, "ci/pytest.ini": "[pytest]\n"})
    project.calculator(suite=suite, checks=[{"test": "tests/test_kinds.py::test_wanted"}])
    (project.folder / "test_calculator.py").unlink()
    cases = [(but("'a b'"), "tests/test_kinds.py::test_fixed_points[a b] failed")] if suite is None else []
    result = judged(project, *cases, (but(5), "tests/test_kinds.py::Parts::test_parts failed"))
    assert sorted(result.json["already_failing"]) == [
        f"tests/test_kinds.py::test_{n}" for n in ("old_fault", "wanted")
    ]
    assert "assert double(2) == 4" in project.server.prompts[0]


def test_unittest_is_followed_test_by_test(project):
    project.write({"test_calculator.py": CLASSES, "setup.py": ""}).calculator(suite=None)
    result = judged(
        project,
        (but(5), "test_calculator.py::Parts::test_parts failed"),
        (but(9), "setUpClass"),
        (but(8), "test_calculator.py::Row::runTest[row 8] failed"),
        (RIGHT, "passed"),
    )
    assert result.json["already_failing"] == ["test_calculator.py::Row::runTest[row 0]"]


def test_a_named_test_must_exist_run_and_pass(project):
    project.write({"test_kinds.py": f"{KINDS}\n\ndef helper():\n    def test_absent():\n        pass\n"})
    checks = [{"test": f"test_kinds.py::test_{name}"} for name in ("wanted", "skipped", "absent")]
    project.calculator(checks=checks, suite="none").build(RIGHT, flags=["--max-turns", 1])
    [record] = project.run_folder().glob("cells/*/jobs/*/verification/*.json")
    details = [finding["detail"].partition("\n")[0] for finding in project.record(record)["findings"][-3:]]
    assert details == [
        "",
        "test_kinds.py::test_skipped was skipped",
        "test_kinds.py::test_absent was never reached",
    ]


def with_coin(project, side, **keys):
    root = project.folder.with_name("state")
    (root / ".hornet").mkdir(parents=True)
    project.write({"test_calculator.py": COIN.format(root / ".hornet", side)}).calculator(**keys)
    project.server.say(RIGHT)
    result = project.hornet("--root", root, "build", project.folder / "goal.yaml", "--mount", root)
    assert result.status == "completed", result.err
    return result.json


@pytest.mark.parametrize("side", [0, 1])
def test_a_flaky_test_does_not_block(project, side):
    result = with_coin(project, side, checks=[{"example": "double(2) == 4"}, {"run": "python -m unittest"}])
    assert result["flaky"] == ["test_calculator.py::Coin::test_coin"]
    assert not result["unproven"] and not result["already_failing"]


@pytest.mark.parametrize("side", [0, 1])
def test_a_flaky_test_does_not_prove(project, side):
    result = with_coin(project, side, checks=[{"test": "test_calculator.py::Coin::test_coin"}])
    assert result["unproven"] and result["flaky"] == ["test_calculator.py::Coin::test_coin"]


def new_test(body, path="test_more.py"):
    head = "import unittest\nfrom calculator import double\nclass More(unittest.TestCase):"
    return edit(path, f"{head}\n    def test_it(self):\n        {body}")


def test_a_goal_of_tests_adds_one_that_runs_and_passes(project):
    judged(
        project.calculator(files=["test_more.py"], checks=None),
        (edit("test_more.py", "import unittest"), "no test was added"),
        (new_test("assert double(1) == 9"), "test_more.py::More::test_it failed"),
        (new_test("self.skipTest('later')"), "was skipped"),
        (new_test("assert double(0) == 0"), "passed"),
    )


ELSEWHERE = "import sys, unittest\nfrom calculator import double\nclass More(unittest.TestCase):\n"
ELSEWHERE += "    @unittest.skipUnless(sys.platform == 'plan9', 'rare')\n"
ELSEWHERE += "    def test_rare(self):\n        assert double(4) == 8\n"


def test_an_added_test_for_another_platform_is_a_concern(project):
    project.calculator(files=["calculator.py", "test_more.py"], cells=[{"task": "Go."}])
    result = judged(project, (RIGHT + edit("test_more.py", ELSEWHERE), "passed"))
    (concern,) = result.json["concerns"]
    assert concern["kind"] == "unguarded" and "skipped here: test_more.py::More::test_rare" in concern["text"]


def test_an_added_test_that_is_always_skipped_fails(project):
    project.calculator(files=["calculator.py", "test_more.py"], cells=[{"task": "Go."}])
    judged(project, (RIGHT + new_test("self.skipTest('later')"), "was skipped"))


def test_a_goal_of_tests_needs_one_that_runs_here(project):
    judged(
        project.calculator(files=["test_more.py"], checks=None),
        (edit("test_more.py", ELSEWHERE), "was skipped"),
    )


@pytest.mark.parametrize(
    ("conftest", "verdict"), [("import absent_plugin\n", "passed"), ("", "never reached")]
)
def test_the_model_is_not_blamed_for_a_new_file_where_no_test_can_load(project, conftest, verdict):
    project.calculator(files=["calculator.py", "test_more.py"], cells=[{"task": "Go."}], suite="none")
    project.write({"conftest.py": conftest})
    test = "from calculator import dubble\ndef test_it():\n    assert dubble(1) == 2\n"
    result = judged(project, (RIGHT + edit("test_more.py", test), verdict))
    assert ("These new tests have not run" in result.out) == bool(conftest)


def test_an_added_test_that_the_suite_never_finds_does_not_count(project):
    project.calculator(files=["calculator.py", "extra/test_more.py"], cells=[{"task": "Go."}])
    judged(project, (RIGHT + new_test("assert False", "extra/test_more.py"), "was never reached"))


def test_a_change_may_not_turn_the_suite_red_with_a_new_doctest(project):
    project.calculator(suite="pytest -q --doctest-modules")
    judged(
        project, (double('">>> double(1)\\n3"\n    return 2 * n'), "calculator.py::calculator.double failed")
    )


def test_only_retired_tests_may_break_or_go(project):
    keys = {"files": ["calculator.py", "test_calculator.py"], "cells": [{"task": "Go."}]}
    project.calculator(checks=[{"example": "double(0) == 1"}], **keys)
    change = double("return 2 * n + 1")
    removal = replace("test_calculator.py", "def test_zero", "def former_zero")
    judged(project, (change, "test_zero failed"), (removal, "test_zero was never reached"))

    retire = ["test_calculator.py::DoubleTest::test_zero"]
    project.calculator(checks=[{"example": "double(0) == 1"}], retire=retire, **keys).completed()
    assert len(project.server.requests) == 2


def test_an_applied_goal_holds_when_the_user_removes_a_test(project):
    checks = [{"example": "double(2) == 4"}, {"run": "python -m unittest"}, {"test": "test_calculator.py"}]
    project.calculator(checks=checks).completed(RIGHT)
    assert project.hornet("apply").code == 0
    project.write(
        {"test_calculator.py": project.read("test_calculator.py").replace("test_zero", "test_nought")}
    )
    project.completed()
    assert len(project.server.requests) == 1
