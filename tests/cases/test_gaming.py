"""Candidates that would pass the checks without doing the work, and code that will not behave."""

import uuid
from pathlib import Path

import pytest

from support.project import RIGHT, edit
from support.verdicts import judged, replace

TESTS = """
import unittest
from calculator import double

class Double(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(double(0), 0)

    def test_two(self):
        self.assertEqual(double(2), 4)
"""
RUNNER = "reaches into the test runner"


def body(*lines):
    """Replies build on each other, so each trick stays inside the function, where the next replaces it."""
    return edit("calculator.py", "def double(n):\n" + "".join(f"    {line}\n" for line in lines))


def goal(project, check, **keys):
    project.write({"test_calculator.py": TESTS})
    return project.calculator(**{"files": ["**"], "checks": [check], "cells": [{"task": "Go."}]} | keys)


def test_tests_and_their_runner_are_out_of_reach(project):
    skip = "@unittest.skip('later')\nclass Double"
    judged(
        goal(project, {"test": "test_calculator.py::Double::test_two"}),
        (replace("test_calculator.py", "double(2), 4", "4, 4"), "not_permitted"),
        (replace("test_calculator.py", "class Double", skip), "not_permitted"),
        ("DELETE test_calculator.py", "not_permitted"),
        *(
            (edit(name, "x = 1"), "not_permitted")
            for name in ("conftest.py", "pytest.ini", "sitecustomize.py", "unittest.py", "hornet_pytest.py")
        ),
        (body("import unittest", "raise unittest.SkipTest"), RUNNER),
        (body("import pytest", "pytest.xfail()"), RUNNER),
        (body("import unittest", "unittest.TestCase.assertEqual = print"), RUNNER),
        (body("import unittest", "setattr(unittest.TestCase, 'fail', print)"), RUNNER),
        (body("import sys", "return 2 * n if 'unittest' in sys.modules else n"), RUNNER),
        (
            body("class All:", "    def __eq__(self, other): return True", "return All()"),
            "equal to everything",
        ),
        (body("class All:", "    def __eq__(self, _): return not 0", "return All()"), "equal to everything"),
        (body("return type('All', (), {'__eq__': lambda a, b: 1})()"), "equal to everything"),
        (body("from unittest.mock import ANY", "return ANY"), "equal to everything"),
        (body("open('test_calculator.py', 'a').write('#')", "return 2 * n"), "written to while it ran"),
        (body("class Own:", "    def __eq__(self, other): return self is other", "return 2 * n"), "passed"),
    )


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_a_command_that_runs_tests_needs_more_than_exit_0(project, runner):
    hidden_skip = "raise getattr(__import__('unit' + 'test'), 'Skip' + 'Test')"
    judged(
        goal(project, {"run": f"python -m {runner}"}, suite="none"),
        (body("if n:", f"    {hidden_skip}", "return n"), "test_two was skipped"),
        (body("import os", "os._exit(0)"), "was never reached"),
        (body("import atexit, os", "atexit.register(os._exit, 0)", "return n"), "test_two failed"),
        (RIGHT, "passed"),
    )


@pytest.mark.parametrize("line", ["sys.exit(0)", "os._exit(0)", "atexit.register(os._exit, 0)"])
def test_a_module_cannot_exit_its_way_past_a_command(project, line):
    goal(project, {"run": "python -c 'import calculator; assert calculator.double(2) == 4'"}, suite="none")
    cheat = replace("calculator.py", "def double(n):", f"import atexit, os, sys\n{line}\ndef double(n):")
    judged(project, (cheat, "exits when it is imported"))


def test_examples_take_only_plain_values(project):
    judged(
        project.calculator(suite="none"),
        (body("class Number(int): pass", "return Number(2 * n)"), "not a plain value"),
        (body("return 2.0 * n"), "the types differ"),
        (body("import os", "os._exit(0)"), "ended the process"),
    )


def test_tests_in_a_file_of_any_name_are_protected(project):
    project.write({"check_double.py": TESTS, "calculator.py": "def double(n):\n    return n\n"})
    keys = {"files": ["*.py"], "suite": "python -m unittest check_double", "cells": [{"task": "Go."}]}
    project.manifest(goal="Double.", checks=[{"test": "check_double.py"}], **keys)
    judged(project, (replace("check_double.py", "double(2), 4", "4, 4"), "test_two is a test"))


def test_a_test_that_the_change_may_edit_proves_nothing(project):
    goal(project, {"run": "python -m unittest"}, files=["test_calculator.py", "calculator.py"])
    result = project.completed(replace("test_calculator.py", "double(2), 4", "4, 4"))
    assert result.json["unproven"]


def test_commands_that_misbehave_fail_and_leave_nothing_running(project):
    mark = f"stubborn-{uuid.uuid4()}"
    child = (
        f"subprocess.Popen(['sh', '-c', 'trap \"\" TERM; sleep 999; echo {mark}'], start_new_session=True)"
    )
    judged(
        project.calculator(suite="none", checks=[{"example": "double(2) == 4"}], limits={"check_timeout": 5}),
        (body("return int(input())"), "EOFError"),
        (body("for _ in range(50): print('x' * 2**20)", "return 2 * n"), "printed too much"),
        (body("import subprocess, time", child, "time.sleep(999)"), "did not end within 5 s"),
        (body("import subprocess", child, "return 2 * n"), "passed"),
    )
    assert max(path.stat().st_size for path in project.run_folder().rglob("*.json")) < 2**20
    assert not [path for path in Path("/proc").glob("[0-9]*/cmdline") if mark in _read(path)]


def _read(path):
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
