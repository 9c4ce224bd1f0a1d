"""A slow suite is run whole twice: on the snapshot, and on the result."""

import contextlib
import json
import os
import shutil

import pytest

from support.project import RIGHT, WRONG, double, edit
from support.verdicts import judged

pytestmark = pytest.mark.slow

NEAR = """
import unittest
from calculator import double

class Near(unittest.TestCase):
    def test_wanted(self):
        self.assertEqual(double(3), 6)

    def test_one(self):
        self.assertTrue(double(1))
"""
# Nothing here names the changed module, so only the whole suite can lead to it.
# A suite counts as slow by its baseline, so only the snapshot needs to wait.
FAR = """
import importlib, time, unittest

twice = getattr(importlib.import_module("calcu" + "lator"), "dou" + "ble")

class Far(unittest.TestCase):
    def test_a_hidden(self):
        self.assertTrue(twice(9), "nine is lost")

    def test_b_slow(self):
        time.sleep(1.5 if twice(2) == 2 else 0)
"""


def but(case, then=""):
    return double(f"return 0 if n == {case} else 2 * n{then}")


def slow(project, suite, checks, far=FAR):
    project.write({"test_near.py": NEAR, "test_far.py": far}).calculator(suite=suite, checks=checks)
    (project.folder / "test_calculator.py").unlink()


class Tally:
    """A named pipe that the project's slow test writes a byte to, each time that it runs."""

    def __init__(self, folder):
        folder.mkdir()
        self.path, self.flags, self._count = folder / "pipe", ["--mount", folder], 0
        os.mkfifo(self.path)
        self.file = os.open(self.path, os.O_RDWR | os.O_NONBLOCK)
        self.far = FAR + f"        with open({str(self.path)!r}, 'w') as pipe:\n            pipe.write('x')\n"

    def runs(self):
        with contextlib.suppress(BlockingIOError):
            self._count += len(os.read(self.file, 100))
        return self._count


@pytest.fixture
def tally(tmp_path):
    made = Tally(tmp_path / "tally")
    yield made
    os.close(made.file)


@pytest.mark.parametrize("suite", ["python -m unittest", "python -m pytest -q"])
def test_wrong_attempts_do_not_pay_for_the_whole_suite(project, tally, suite):
    slow(project, suite, [{"test": "test_near.py::Near::test_wanted"}], tally.far)
    judged(
        project,
        (WRONG, "test_wanted failed"),
        (but(9), "test_a_hidden failed"),
        (but(1), "test_one failed"),
        (RIGHT, "passed"),
        flags=tally.flags,
    )
    assert "nine is lost" in project.server.prompts[2]
    assert tally.runs() == 2
    assert project.hornet("verify").code == 0 and tally.runs() == 3


def test_a_check_that_is_the_suites_command_shares_its_runs(project, tally):
    slow(project, "python -m unittest", [{"run": "python -m unittest -v"}], tally.far)
    judged(
        project,
        (WRONG, "test_wanted failed"),
        (but(1), "test_one failed"),
        (RIGHT, "passed"),
        flags=tally.flags,
    )
    assert tally.runs() == 2


def test_a_quick_suite_is_run_once_in_a_verdict(project):
    checks = [{"run": "python -m unittest"}, {"test": "test_calculator.py"}]
    project.calculator(checks=checks).completed(RIGHT)
    tree = project.record("goal-completion.json")["tree"]
    operations = [json.loads(path.read_bytes()) for path in project.run_folder().glob("operations/*.json")]
    on_result = [
        each for each in operations if each["tree"] == tree and each["command"] == "python -m unittest"
    ]
    assert 1 <= len(on_result) <= 2  # the attempt, and the final verdict unless this machine is very busy


def test_a_failure_that_needs_the_tests_before_it_is_caught(project, tally):
    # The suite is repeated many times on the snapshot. Only the first run finds a byte in the pipe, and waits.
    os.write(tally.file, b"x")
    is_first = (
        f"select.select([pipe := os.open({str(tally.path)!r}, os.O_RDWR)], [], [], 0)[0] and os.read(pipe, 1)"
    )
    far = "import os, select" + FAR.replace("twice(2) == 2", is_first)
    far += "\n    def test_c_first(self):\n        twice(7)\n"
    slow(project, "python -m unittest", [{"example": "double(2) == 4"}], far)
    spoils = "if n == 7:\n        double.spoilt = True\n    return 0 if hasattr(double, 'spoilt') and n == 1 else 2 * n"
    judged(project, (double(spoils), "test_one failed"), (RIGHT, "passed"), flags=tally.flags)
    assert tally.runs() == 0, "the baseline did not wait"


def test_a_test_that_always_fails_alone_is_not_held_against_a_change(project):
    needy = (
        "\n    def test_needy(self):\n        import os\n        assert double(1) and os.environ['READY']\n"
    )
    slow(
        project,
        "python -m unittest",
        [{"example": "double(2) == 4"}],
        FAR + "        import os; os.environ['READY'] = '1'\n",
    )
    project.write({"test_near.py": NEAR + needy})
    judged(project, (RIGHT, "passed"))


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_another_runner_is_narrowed_by_files(project, tally):
    head = 'const test = require("node:test"), assert = require("node:assert");\n'
    near = head + 'const double = require("./double.js");\n'
    files = {
        "double.js": "module.exports = (n) => n + 2;\n",
        "wanted.test.js": near + 'test("three", () => assert.equal(double(3), 6));',
        "near.test.js": near + 'test("one", () => assert.ok(double(1)));',
        "far.test.js": head
        + 'const wait = require("./dou" + "ble.js")(0) === 2 ? 2500 : 0;'
        + 'test("sleeps", () => new Promise((done) => setTimeout(done, wait)));'
        + f'require("fs").writeFileSync("{tally.path}", "x");',
    }
    keys = {"files": ["double.js"], "checks": [{"test": "node::three"}], "suite": "node --test"}
    project.write(files).manifest(goal="Make double return twice n.", **keys)
    judged(
        project,
        (edit("double.js", "module.exports = (n) => n * 3 - 3;"), "near.test.js::one failed"),
        (edit("double.js", "module.exports = (n) => n * 2;"), "passed"),
        flags=tally.flags,
    )
    assert tally.runs() == 2


def test_a_flaky_test_in_a_slow_suite_costs_no_attempt(project):
    root = project.folder.with_name("state")
    (root / ".hornet").mkdir(parents=True)
    # It passes at the baseline, and from then on fails in every other command.
    coin = f"""
    def test_coin(self):
        import glob
        count = len(glob.glob("{root}/.hornet/runs/goal/operations/*.json"))
        assert double(1) and count % 2 == 1
"""
    slow(project, "python -m unittest", [{"file": "calculator.py", "contains": ["2 * n"]}])
    project.write({"test_near.py": NEAR + coin}).server.say(RIGHT)
    result = project.hornet("--root", root, "build", project.folder / "goal.yaml", "--mount", root)
    assert (result.status, result.json["flaky"]) == ("completed", ["test_near.py::Near::test_coin"])
