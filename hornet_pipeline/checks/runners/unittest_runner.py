"""unittest, alone or under Django. A hook in the worker, hornet_unittest.py, reports and selects its tests."""

import json
import re
from collections.abc import Sequence

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.source.tree import Tree

UNITTEST = "python -m unittest"
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py")


class Unittest(TestRunner):
    name = "unittest"
    knows_files = True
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
