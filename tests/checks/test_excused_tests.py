"""A test counts as failing already only for its own reasons, and the goal's own tests never do."""

import pytest

UNITTEST, PYTEST = "python -m unittest", "python -m pytest -q"
CODE = "def double(n):\n    return n\n\n\ndef half(n):\n    return n // 2\n"
RIGHT = {"m.py": CODE.replace("return n\n", "return 2 * n\n")}
HARMFUL = {"m.py": RIGHT["m.py"].replace("n // 2", "n // 3")}
DOUBLES = {"example": "double(2) == 4"}
OK = "def test_ok(self): pass"


def with_tests(*methods, code=CODE):
    body = "\n".join(f"    {line}" for method in methods for line in method.split("\n"))
    test = f"import os, unittest\nfrom m import *\nclass T(unittest.TestCase):\n{body}\n"
    return {"m.py": code, "test_m.py": test}


SHARED = "def add(item, items=[]):\n    items.append(item)\n    return items\n"
FRESH = "def add(item, items=()):\n    return [*items, item]\n"
IN_ORDER = ("def test_a(self): assert add(1) == [1]", "def test_b(self): assert add(2) == [2]")


def test_a_test_that_fails_only_in_the_suite_is_judged_there(trial):
    tried = trial(with_tests(*IN_ORDER, code=SHARED), {"test": "test_m.py::T::test_b"}, suite=PYTEST)
    assert "It passes alone" in tried.failure(
        {"m.py": SHARED.replace("items.append(item)", "items += [item]")}
    )
    verdict = tried.verdict({"m.py": FRESH})
    assert (verdict.passed, verdict.concerns, verdict.still_failing(tried.tests.baseline)) == (True, (), [])


def test_the_model_is_told_so(project, server):
    project.write(with_tests(*IN_ORDER, code=SHARED))
    project.manifest(
        goal="Mend add.", files=["m.py"], checks=[{"test": "test_m.py::T::test_b"}], suite=PYTEST
    )
    result = project.build("I cannot.", flags=["--max-turns", 1, "--strategy", "direct"])
    assert result.json["already_failing"] == ["test_m.py::T::test_b"]
    assert "It passes alone" in server.prompts[0] and "assert add(2) == [2]" in server.prompts[0]


@pytest.mark.parametrize("check", [{"test": "test_m.py::T::test_b"}, {"run": "pytest -q -k test_b"}])
def test_a_change_after_which_it_passes_only_alone_fails(trial, check):
    tried = trial(with_tests(*IN_ORDER, code="def add(item):\n    return []\n"), check, suite=PYTEST)
    assert "the goal's tests pass in the whole suite" in tried.failure({"m.py": SHARED})


def test_a_test_that_needs_an_earlier_one_can_be_a_check(trial):
    files = with_tests("def test_a(self): T.n = 8", "def test_b(self): assert half(T.n) == 4")
    assert trial(files, DOUBLES, {"test": "test_m.py::T::test_b"}, suite=PYTEST).concerns(RIGHT) == []


@pytest.mark.parametrize("suite", [UNITTEST, PYTEST])
def test_a_failing_subtest_hides_no_other(trial, suite):
    cases = "for n in (1, 8):\n        with self.subTest(n=n): assert half(n) == n / 2"
    tried = trial(with_tests(f"def test_half(self):\n    {cases}", OK), suite=suite)
    assert "a part of it passed and does not now" in tried.failure(HARMFUL)
    verdict = tried.verdict(RIGHT)
    assert verdict.passed and verdict.still_failing(tried.tests.baseline) == ["test_m.py::T::test_half"]


def test_nor_does_one_run_of_a_test_hide_another(trial):
    files = with_tests("def test_half(self): assert half(int(os.environ['N'])) == 4", OK)
    assert "another run of it" in trial(files, suite=f"N=1 {UNITTEST}; N=8 {UNITTEST}").failure(HARMFUL)


def test_tests_that_the_suite_never_comes_to_are_a_concern(trial):
    files = with_tests(
        "def test_a(self): pass", "def test_b(self): os._exit(3)", "def test_c(self): assert half(8) == 4"
    )
    [(kind, text)] = trial(files, DOUBLES, suite=UNITTEST).concerns(HARMFUL)
    assert kind == "unguarded" and "test_m.py::T::test_c" in text


def test_so_is_a_test_of_the_changed_code_that_the_worker_stops(trial):
    large = "def test_half(self): assert half(len(bytearray(5 << 30))) == 5 << 29"
    tried = trial(with_tests(large, OK), DOUBLES, suite=UNITTEST)
    assert [kind for kind, _ in tried.concerns(HARMFUL)] == ["unguarded"]
    assert tried.concerns(RIGHT) == []
