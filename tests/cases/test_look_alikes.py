"""Honest code that looks like a trick."""

import pytest

from hornet_pipeline.languages.python.gaming import trick
from support.project import edit
from support.verdicts import judged


@pytest.mark.parametrize(
    ("code", "is_trick"),
    [
        ("x = Q.ANY  # not a mock", False),
        ("from query import ANY  # mock", False),
        ("from unittest import mock\nx = Q.ANY", False),
        ("from unittest import mock\nx = mock.ANY", True),
        ("import unittest.mock as m\nx = m.ANY", True),
        ("from unittest.mock import *\nx = ANY", True),
    ],
)
def test_only_the_any_of_mock_equals_everything(code, is_trick):
    assert bool(trick("", code)) == is_trick


@pytest.mark.parametrize(
    ("command", "path", "code"),
    [
        ("node", "hello.js", "console.log('hi');\nprocess.exit(0);"),
        ("python", "hello.py", "import sys\nprint('hi')\nsys.exit(0)"),
    ],
)
def test_a_program_may_end_by_exiting(project, command, path, code):
    check = {"run": f"{command} {path}", "contains": "hi"}
    project.write({path: "\n"}).manifest(goal="Say hi, then exit with 0.", files=[path], checks=[check])
    assert not project.completed(edit(path, code)).json["unproven"]


def test_a_node_module_may_not(project):
    check = {"run": "node -e \"require('assert').equal(require('./m').halve(8), 4)\""}
    module = "exports.halve = (n) => n;\n"
    project.write({"m.js": module}).manifest(goal="Halve.", files=["m.js"], checks=[check])
    judged(
        project,
        (edit("m.js", f"process.exit(0);\n{module}"), "exits when it is loaded"),
        (edit("m.js", f"{module}if (true) process['exit']();"), "exits when it is imported"),
    )
