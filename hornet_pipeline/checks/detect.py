"""Finding the command that runs a project's own tests."""

import json
import os
import re

from hornet_pipeline.languages.python.tests import PYTEST_FILE
from hornet_pipeline.source.tree import Tree

PYTEST = "python -m pytest -q"
UNITTEST = "python -m unittest"
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py")


def _npm_has_tests(tree: Tree) -> bool:
    try:
        return "no test specified" not in json.loads(tree.read("package.json") or b"")["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return False


def _needs_unittest(tree: Tree) -> bool:
    """Pytest would pass over the tests that a `load_tests` makes, without a word."""

    def says(pattern: str) -> bool:
        found = tree.store.grep(tree.id, "-l", "-E", "-e", pattern)
        return any(PYTEST_FILE.search(os.fsdecode(path)) for path in found)

    packaged = all(
        "/" not in path or tree.entry(f"{path.rpartition('/')[0]}/__init__.py")
        for path in filter(PYTEST_FILE.search, tree.paths)
    )
    return packaged and says(r"^def load_tests\(") and not says(r"pytest|^def test")


def detect_suite(tree: Tree) -> str | None:
    # pytest also runs unittest's tests, and finds them where unittest's discovery does not.
    has_pytest_files = any(map(PYTEST_FILE.search, tree.paths))
    is_python = any(map(tree.entry, ("pyproject.toml", "setup.py", "pytest.ini", "conftest.py")))
    if tree.entry("manage.py") and not any(b"pytest" in (tree.read(f) or b"") for f in _PYTEST_SETTINGS):
        return "python manage.py test"
    if has_pytest_files and is_python:
        return UNITTEST if _needs_unittest(tree) else PYTEST
    if _npm_has_tests(tree):
        return "npm test"
    if tree.entry("Cargo.toml"):
        return "cargo test --offline"
    if tree.entry("go.mod"):
        return "go test ./..."
    if has_pytest_files:
        return PYTEST
    for target in ("test", "check"):
        if re.search(rf"^{target} *:", tree.text("Makefile") or tree.text("makefile") or "", re.M):
            return f"make {target}"
    if any(re.fullmatch(r"test\w*\.py", path) for path in tree.paths):
        return UNITTEST
    return None
