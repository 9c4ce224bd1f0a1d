"""Tests that fail only in the worker."""

import pytest

from support.project import RIGHT, edit, unittest_file
from support.toolchains import question


def test_include_admits_a_large_file_and_its_absence_is_said(project):
    project.write({"big.bin": bytes(32 * 2**20) + b"end"})
    end = "os.pread(os.open('big.bin', os.O_RDONLY), 9, 32 * 2**20) == b'end'"
    project.write({"test_big.py": "import os\n" + unittest_file("calculator", "test_it", end)})
    result = project.calculator().completed(RIGHT)
    assert "Already fails: test_big.py::T::test_it, for want of big.bin" in result.err
    [concern] = result.json["concerns"]
    assert concern["kind"] == "unguarded" and "include: [big.bin]" in concern["text"]
    result = project.calculator(include="big.bin").completed()
    assert not result.json["already_failing"] and not result.json["unproven"]


@pytest.mark.parametrize(
    "suite",
    ["python -c 'from fast import run'", "echo 'Tried: fast.abi3.so' && false"],
    ids=["hidden by its stubs", "in unknown words"],
)
def test_a_compiled_module_that_is_left_out_is_named(project, suite):
    project.write({".gitignore": "*.so", "fast.abi3.so": "", "fast/__init__.pyi": ""})
    assert "include: [fast.abi3.so]" in question(project.calculator(suite=suite))


def test_a_suite_that_works_only_in_the_manifests_folder_is_told_how_to_get_there(project):
    project.write({"packages/a/check.sh": "true\n"}).calculator("packages/a/goal.yaml", suite="sh check.sh")
    waiting = project.commit().build(file="packages/a/goal.yaml")
    assert waiting.code == 3 and "`suite: cd packages/a && sh check.sh`" in waiting.reason


def test_pytest_runs_where_a_tool_has_replaced_pythonpath(project):
    result = project.calculator(suite='PYTHONPATH="$HORNET_LENT" "$HORNET_PYTHON" -m pytest -q').completed(
        RIGHT
    )
    assert project.record("baseline.json")["suite"]["succeeded"], result.err


SLOW = """
import time, unittest
from m import *

class T(unittest.TestCase):
    def test_half(self):
        assert half(8) == 4
        time.sleep(1.1)

    def test_double(self):
        assert double(2) == 4
"""


def code(double, half):
    return f"def double(n):\n    return {double}\n\n\ndef half(n):\n    return {half}\n"


def test_a_slow_test_is_not_stopped_for_good(project, server):
    server.say(edit("m.py", code("2 * n", "n // 3")), edit("m.py", code("2 * n", "n // 2")))
    project.write({"m.py": code("n", "n // 2"), "test_m.py": SLOW})
    flags = ["--test-timeout", 1, "--suite", "python -m unittest", "--strategy", "direct"]
    (run,) = project.hornet("fix", *flags).json["runs"]
    assert (run["status"], run["already_failing"]) == ("completed", ["test_m.py::T::test_double"])
    assert "test_half failed" in server.prompts[1]
