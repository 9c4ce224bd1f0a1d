"""The screen starts the test runner once for all the versions of a request."""

import json

import pytest

from support.searching import drawing

ONE_SCAN = ["--strategy", "search", "--cell-turns", "1"]
SLOTS = "def make():\n    size = 2\n    return [0] * size\n"
TEST = """
    import unittest

    import m


    class Slots(unittest.TestCase):
        def test_count(self):
            assert {claim}
"""


def mend(project, llama, suite, code, claim, sizes):
    project.write({"m.py": code, "test_m.py": TEST.format(claim=claim)})
    project.manifest(goal="Mend make.", suite=suite, checks=[{"test": "test_m.py"}])
    llama.respond = drawing({}, [("size =", f" {size}", 0.9 / len(sizes)) for size in sizes])
    project.completed(flags=ONE_SCAN)
    return project.patch()


def trees_tested(project):
    operations = [json.loads(file.read_bytes()) for file in project.run_folder().glob("operations/*.json")]
    return {operation["tree"] for operation in operations}


@pytest.mark.parametrize("suite", ["python -m pytest -q", "python -m unittest"])
def test_only_the_version_that_passes_gets_a_run_of_its_own(project, llama, suite):
    assert b"+    size = 3\n" in mend(project, llama, suite, SLOTS, "len(m.make()) == 3", [4, 5, 3, 6])
    assert len(trees_tested(project)) == 2


def test_a_version_that_breaks_another_test_of_the_function_gets_no_run_of_its_own(project, llama):
    """The last test passes only after one that does not call the function, so it cannot rule a version out."""
    others = """
        def test_odd(self):
            assert len(m.make()) % 2 == 0

        def test_prepare(self):
            m.is_prepared = True

        def test_then_use(self):
            assert m.make() and m.is_prepared
"""
    claim = f"len(m.make()) > 2\n{others}"
    assert b"+    size = 46\n" in mend(project, llama, "python -m unittest", SLOTS, claim, [3, 5, 46, 7])
    assert len(trees_tested(project)) == 2


def test_a_function_that_runs_at_import_is_screened_afresh(project, llama):
    suite = "python -m pytest -q"
    code = f"{SLOTS}\n\nSLOTS = make()\n"
    assert b"+    size = 3\n" in mend(project, llama, suite, code, "m.make() and len(m.SLOTS) == 3", [4, 3])
    assert len(trees_tested(project)) == 2


def test_a_suite_of_several_programs_is_started_for_each_version(project, llama):
    suite = "python -c 'import m' && python -m unittest"
    assert b"+    size = 3\n" in mend(project, llama, suite, SLOTS, "len(m.make()) == 3", [4, 3])
    assert len(trees_tested(project)) > 2
