"""`hornet fix`: from a red suite to patches."""

import pytest

from hornet_pipeline import Project
from hornet_pipeline.checks.testing import false_failures
from hornet_pipeline.evidence.layout import BASELINE
from support.front_ends import in_this_process
from support.project import edit
from support.repositories import repository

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


@pytest.fixture
def impatient(project, monkeypatch):
    """A test that was stopped gets one more second, and not ten, to show that it is only slow."""
    monkeypatch.setattr(false_failures, "PATIENCE", 1)
    return Project(in_this_process(project, monkeypatch).root, test_timeout=1)


def without_a_hang(project):
    return project.write(CODE).replace("count.py", "steps += 1", "steps, n = steps + 2, n - 1")


def test_one_manifest_for_each_cause(project, server):
    server.respond = mend
    result = without_a_hang(project).hornet("fix", *UNITTEST)
    assert result.code == 0, result.out + result.err
    assert {run["name"]: run["changed"] for run in result.json["runs"]} == {
        "fix-clean": ["text.py"],
        "fix-down": ["count.py"],
    }
    assert "test_title" in project.read("fix-clean.yaml") and len(server.requests) == 2
    assert project.hornet("apply", "--all").code == 0
    assert (project.hornet("fix", *UNITTEST).json["runs"], len(server.requests)) == ([], 2)


def test_a_test_that_hangs_fails_by_itself(project, server, impatient):
    server.respond = mend
    project.write(CODE).replace("text.py", "s.upper()", "s.strip()")
    (run,) = impatient.fix().runs
    assert (run.status, run.already_failing) == ("completed", ["test_all.py::T::test_down"])
    assert "did not end within 1 s" in server.prompts[0]


def test_so_does_one_under_unittest_that_is_no_check_of_the_goal(project, server, impatient):
    server.respond = mend
    checks = [{"test": "test_all.py::T::test_clean"}]
    project.write(CODE).manifest(
        goal="Mend it.", files=["text.py"], checks=checks, suite="python -m unittest"
    )
    result = impatient.build("goal.yaml")
    assert (result.status, result.still_failing) == ("completed", ["test_all.py::T::test_down"])
    assert (
        "did not end within 1 s" in project.record(BASELINE)["suite"]["details"]["test_all.py::T::test_down"]
    )


@pytest.mark.main_path
def test_named_tests_a_dry_run_and_mistakes(project, server):
    dry = without_a_hang(project).hornet("fix", "test_down", "--dry-run", *UNITTEST)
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


@pytest.mark.parametrize("root", ["api", "."])
def test_in_a_monorepo_the_project_that_the_user_is_in_is_fixed(project, server, root):
    test = "from app.text import clean\n\n\ndef test_clean():\n    assert clean(' a ') == 'a'\n"
    project.write({"api/pyproject.toml": "", "api/app/text.py": CODE["text.py"], "api/tests/test_a.py": test})
    repository(project.write({"web/test_web.py": "import nothing\n", f"{root}/.hornet/.gitignore": "*\n"}))
    server.say(edit("app/text.py", "def clean(s):\n    return s.strip()"))
    fixed = project.hornet("fix", "test_a.py", cwd=project.folder / "api/tests")
    assert [run["changed"] for run in fixed.json["runs"]] == [["app/text.py"]], fixed.out + fixed.err
    assert project.hornet("commit", "--branch", "work", cwd=project.folder / "api").code == 0
    assert project.git("diff", "--name-only", "main", "work") == b"api/app/text.py\n"
    assert project.hornet("apply", cwd=project.folder / "api").code == 0
    assert "s.strip()" in project.read("api/app/text.py")
