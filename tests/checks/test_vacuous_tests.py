"""New tests must be able to fail."""

import pytest

from hornet_pipeline.checks.concerns import vacuous_tests
from support.project import edit

UNITTEST = "python -m unittest"
HALVE = "def halve(n):\n    return n // 2\n"
BUGGY = "def halve(n):\n    return n\n"
TWICE = "def twice(n):\n    return n * 2\n"
OWN = "from m import *\n" + HALVE


def file_of_tests(*bodies, head="from m import *"):
    methods = "".join(f"    def test_{number}(self):\n        {body}\n" for number, body in enumerate(bodies))
    return f"import unittest\n{head}\nclass T(unittest.TestCase):\n{methods}"


@pytest.mark.parametrize(
    ("goal", "new", "toothless"),
    [
        ("Add tests for halve.", file_of_tests("pass", "self.assertTrue(True)", "assert 1 + 1 == 2"), True),
        ("Add tests for halve.", file_of_tests("halve(8)"), True),
        ("Add tests for halve.", file_of_tests("assert halve(8) is not None"), True),
        ("Add tests for halve.", file_of_tests("assert halve(8) == 4", head=OWN), True),
        ("Add tests.", file_of_tests("assert halve(8) == 4", head=HALVE), True),
        ("Add tests for halve.", file_of_tests("assert twice(3) == 6"), True),
        ("Add tests for halve.", file_of_tests("pass", "assert halve(8) == 4"), False),
        ("Add tests for m.py.", file_of_tests("assert twice(3) == 6"), False),
    ],
    ids=[
        "idle",
        "no-assertion",
        "any-result",
        "own-copy",
        "no-import",
        "other-function",
        "real",
        "real-unnamed",
    ],
)
def test_tests_on_their_own_must_catch_a_mutant(changes, goal, new, toothless):
    before = {"m.py": HALVE + TWICE, "test_old.py": file_of_tests("assert halve(6) == 3")}
    change = changes.make(before, {"test_m.py": new}, [], goal=goal, suite=UNITTEST)
    assert bool(list(vacuous_tests.find(change))) == toothless


@pytest.mark.parametrize(
    ("goal", "body", "toothless"),
    [
        ("Fix halve, with a test.", "assert halve(8) == 4", False),
        ("Fix halve, with a test.", "assert halve(0) == 0", True),
        ("Fix halve. Add a test for twice.", "assert twice(3) == 6", False),
        ("Refactor halve.", "assert halve(0) == 0", False),
    ],
)
def test_a_test_that_comes_with_a_fix_must_fail_without_it(changes, goal, body, toothless):
    old = "assert halve(6) == 3"
    before = {"m.py": BUGGY + TWICE, "test_m.py": file_of_tests(old)}
    after = {"m.py": HALVE + TWICE, "test_m.py": file_of_tests(old, body)}
    change = changes.make(before, after, ["halve(8) == 4"], goal=goal, suite=UNITTEST)
    assert bool(list(vacuous_tests.find(change))) == toothless


def node_test(name, body):
    head = "const { halve } = require('./m.js'), assert = require('assert');"
    return f"{head}\nrequire('node:test')('{name}', () => {{ {body} }});\n"


@pytest.mark.parametrize(("body", "toothless"), [("halve(8)", True), ("assert.equal(halve(8), 4)", False)])
def test_javascript_is_mutated_too_and_an_old_test_does_not_count(changes, body, toothless):
    before = {
        "m.js": "exports.halve = (n) => n / 2;\n",
        "old.test.js": node_test("old", "assert(halve(6) == 3)"),
    }
    after = {"m.test.js": node_test("new", body)}
    change = changes.make(before, after, [], goal="Add tests for halve.", suite="node --test")
    assert bool(list(vacuous_tests.find(change))) == toothless


NEW = "\n\ndef test_it():\n    assert halve(8) == 4\n"
PINNED = {"file": "test_m.py", "contains": ["halve(8)"]}


def test_new_tests_in_a_file_that_never_loaded_are_a_concern_and_not_the_models_fault(trial):
    old = "import absent\nfrom m import halve\n"
    [(kind, text)] = trial({"test_m.py": old, "m.py": HALVE}, PINNED).concerns({"test_m.py": old + NEW})
    assert kind == "unguarded" and "test_m.py::test_it" in text
    once_loaded = trial({"test_m.py": "from m import halve\n", "m.py": HALVE}, PINNED)
    assert "added tests" in once_loaded.failure({"test_m.py": old + NEW})


def test_so_are_new_tests_under_settings_that_stop_the_runner(trial):
    old = "from m import halve\n\n\ndef test_old():\n    assert halve(2) == 1\n"
    settings = "[pytest]\naddopts = --strict-config\nabsent_plugins_option = 1\n"
    tried = trial({"test_m.py": old, "m.py": HALVE, "pytest.ini": settings}, PINNED)
    assert [kind for kind, _ in tried.concerns({"test_m.py": old + NEW})] == ["unguarded"]


@pytest.mark.slow
def test_so_are_tests_that_no_suite_can_run(project):
    project.write({"m.js": "exports.halve = (n) => n / 2;\n"})
    checks = [{"file": "m.test.js", "contains": "halve"}]
    project.manifest(goal="Add tests for halve.", files=["m.test.js"], checks=checks, suite="none")
    result = project.completed(edit("m.test.js", node_test("new", "assert.equal(halve(8), 4)")))
    assert [(each["kind"], each["path"]) for each in result.json["concerns"]] == [("unguarded", "m.test.js")]


@pytest.mark.main_path
def test_a_file_that_tests_its_own_copy_is_not_clean(project):
    project.write({"m.py": HALVE})
    project.manifest(
        goal="Add tests for halve.", files=["test_m.py"], checks=[{"test": "test_m.py"}], suite=UNITTEST
    )
    reply = edit("test_m.py", file_of_tests("assert halve(8) == 4", head=HALVE))
    (concern,) = project.completed(reply, flags=["--max-turns", 1]).json["concerns"]
    assert (concern["kind"], concern["path"]) == ("toothless_test", "test_m.py")
