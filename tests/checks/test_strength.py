import pytest

from support.project import RIGHT, double, edit

pytestmark = pytest.mark.slow

WEAK = [{"run": "python -m unittest test_calculator"}]
ONE_CELL = [{"id": "all", "task": "Do it."}]


def spots(result):
    assert result.code == 0, result.out + result.err
    return [(spot["kind"], spot["line"]) for spot in result.json["weak_spots"]]


def test_nothing_is_weak_in_the_demo_and_no_model_is_needed(project, server):
    project.calculator().completed(RIGHT)
    server.stop()
    before = project.files()
    result = project.hornet("verify", "--strength")
    assert spots(result) == []
    assert result.json["strength"]["tried"] >= 3 and result.json["strength"]["untried"] == 0
    assert (
        project.record("strength/0001.json")["strength"]["tree"]
        == project.record("goal-completion.json")["tree"]
    )
    assert project.files() == before
    plain = project.hornet("verify")
    assert plain.json["verified"] and "weak_spots" not in plain.json


def test_a_wrong_double_behind_the_two_weak_tests_is_called_out(project):
    project.calculator(checks=WEAK, suite="none").completed(double("return n * 3"))
    result = project.run("verify", "--strength")
    assert result.code == 0
    assert "calculator.py:2: every check still passes" in result.out
    assert "- return n * 3\n  + return n * 4" in result.out


TOOL = """
import sys
import threading

def by_example(n):
    if n is None:
        return "never"
    return n

def by_thread():
    print("thread")

def by_grandchild():
    print("child")

def by_nothing():
    print("unused")

if __name__ == "__main__":
    threading.Thread(target=by_thread).start()
"""
GRANDCHILD = (
    """python -c "import os; os.system('cd /tmp; python -c \\"import tool; tool.by_grandchild()\\"')" """
)


def test_lines_are_followed_into_forks_threads_and_subprocesses(project):
    checks = [{"example": "by_example(2) == 2"}, {"run": "python tool.py"}, {"run": GRANDCHILD}]
    project.write({"tool.py": ""})
    project.manifest(goal="Tool.", files=["tool.py", "a.txt"], suite="none", checks=checks, cells=ONE_CELL)
    project.completed(edit("tool.py", TOOL) + edit("a.txt", "text"))
    result = project.hornet("verify", "--strength", "--max-mutations", 1)
    assert spots(result) == [("unexecuted", 6), ("unexecuted", 16)]
    figures = result.json["strength"]
    assert (figures["tried"], figures["unexamined"], figures["traced"]) == (1, ["a.txt"], True)
    assert figures["untried"] > 0


def test_a_line_that_runs_unseen_is_not_called_unexecuted(project):
    checks = [{"run": "python -I tool.py", "contains": "42"}]
    project.write({"tool.py": ""}).manifest(goal="Answer.", files=["tool.py"], suite="none", checks=checks)
    project.completed(edit("tool.py", "print(6 * 7)"))
    result = project.hornet("verify", "--strength")
    assert spots(result) == []
    assert not result.json["strength"]["traced"] and result.json["strength"]["tried"] == 4


def test_a_mutant_that_loops_counts_as_caught_and_windows_line_ends_do_no_harm(project):
    old = "import time\ndef digits(n):\n    n, count = abs(n), 0\n    while n:\n        time.sleep(0.001)\n"
    old += "        count += 1\n        n = 0\n    return count\n"
    project.write({"m.py": b"\xef\xbb\xbf" + old.replace("\n", "\r\n").encode()})
    project.manifest(goal="Count.", files=["m.py"], suite="none", checks=[{"example": "digits(255) == 8"}])
    project.completed(edit("m.py", old.replace("n = 0", "n = n >> 1")))
    result = project.hornet("verify", "--strength")
    assert spots(result) == [] and result.json["strength"]["tried"] >= 2
    out_of_time = project.hornet("verify", "--strength", "--max-seconds", 0).json["strength"]
    assert (out_of_time["tried"], out_of_time["untried"]) == (0, result.json["strength"]["tried"])


def test_a_test_that_the_change_added_counts_under_pytest(project):
    files = ["calculator.py", "test_more.py"]
    project.calculator()
    test = "from calculator import double\n\ndef test_seven():\n    assert double(7) == 14"
    project.manifest(goal="Double.", files=files, suite="none", cells=ONE_CELL, checks=[{"file": files[1]}])
    project.completed(RIGHT + edit("test_more.py", test))
    result = project.hornet("verify", "--strength", "--max-mutations", 1)
    assert spots(result) == [] and result.json["strength"]["traced"]
