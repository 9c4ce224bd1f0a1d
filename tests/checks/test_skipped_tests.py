"""Tests that are skipped, or marked as expected to fail."""

from support.project import RIGHT, unittest_file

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


def test_cases_follow_their_data_and_a_platforms_skip_does_not_block(trial):
    files, suite = {"m.py": "COLOURS = ['red', 'gren']\n", "test_m.py": COLOURS}, "python -m pytest -q"
    tried = trial(files, {"test": "test_m.py"}, {"run": suite}, suite=suite)
    assert "test_m.py::test_windows" in tried.before[0].excused
    assert tried.concerns({"m.py": "COLOURS = ['red', 'green']\n"}) == []


def test_a_check_that_the_platform_skips_is_said_before_any_request(project):
    project.write({"m.py": "COLOURS = []\n", "test_m.py": COLOURS})
    project.manifest(goal="Go.", files="m.py", suite="none", checks=[{"test": "test_m.py::test_windows"}])
    result = project.build()
    assert (result.code, project.server.requests) == (3, [])
    assert "this platform skips it" in result.json["questions"][0]["text"]


def test_a_test_that_waits_for_what_the_goal_asks_is_not_passed_over_quietly(project):
    tests = unittest_file("calculator", "test_two", "double(2) == 4")
    tests += "\n    @unittest.skipUnless('triple' in globals(), 'later')\n"
    tests += "    def test_three(self):\n        assert triple(1) == 3\n"
    project.write({"test_calculator.py": tests})
    project.calculator(goal="Fix double, and add triple.", checks=[{"test": "test_calculator.py"}])
    result = project.completed(RIGHT, flags=["--max-turns", 1])
    assert "can pass without: test_calculator.py::T::test_three" in result.err
    [concern] = result.json["concerns"]
    assert (concern["kind"], "`triple`" in concern["text"]) == ("missing", True)


def test_an_expected_failure_that_the_fix_makes_pass_has_passed(project):
    tests = unittest_file("calculator", "test_zero", "double(0) == 0")
    tests += "\n    @unittest.expectedFailure\n    def test_two(self):\n        assert double(2) == 4\n"
    project.write({"test_calculator.py": tests})
    result = project.calculator(checks=[{"test": "test_calculator.py"}]).completed(RIGHT)
    assert ["Remove the marks" in concern["text"] for concern in result.json["concerns"]] == [True]


def test_so_has_a_strict_one_of_pytests(trial):
    tests = "import m, pytest\ndef test_ok(): pass\n@pytest.mark.xfail(strict=True)\ndef test_two(): assert m.N == 2\n"
    files = {"m.py": "N = 1\n", "test_m.py": tests}
    tried = trial(files, {"test": "test_m.py::test_two"}, suite="python -m pytest -q")
    assert ["Remove the marks" in text for _, text in tried.concerns({"m.py": "N = 2\n"})] == [True]
