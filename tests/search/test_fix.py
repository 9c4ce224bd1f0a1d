"""`hornet fix`: from a red suite to patches."""

import pytest

from support.project import edit

UNITTEST = ["--suite", "python -m unittest"]
CODE = {
    "text.py": "def clean(s):\n    return s.upper()\n\n\ndef title(s):\n    return clean(s).title() + clean(s)\n",
    "count.py": """
        from time import sleep


        def down(n):
            steps = 0
            while n:
                sleep(0.01)
                steps += 1
            return steps
    """,
    "test_all.py": """
        import unittest

        from count import down
        from text import clean, title


        class T(unittest.TestCase):
            def test_clean(self):
                self.assertEqual(clean(" a "), "a")

            def test_title(self):
                self.assertEqual(title(" a "), "Aa")

            def test_down(self):
                self.assertEqual((down(3), down(5)), (3, 5))

            def test_zero(self):
                self.assertEqual(down(0), 0)
    """,
}


def mend(body):
    if "test_down" in body["messages"][-1]["content"].partition("Goal:")[2]:
        return edit("count.py", "def down(n):\n    return len(range(n))")
    return edit("text.py", "def clean(s):\n    return s.strip()")


def test_one_manifest_for_each_cause_and_a_test_that_hangs_fails_by_itself(project, server):
    server.respond = mend
    result = project.write(CODE).hornet("fix", "--test-timeout", "1")
    assert result.code == 0, result.out + result.err
    assert {run["name"]: run["changed"] for run in result.json["runs"]} == {
        "fix-clean": ["text.py"],
        "fix-down": ["count.py"],
    }
    assert "test_title" in project.read("fix-clean.yaml") and len(server.requests) == 2
    assert any("did not end within 1 s" in prompt for prompt in server.prompts)
    assert project.hornet("apply", "--all").code == 0
    assert (project.hornet("fix", *UNITTEST).json["runs"], len(server.requests)) == ([], 2)


def test_a_test_that_hangs_fails_by_itself_under_unittest_too(project, server):
    server.respond = mend
    keys = {"suite": "python -m unittest", "limits": {"test_timeout": 1}}
    checks = [{"test": "test_all.py::T::test_down"}]
    project.write(CODE).manifest(
        goal="Mend test_down.", files=["count.py"], checks=checks, **keys
    ).completed()
    assert "did not end within 1 s" in server.prompts[0]


@pytest.mark.main_path
def test_named_tests_a_dry_run_and_mistakes(project, server):
    project.write(CODE).replace("count.py", "steps += 1", "steps, n = steps + 2, n - 1")
    dry = project.hornet("fix", "test_down", "--dry-run", *UNITTEST)
    assert [run["name"] for run in dry.json["runs"]] == ["fix-down"]
    assert project.hornet("fix", "test_all.py::T::test_zero", *UNITTEST).json == {
        "status": "completed",
        "reason": None,
        "runs": [],
    }
    unknown = project.hornet("fix", "test_up", *UNITTEST)
    assert (unknown.code, "no test test_up" in unknown.reason) == (2, True)
    assert not server.requests and not list(project.folder.glob("*.yaml"))


def test_a_project_with_no_tests_is_told_so(project):
    result = project.write({"a.py": "x = 1\n"}).hornet("fix")
    assert (result.code, "--suite" in result.reason) == (2, True)


def test_a_suite_that_reports_no_single_tests_is_one_goal(project, server):
    project.write({"a.py": "def f():\n    return 1\n"})
    result = project.hornet("fix", "--suite", "python -c 'import a; assert a.f() > 1'", "--dry-run")
    assert "run: python -c" in result.json["runs"][0]["yaml"]
