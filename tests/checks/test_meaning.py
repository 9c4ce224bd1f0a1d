"""Checks mean what they say, and tests guard what they seem to."""

import shutil

import pytest

from hornet_pipeline.checks.async_examples import pinned, with_awaits
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.manifest.goal import Check
from support.intents import intent_of
from support.project import RIGHT, edit, unittest_file
from support.verdicts import judged

pytestmark = pytest.mark.slow


def unguarded(result):
    return [concern["text"] for concern in result.json["concerns"] if concern["kind"] == "unguarded"]


def test_every_line_and_all_the_output_of_a_command_count(project):
    project.write({"a.txt": "old\n"})
    flood = "seq 20000; cat a.txt; seq 20000"
    checks = [
        {"run": "grep -q one a.txt && true\ntrue"},
        {"run": flood, "contains": "two", "lacks": ["old", "left"]},
    ]
    judged(
        project.manifest(goal="Renew it.", files="a.txt", checks=checks),
        (edit("a.txt", "old two"), "exited with 1"),
        (edit("a.txt", "old one two"), "its output contains 'old'"),
        (edit("a.txt", "one two"), "passed"),
    )


def test_every_line_of_setup_and_of_the_suite_counts(project):
    assert "setup failed" in project.calculator(setup=["false\ntrue"]).build().reason
    project.calculator(suite="! grep -q '2 [*] n' calculator.py\ntrue")
    judged(project, (RIGHT, "exited with 1"))


def test_an_async_function_is_awaited_and_stays_async(project):
    def code(halve, body, one="def"):
        return f"{halve} halve(n):\n    return {body}\n\n\n{one} one():\n    return 1\n"

    project.write({"m.py": code("async def", "n")})
    examples = ["halve(8) == 4", "str(halve(halve(8))) == '2'", "halve(None) raises TypeError", "one() == 1"]
    examples += ["await halve(6) == 3", "asyncio.run(halve(2)) == 1"]
    project.manifest(goal="Fix halve.", files="m.py", checks=[{"example": each} for each in examples])
    judged(
        project,
        (edit("m.py", code("def", "n // 2")), "halve(8) cannot be awaited"),
        (edit("m.py", code("async def", "n // 2", "async def")), "must stay a plain `def`"),
        (edit("m.py", code("async def", "n // 2")), "passed"),
    )


@pytest.mark.parametrize(
    ("goal", "awaited", "kind"),
    [
        ("Fix it, and do not remove async.", True, "async"),
        ("Keep the asynchronous cache in sync.", True, "async"),
        ("Make halve synchronous.", True, None),
        ("Drop the async from halve.", True, None),
        ("Fix it.", False, "plain"),
        ("Make halve async.", False, None),
    ],
)
def test_only_the_goal_may_make_or_unmake_an_async_function(goal, awaited, kind):
    before = Finding("id", "", False, observed="== 8", awaited=awaited)
    check = Check("id", "example", "halve(8) == 4", lookup=("m.py",))
    assert pinned(check, before, intent_of(goal, {"m.py": ""})).type == kind


def test_an_example_too_deep_to_rewrite_is_left_as_it_is():
    call = "+".join(["f(1)"] * 900)
    assert with_awaits(call)[0] == call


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
    return edit("m.py", f"def double(n):\n    return {double}\n\n\ndef triple(n):\n    return {triple}")


def triple_goal(project, tests, suite):
    project.write({"m.py": "def double(n):\n    return 2 * n\n", "test_m.py": tests})
    project.write({"test_other.py": unittest_file("m", "test_it", "True")})
    return project.manifest(goal="Add triple, so that triple(2) == 6.", files="m.py", suite=suite)


def test_tests_that_the_change_lets_load_must_pass(project):
    result = judged(
        triple_goal(project, UNLOADABLE, "python -m unittest"),
        (with_triple("n", "3 * n"), "test_double failed"),
        (with_triple("2 * n", "abs(3 * n)"), "test_triple failed"),
        (with_triple("2 * n", "3 * n"), "passed"),
    )
    assert not result.json["unproven"]


def test_one_that_would_have_failed_anyway_is_a_concern(project):
    triple_goal(project, UNLOADABLE.replace("== 4", "== 5"), "python -m pytest -q")
    [concern] = unguarded(project.completed(with_triple("n + n", "3 * n")))
    assert "test_m.py::T::test_double" in concern


def test_include_admits_a_large_file_and_its_absence_is_said(project):
    project.write({"big.bin": bytes(33 * 2**20) + b"end"})
    project.write(
        {"test_big.py": unittest_file("calculator", "test_it", "open('big.bin').read()[-3:] == 'end'")}
    )
    result = project.calculator().completed(RIGHT)
    assert "Already fails: test_big.py::T::test_it, for want of big.bin" in result.err
    assert "include: [big.bin]" in unguarded(result)[0]
    result = project.calculator(include="big.bin").completed()
    assert not result.json["already_failing"] and not result.json["unproven"]


COLOURS = """
import sys, pytest
from m import COLOURS

@pytest.mark.parametrize("colour", COLOURS)
def test_u(colour):
    assert colour.islower()

def test_green():
    assert "green" in COLOURS

@pytest.mark.skipif(sys.platform != "win32", reason="Windows only")
def test_windows():
    assert False

@pytest.mark.xfail
def test_known_fault():
    assert False
"""


def test_cases_follow_their_data_and_a_platforms_skip_does_not_block(project):
    project.write({"m.py": "COLOURS = ['red', 'gren']\n", "test_m.py": COLOURS})
    checks = [{"test": "test_m.py"}, {"run": "python -m pytest -q"}]
    project.manifest(goal="Mend the spelling.", files="m.py", checks=checks)
    result = project.completed(edit("m.py", "COLOURS = ['red', 'green']"))
    assert not result.json["unproven"] and "test_m.py::test_windows" in result.err


def test_a_case_that_goes_unasked_is_a_concern(project):
    project.write({"m.py": "COLOURS = ['red', 'gren']\n", "test_m.py": COLOURS})
    project.manifest(goal="Mend the spelling.", files="m.py", checks=[{"file": "m.py", "lacks": "gren"}])
    assert "test_u[red]" in unguarded(project.completed(edit("m.py", "COLOURS = ['green']")))[0]


def test_a_test_that_waits_for_what_the_goal_asks_is_not_passed_over_quietly(project):
    tests = unittest_file("calculator", "test_two", "double(2) == 4")
    tests += "\n    @unittest.skipUnless('triple' in globals(), 'later')\n"
    tests += "    def test_three(self):\n        assert triple(1) == 3\n"
    project.write({"test_calculator.py": tests})
    project.calculator(goal="Fix double, and add triple.", checks=[{"test": "test_calculator.py"}])
    [concern] = project.completed(RIGHT, flags=["--max-turns", 1]).json["concerns"]
    assert (concern["kind"], "`triple`" in concern["text"]) == ("missing", True)


def test_a_check_that_the_platform_skips_is_said_before_any_request(project):
    project.write({"m.py": "COLOURS = []\n", "test_m.py": COLOURS})
    project.manifest(goal="Go.", files="m.py", suite="none", checks=[{"test": "test_m.py::test_windows"}])
    result = project.build()
    assert (result.code, project.server.requests) == (3, [])
    assert "this platform skips it" in result.json["questions"][0]["text"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_node_test_that_is_named_after_data_follows_it(project):
    test = "for (const c of require('./m.js')) require('node:test')(`knows ${c}`, () => {});\n"
    project.write({"m.js": "module.exports = ['red', 'gren'];\n", "m.test.js": test})
    checks = [{"file": "m.js", "lacks": "gren"}]
    project.manifest(goal="Mend the spelling.", files="m.js", suite="node --test", checks=checks)
    project.completed(edit("m.js", "module.exports = ['red', 'green'];"))


@pytest.mark.parametrize(
    ("suite", "mark"),
    [
        ("python -m pytest -q", "__import__('pytest').mark.xfail(strict=True)"),
        ("python -m unittest", "unittest.expectedFailure"),
    ],
)
def test_an_expected_failure_that_the_fix_makes_pass_has_passed(project, suite, mark):
    tests = unittest_file("calculator", "test_zero", "double(0) == 0")
    tests += f"\n    @{mark}\n    def test_two(self):\n        assert double(2) == 4\n"
    project.write({"test_calculator.py": tests})
    result = project.calculator(suite=suite, checks=[{"test": "test_calculator.py"}]).completed(RIGHT)
    assert ["Remove the marks" in concern["text"] for concern in result.json["concerns"]] == [True]
