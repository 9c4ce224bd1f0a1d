"""A test counts as failing already only for its own reasons, and the goal's own tests never do."""

import pytest

from support.project import edit

RUNNERS = ["python -m unittest", "python -m pytest -q"]
CODE = "def double(n):\n    return n\n\n\ndef half(n):\n    return n // 2\n"
RIGHT = edit("m.py", "def double(n):\n    return 2 * n")
HARMFUL = edit("m.py", "def double(n):\n    return 2 * n\n\n\ndef half(n):\n    return n // 3")


def with_tests(project, *methods, code=CODE):
    body = "\n".join(f"    {line}" for method in methods for line in method.split("\n"))
    test = f"import os, time, unittest\nfrom m import *\nclass T(unittest.TestCase):\n{body}\n"
    return project.write({"m.py": code, "test_m.py": test})


def doubling(project, **keys):
    usual = {"goal": "Mend m.py.", "files": ["m.py"], "checks": [{"example": "double(2) == 4"}]}
    return project.manifest(**usual | {"suite": RUNNERS[0]} | keys)


def concerns(result):
    return [(concern["kind"], concern["text"]) for concern in result.json["concerns"]]


SHARED = "def add(item, items=[]):\n    items.append(item)\n    return items\n"
FRESH = edit("m.py", "def add(item, items=()):\n    return [*items, item]")
IN_ORDER = ("def test_a(self): assert add(1) == [1]", "def test_b(self): assert add(2) == [2]")


def test_a_test_that_fails_only_in_the_suite_is_judged_there(project, server):
    server.say(edit("m.py", SHARED.replace("items.append(item)", "items += [item]")), FRESH)
    (run,) = with_tests(project, *IN_ORDER, code=SHARED).hornet("fix").json["runs"]
    assert (run["status"], run["concerns"], run["still_failing"]) == ("completed", [], [])
    assert len(server.requests) == 2 and all("It passes alone" in prompt for prompt in server.prompts)


@pytest.mark.parametrize("check", [{"test": "test_m.py::T::test_b"}, {"run": "pytest -q -k test_b"}])
def test_a_change_after_which_it_passes_only_alone_is_not_completed(project, check):
    with_tests(project, *IN_ORDER, "def test_ok(self): pass", code="def add(item):\n    return []\n")
    doubling(project, checks=[check], suite=RUNNERS[1])
    result = project.build(edit("m.py", SHARED), flags=["--max-turns", 1])
    assert (result.code, "the goal's tests pass in the whole suite" in result.reason) == (1, True)


def test_a_test_that_needs_an_earlier_one_can_be_a_check(project):
    with_tests(project, "def test_a(self): T.n = 8", "def test_b(self): assert half(T.n) == 4")
    checks = [{"example": "double(2) == 4"}, {"test": "test_m.py::T::test_b"}]
    assert not concerns(doubling(project, checks=checks, suite=RUNNERS[1]).completed(RIGHT))


def test_a_slow_test_is_not_stopped_for_good(project, server):
    slow = "def test_half(self): time.sleep(1.2); assert half(8) == 4"
    server.say(HARMFUL, edit("m.py", CODE.replace("return n\n", "return 2 * n\n")))
    with_tests(project, slow, "def test_double(self): assert double(2) == 4")
    (run,) = project.hornet("fix", "--test-timeout", 1, "--suite", RUNNERS[0]).json["runs"]
    assert (run["status"], run["already_failing"]) == ("completed", ["test_m.py::T::test_double"])
    assert "test_half failed" in server.prompts[1]


@pytest.mark.parametrize("suite", RUNNERS)
def test_a_failing_subtest_hides_no_other(project, server, suite):
    cases = "for n in (1, 8):\n        with self.subTest(n=n): assert half(n) == n / 2"
    doubling(
        with_tests(project, f"def test_half(self):\n    {cases}", "def test_ok(self): pass"), suite=suite
    )
    result = project.completed(HARMFUL, edit("m.py", CODE.replace("return n\n", "return 2 * n\n")))
    assert result.json["still_failing"] == ["test_m.py::T::test_half"]
    assert "a part of it passed and does not now" in server.prompts[1] and len(server.requests) == 2


def test_nor_does_one_run_of_a_test_hide_another(project):
    with_tests(
        project, "def test_half(self): assert half(int(os.environ['N'])) == 4", "def test_ok(self): pass"
    )
    doubling(project, suite=f"N=1 {RUNNERS[0]}; N=8 {RUNNERS[0]}")
    assert "another run of it" in project.build(HARMFUL, flags=["--max-turns", 1]).reason


def test_tests_that_the_suite_never_comes_to_are_a_concern(project):
    with_tests(
        project,
        "def test_a(self): pass",
        "def test_b(self): os._exit(3)",
        "def test_c(self): assert half(8) == 4",
    )
    ((kind, text),) = concerns(doubling(project).completed(HARMFUL))
    assert (kind, "test_m.py::T::test_c" in text) == ("unguarded", True)


@pytest.mark.parametrize(("reply", "kinds"), [(HARMFUL, ["unguarded"]), (RIGHT, [])])
def test_so_is_a_test_of_the_changed_code_that_the_worker_stops(project, reply, kinds):
    large = "def test_half(self): assert half(len(bytearray(5 << 30))) == 5 << 29"
    result = doubling(with_tests(project, large, "def test_ok(self): pass")).completed(reply)
    assert [kind for kind, _ in concerns(result)] == kinds
