"""Tests that fail only in the worker."""

from support.project import RIGHT, edit, unittest_file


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
