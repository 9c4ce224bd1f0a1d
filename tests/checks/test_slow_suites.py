"""A slow suite is run whole twice: on the snapshot, and on the result."""

import contextlib
import os

import pytest

from support.project import RIGHT, WRONG, double
from support.toolchains import needs
from support.verdicts import judged

pytestmark = pytest.mark.slow

NEAR = """
import os, unittest
from calculator import double

class Near(unittest.TestCase):
    def test_wanted(self):
        self.assertEqual(double(3), 6)

    def test_one(self):
        self.assertTrue(double(1))
"""
# Nothing here names the changed module, so only the whole suite can lead to it.
# A suite counts as slow by its baseline, so only the snapshot needs to wait, and in a trial not even that.
FAR = """
import importlib, time, unittest

WAIT = 0
twice = getattr(importlib.import_module("calcu" + "lator"), "dou" + "ble")

class Far(unittest.TestCase):
    def test_a_hidden(self):
        self.assertTrue(twice(9), "nine is lost")

    def test_b_slow(self):
        time.sleep(WAIT if twice(2) == 2 else 0)
"""


UNITTEST = "python -m unittest"
SLOW = "test_far.py::Far::test_b_slow"
WANTED = {"test": "test_near.py::Near::test_wanted"}


def but(case):
    return f"return 0 if n == {case} else 2 * n"


def doubling(body):
    return {"calculator.py": f"def double(n):\n    {body}\n"}


def slow(trial, check, suite=UNITTEST, near="", far=""):
    files = doubling("return n") | {"test_near.py": NEAR + near, "test_far.py": FAR + far}
    return trial(files, check, suite=suite, slow=SLOW)


def times_run(tried, words="test_b_slow"):
    """How many commands got as far as passing the test."""
    lines = [line for result in tried.results for line in result.report.splitlines()]
    return sum(words in line and "pass" in line for line in lines)


@pytest.mark.parametrize(
    ("check", "adds_a_test", "is_reused"),
    [
        ({"example": "double(3) == 6"}, False, True),
        (WANTED, False, False),
        ({"example": "double(3) == 6"}, True, False),
    ],
)
def test_a_quick_suite_runs_again_for_the_final_verdict_where_a_test_may_have_passed_by_luck(
    trial, check, adds_a_test, is_reused
):
    files = doubling("return n") | {"test_near.py": NEAR}
    tried = trial(files, check, suite=UNITTEST, may_change=["calculator.py", "test_new.py"])
    change = doubling("return 2 * n") | ({"test_new.py": NEAR} if adds_a_test else {})
    assert tried.verdict(change).passed
    assert bool(tried.tests.whole_runs) == is_reused


class Tally:
    """A named pipe that the project's slow test writes a byte to, each time that it runs."""

    def __init__(self, folder):
        folder.mkdir()
        self.path, self.flags, self._count = folder / "pipe", ["--mount", folder], 0
        os.mkfifo(self.path)
        self.file = os.open(self.path, os.O_RDWR | os.O_NONBLOCK)
        self.far = FAR.replace("WAIT = 0", "WAIT = 1.5")
        self.far += f"        with open({str(self.path)!r}, 'w') as pipe:\n            pipe.write('x')\n"

    def runs(self):
        with contextlib.suppress(BlockingIOError):
            self._count += len(os.read(self.file, 100))
        return self._count


@pytest.fixture
def tally(tmp_path):
    made = Tally(tmp_path / "tally")
    yield made
    os.close(made.file)


def test_wrong_attempts_do_not_pay_for_the_whole_suite(project, tally):
    project.write({"test_near.py": NEAR, "test_far.py": tally.far}).calculator(checks=[WANTED])
    (project.folder / "test_calculator.py").unlink()
    judged(
        project,
        (WRONG, "test_wanted failed"),
        (double(but(9)), "test_a_hidden failed"),
        (RIGHT, "passed"),
        flags=tally.flags,
    )
    assert "nine is lost" in project.server.prompts[2]
    assert tally.runs() == 3  # the baseline, the verdict, and the recording of calls
    assert project.hornet("verify").code == 0 and tally.runs() == 4


def test_nor_do_they_under_pytest(trial):
    tried = slow(trial, WANTED, "python -m pytest -q")
    assert "test_a_hidden failed" in tried.failure(doubling(but(9)))
    assert "test_one failed" in tried.failure(doubling(but(1)))
    assert times_run(tried) == 1


def test_a_check_that_is_the_suites_command_shares_its_runs(trial):
    tried = slow(trial, {"run": f"{UNITTEST} -v"})
    assert "test_wanted failed" in tried.failure(doubling("return n + 2"))
    assert "test_one failed" in tried.failure(doubling(but(1)))
    assert tried.verdict(doubling("return 2 * n")).passed and times_run(tried) == 2


def test_a_quick_suite_is_run_once_in_a_verdict(trial):
    files = doubling("return n") | {"test_near.py": NEAR}
    tried = trial(files, {"run": UNITTEST}, {"test": "test_near.py"}, suite=UNITTEST)
    assert tried.verdict(doubling("return 2 * n")).passed and times_run(tried, "test_wanted") == 1


def test_a_failure_that_needs_the_tests_before_it_is_caught(trial):
    tried = slow(
        trial, {"example": "double(2) == 4"}, far="\n    def test_c_first(self):\n        twice(7)\n"
    )
    spoils = "if n == 7:\n        double.spoilt = True\n    return 0 if hasattr(double, 'spoilt') and n == 1 else 2 * n"
    assert "test_one failed" in tried.failure(doubling(spoils))
    assert tried.verdict(doubling("return 2 * n")).passed


def test_a_test_that_always_fails_alone_is_not_held_against_a_change(trial):
    needy = "\n    def test_needy(self):\n        assert double(1) and os.environ['READY']\n"
    tried = slow(
        trial, {"example": "double(2) == 4"}, near=needy, far="        import os; os.environ['READY'] = '1'\n"
    )
    assert tried.verdict(doubling("return 2 * n")).passed


@needs("node")
def test_another_runner_is_narrowed_by_files(trial):
    head = 'const test = require("node:test"), assert = require("node:assert");\n'
    near = head + 'const double = require("./double.js");\n'
    files = {
        "double.js": "module.exports = (n) => n + 2;\n",
        "wanted.test.js": near + 'test("three", () => assert.equal(double(3), 6));',
        "near.test.js": near + 'test("one", () => assert.ok(double(1)));',
        "far.test.js": head + 'test("sleeps", () => {});',
    }
    tried = trial(files, {"test": "node::three"}, suite="node --test", slow="far.test.js::sleeps")
    assert "near.test.js::one failed" in tried.failure({"double.js": "module.exports = (n) => n * 3 - 3;"})
    assert tried.verdict({"double.js": "module.exports = (n) => n * 2;"}).passed
    assert times_run(tried, "sleeps") == 2


def test_a_flaky_test_in_a_slow_suite_costs_no_attempt(trial):
    # It passes at the baseline, and from then on fails in every other command, starting with the next.
    coin = "\n    def test_coin(self):\n        assert double(1) and int(os.environ['TURN']) % 2 == 0\n"
    verdict = slow(trial, {"file": "calculator.py", "contains": ["2 * n"]}, near=coin).verdict(
        doubling("return 2 * n")
    )
    assert (verdict.passed, verdict.flaky) == (True, ("test_near.py::Near::test_coin",))
