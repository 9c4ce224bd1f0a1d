"""The project's tests, one by one."""

import sys

import pytest

from hornet_pipeline.checks.runners.table import detect_suite
from hornet_pipeline.checks.testing.gates import added_tests, explain, run_test_checks
from hornet_pipeline.manifest.goal import Check
from support.project import RIGHT, double, edit, unittest_file
from support.toolchains import suite_in_sandbox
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
        self.assertEqual(sum("unittest" in each.read_text() for each in operations) % 2, 0)
"""


def doubling(tests, body="2 * n", files=None):
    """The snapshot, with another `double` and these files."""
    files = {"calculator.py": f"def double(n):\n    return {body}\n"} | (files or {})
    return tests.snapshot.with_files({path: text.encode() for path, text in files.items()})


WANTED = "tests/test_kinds.py::test_wanted"
FAILING = ["tests/test_kinds.py::test_old_fault", WANTED]


def with_kinds(project):
    project.write({"tests/test_kinds.py": KINDS, "ci/pytest.ini": "[pytest]\n"}).calculator()
    (project.folder / "test_calculator.py").unlink()
    return project


PLAIN = {"calculator.py": "def double(n):\n    return n\n"}


def test_pytest_is_followed_test_by_test(trial):
    tried = trial(PLAIN | {"tests/test_kinds.py": KINDS}, suite="python -m pytest -q")
    assert sorted(tried.tests.baseline.already_failing) == FAILING
    wrong = {"calculator.py": "def double(n):\n    return 0 if n == 'a b' else 2 * n\n"}
    assert "tests/test_kinds.py::test_fixed_points[a b] failed" in tried.failure(wrong)


@pytest.mark.parametrize("suite", ["pytest -x -n 1 -p xdist", "cd tests && pytest -c ../ci/pytest.ini ."])
def test_pytest_is_followed_however_it_is_started(project, suite):
    if "xdist" in suite:
        project.env["VIRTUAL_ENV"] = sys.prefix
    with suite_in_sandbox(with_kinds(project), suite) as (commands, tests):
        assert sorted(tests.baseline.already_failing) == FAILING
        assert "assert double(2) == 4" in explain(tests.baseline.suite, [WANTED])
        assert tests.baseline.suite.tests["tests/test_kinds.py::Parts::test_parts"] == "passed"
        run = tests.run(
            commands, doubling(tests, "0 if n == 5 else 2 * n"), [WANTED, "tests/test_kinds.py::Parts"]
        )
    assert (run.tests[WANTED], run.tests["tests/test_kinds.py::Parts::test_parts"]) == ("passed", "failed")


def test_unittest_is_followed_test_by_test(project):
    project.write({"test_calculator.py": CLASSES, "setup.py": ""}).calculator()
    cases = {
        5: "test_calculator.py::Parts::test_parts failed",
        9: "setUpClass",
        8: "test_calculator.py::Row::runTest[row 8] failed",
    }
    with suite_in_sandbox(project, "python -m unittest") as (commands, tests):
        assert detect_suite(tests.snapshot) == "python -m unittest"
        assert tests.baseline.already_failing == ["test_calculator.py::Row::runTest[row 0]"]
        for n, words in cases.items():
            tree = doubling(tests, f"0 if n == {n} else 2 * n")
            run = tests.run(commands, tree)
            assert words in explain(run, tests.broken(commands, tree, run, ()))
        assert tests.broken(commands, doubling(tests), tests.run(commands, doubling(tests)), ()) == []


def test_a_named_test_must_exist_run_and_pass(project):
    project.write({"test_kinds.py": f"{KINDS}\n\ndef helper():\n    def test_absent():\n        pass\n"})
    checks = [Check(name, "test", f"test_kinds.py::test_{name}") for name in ("wanted", "skipped", "absent")]
    with suite_in_sandbox(project.calculator(), None) as (commands, tests):
        findings = run_test_checks(commands, doubling(tests), checks, tests, ())
    assert [finding.passed for finding in findings] == [True, False, False]
    details = [finding.detail.partition("\n")[0] for finding in findings]
    assert details == [
        "",
        "test_kinds.py::test_skipped was skipped",
        "test_kinds.py::test_absent was never reached",
    ]


def test_a_flaky_test_does_not_block(project):
    root = project.folder.with_name("state")
    (root / ".hornet").mkdir(parents=True)
    project.write({"test_calculator.py": COIN.format(root / ".hornet")}).server.say(RIGHT)
    project.calculator(checks=[{"example": "double(2) == 4"}, {"run": "python -m unittest"}])
    result = project.hornet("--root", root, "build", project.folder / "goal.yaml", "--mount", root)
    assert (result.status, result.json["flaky"]) == ("completed", ["test_calculator.py::Coin::test_coin"])
    assert not result.json["unproven"] and not result.json["already_failing"]


@pytest.mark.parametrize("side", [0, 1])
def test_a_flaky_test_neither_blocks_nor_proves_whichever_way_it_first_ends(trial, side):
    test = "import os\n" + unittest_file("m", "test_coin", f"int(os.environ['TURN']) % 2 == {side}")
    files = {"m.py": "N = 1\n", "test_m.py": test + "\n    def test_steady(self): pass\n"}
    tried = trial(files, {"test": "test_m.py::T::test_coin"}, suite="python -m unittest")
    verdict = tried.verdict({"m.py": "N = 2\n"})
    assert (verdict.passed, verdict.flaky) == (True, ("test_m.py::T::test_coin",))
    assert [concern.kind for concern in verdict.concerns] == ["no_proof"]
    assert not tried.tests.baseline.already_failing


def new_test(body, decorator=""):
    head = "import sys, unittest\nfrom calculator import double\nclass More(unittest.TestCase):"
    return f"{head}\n    {decorator}\n    def test_it(self):\n        {body}\n"


SKIPPED = new_test("self.skipTest('later')")
ELSEWHERE = new_test("assert double(4) == 8", "@unittest.skipUnless(sys.platform == 'plan9', 'rare')")


def test_a_goal_of_tests_adds_one_that_runs_and_passes(project):
    judged(
        project.calculator(files=["test_more.py"], checks=None),
        (edit("test_more.py", "import unittest"), "no test was added"),
        (edit("test_more.py", new_test("assert double(0) == 0")), "passed"),
    )


def test_an_added_test_counts_only_if_it_runs_here_and_passes(project):
    cases = [
        ("test_more.py", new_test("assert double(1) == 9"), True, "test_more.py::More::test_it failed"),
        ("test_more.py", SKIPPED, True, "was skipped"),
        ("test_more.py", SKIPPED, False, "was skipped"),
        ("test_more.py", ELSEWHERE, True, "was skipped"),
        ("extra/test_more.py", new_test("assert False"), False, "was never reached"),
    ]
    with suite_in_sandbox(project.calculator(), "python -m unittest") as (commands, tests):
        for path, text, is_required, words in cases:
            tree = doubling(tests, files={path: text})
            finding = added_tests(commands, tree, tests, tests.run(commands, tree), is_required)
            assert not finding.passed and words in finding.detail, text


def test_an_added_test_for_another_platform_is_a_concern(trial):
    change = {"calculator.py": "def double(n):\n    return 2 * n\n", "test_more.py": ELSEWHERE}
    tried = trial(PLAIN, {"example": "double(2) == 4"}, suite="python -m unittest", may_change=change)
    [(kind, text)] = tried.concerns(change)
    assert kind == "unguarded" and "skipped here: test_more.py::More::test_it" in text


MISSPELT = "from calculator import dubble\ndef test_it():\n    assert dubble(1) == 2\n"


def test_the_model_is_not_blamed_for_a_new_file_where_no_test_can_load(trial):
    tried = trial(PLAIN | {"conftest.py": "import absent_plugin\n"}, may_change=["test_more.py"])
    assert "These new tests have not run" in dict(tried.concerns({"test_more.py": MISSPELT}))["unguarded"]


def test_a_new_file_that_does_not_load_by_its_own_fault_fails(project):
    with suite_in_sandbox(project.calculator(), None) as (commands, tests):
        finding = added_tests(commands, doubling(tests, files={"test_more.py": MISSPELT}), tests, None, False)
    assert not finding.passed and not finding.excused and "never reached" in finding.detail


def test_a_change_may_not_turn_the_suite_red_with_a_new_doctest(trial):
    tried = trial(PLAIN | {"test_it.py": "def test_it(): pass\n"}, suite="pytest -q --doctest-modules")
    code = 'def double(n):\n    ">>> double(1)\\n3"\n    return 2 * n\n'
    assert "calculator.py::calculator.double failed" in tried.failure({"calculator.py": code})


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
