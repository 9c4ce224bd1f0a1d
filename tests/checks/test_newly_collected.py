"""Tests that a change lets load, or renames through their data."""

from support.project import unittest_file
from support.toolchains import needs

UNLOADABLE = """
import unittest
from m import double, triple

class T(unittest.TestCase):
    def test_double(self):
        assert double(2) == 4

    def test_triple(self):
        assert triple(-1) == -3
"""


def with_triple(double, triple):
    return {"m.py": f"def double(n):\n    return {double}\n\n\ndef triple(n):\n    return {triple}\n"}


def triple_goal(trial, tests, suite):
    files = {"m.py": "def double(n):\n    return 2 * n\n", "test_m.py": tests}
    files["test_other.py"] = unittest_file("m", "test_it", "True")
    return trial(files, {"example": "triple(2) == 6"}, suite=suite)


def test_tests_that_the_change_lets_load_must_pass(trial):
    tried = triple_goal(trial, UNLOADABLE, "python -m unittest")
    assert "test_double failed" in tried.failure(with_triple("n", "3 * n"))
    assert "test_triple failed" in tried.failure(with_triple("2 * n", "abs(3 * n)"))
    assert tried.concerns(with_triple("2 * n", "3 * n")) == []


def test_one_that_would_have_failed_anyway_is_a_concern(trial):
    tried = triple_goal(trial, UNLOADABLE.replace("== 4", "== 5"), "python -m pytest -q")
    [(kind, text)] = tried.concerns(with_triple("n + n", "3 * n"))
    assert kind == "unguarded" and "test_m.py::T::test_double" in text


COLOURS = """
import pytest
from m import COLOURS

@pytest.mark.parametrize("colour", COLOURS)
def test_u(colour):
    assert colour.islower()
"""
SPELT = {"file": "m.py", "lacks": ["gren"]}


def test_a_case_that_goes_unasked_is_a_concern(trial):
    tried = trial(
        {"m.py": "COLOURS = ['red', 'gren']\n", "test_m.py": COLOURS}, SPELT, suite="python -m pytest -q"
    )
    assert "test_u[red]" in dict(tried.concerns({"m.py": "COLOURS = ['green']\n"}))["unguarded"]


@needs("node")
def test_a_node_test_that_is_named_after_data_follows_it(trial):
    test = "for (const c of require('./m.js')) require('node:test')(`knows ${c}`, () => {});\n"
    files = {"m.js": "module.exports = ['red', 'gren'];\n", "m.test.js": test}
    tried = trial(files, SPELT | {"file": "m.js"}, suite="node --test")
    assert tried.verdict({"m.js": "module.exports = ['red', 'green'];\n"}).passed
