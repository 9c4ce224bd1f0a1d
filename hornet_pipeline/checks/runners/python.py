"""pytest and unittest. In the worker, hornet_pytest.py and hornet_unittest.py report and select their tests."""

import json
import os
import posixpath
import re
from collections.abc import Sequence

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.languages.python.tests import PYTEST_FILE
from hornet_pipeline.source.tree import Tree

PYTEST = "python -m pytest -q"
_MARKS_OF_PYTHON = ("pyproject.toml", "setup.py", "pytest.ini", "conftest.py")
UNITTEST = "python -m unittest"
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py")


class Pytest(TestRunner):
    name = "pytest"
    exit_with_no_tests = 5
    noise = (r"E\s*$", r"E\s+Use -v", "Hint: make sure")
    framework = "pytest"
    suffixes = (".py",)

    def detect(self, tree: Tree) -> str | None:
        """pytest also runs unittest's tests, and finds them where unittest's discovery does not."""
        if not _test_files(tree) or not any(tree.entry(name) for name in _MARKS_OF_PYTHON):
            return None
        return UNITTEST if _needs_unittest(tree) else PYTEST

    def guess(self, tree: Tree) -> str | None:
        return PYTEST if _test_files(tree) else None

    def environment(self, select: Sequence[str]) -> dict[str, str]:
        return {"HORNET_PLUGINS": "hornet_pytest", "HORNET_SELECT": json.dumps(select)}

    def can_run(self, file: str, is_new: bool) -> bool:
        return True


def _test_files(tree: Tree) -> list[str]:
    return [path for path in tree.paths if PYTEST_FILE.search(path)]


def _needs_unittest(tree: Tree) -> bool:
    """Pytest would pass over the tests that a `load_tests` makes, without a word."""

    def a_test_file_says(pattern: str) -> bool:
        found = tree.holding("-E", "-e", pattern)
        return any(PYTEST_FILE.search(os.fsdecode(path)) for path in found)

    for path in _test_files(tree):
        folder = posixpath.dirname(path)
        if folder and not tree.entry(f"{folder}/__init__.py"):  # unittest's discovery would miss it
            return False
    return a_test_file_says(r"^def load_tests\(") and not a_test_file_says(r"pytest|^def test")


class Unittest(TestRunner):
    name = "unittest"
    exit_with_no_tests = 5
    noise = (r"Traceback \(most",)
    framework = "unittest"
    suffixes = (".py",)

    def guess(self, tree: Tree) -> str | None:
        if any(re.fullmatch(r"test\w*\.py", path) for path in tree.paths):
            return UNITTEST
        return None

    def environment(self, select: Sequence[str]) -> dict[str, str]:
        return {"HORNET_WATCH_TESTS": "1", "HORNET_SELECT": json.dumps(select)}

    def can_run(self, file: str, is_new: bool) -> bool:
        return is_new


class Django(TestRunner):
    """Its results come through unittest."""

    name = "django"

    def detect(self, tree: Tree) -> str | None:
        """A reusable app has no manage.py, and keeps settings beside its tests."""
        if any(b"pytest" in (tree.read(name) or b"") for name in _PYTEST_SETTINGS):
            return None
        if tree.entry("manage.py"):
            return "python manage.py test"
        for module in ("tests.settings", "tests.test_settings", "test_settings"):
            if b"INSTALLED_APPS" in (tree.read(f"{module.replace('.', '/')}.py") or b""):
                return f"python -m django test --settings={module}"
        return None
