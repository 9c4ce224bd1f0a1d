"""Which command runs the tests that some names stand for, and what it can be told to leave out."""

import re
import shlex
from collections.abc import Sequence

from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.checks.runners.python import PYTEST, Unittest
from hornet_pipeline.checks.runners.table import RUNNERS, runner_named
from hornet_pipeline.checks.testing.names import covers, file_of, starts_with_runner
from hornet_pipeline.checks.testing.outcomes import EVERY_TEST, Selection
from hornet_pipeline.source.tree import Tree

MOST_SELECTED = 200
_PYTHON = (".py",)
_CHANGES_NO_RESULT = ("-q", "-qq", "-v", "-vv", "--quiet", "--offline", "--batch-mode")


def command_for(name: str, suite: SuiteRun | None, snapshot: Tree) -> str:
    """The suite's own command if it can run these tests, and otherwise the usual one for their language."""
    file = file_of(name)
    own = runner_named(suite and suite.runner)
    if suite and (
        file == "." or name in suite.tests or (file.endswith(_PYTHON) and own.can_run(file, False))
    ):
        return suite.command
    if suite and any(covers(file, test) or covers(name, test) for test in suite.tests):
        return suite.command
    other = _runner_of(name, snapshot)
    if other is None:
        can_run = own.can_run(file, is_new=not snapshot.entry(file))
        is_python = file.endswith(_PYTHON) or own.suffixes == _PYTHON or not (suite and suite.runner)
        return suite.command if suite and (can_run or not is_python) else PYTEST
    # A suite that could not be built, or that has no tests yet, has not shown its runner.
    if suite and (not own.suffixes or own.suffixes == other.suffixes):
        return suite.command
    for runner in RUNNERS:
        if runner.suffixes == other.suffixes and (command := runner.detect(snapshot)):
            return command
    return (not starts_with_runner(name) and other.command_for(file, snapshot)) or other.usual_command


def _runner_of(name: str, tree: Tree) -> TestRunner | None:
    """Going by the name alone. None for Python, and where the name does not tell."""
    file = file_of(name)
    if starts_with_runner(name):
        runner = runner_named(file)
        return None if runner.suffixes == _PYTHON else runner
    files = tuple(tree.under(file)) or (file,)
    if any(path.endswith(_PYTHON) for path in files):
        return None
    for runner in RUNNERS:
        if any(path.endswith(runner.suffixes) for path in files):
            return runner
    return None


def selection_for(names: Sequence[str], suite: SuiteRun | None, tree: Tree, narrow: bool) -> Selection:
    """Without `narrow`, only pytest is given a selection: one run of the suite serves the whole verdict."""
    if not names or "." in names or len(names) > MOST_SELECTED:
        return EVERY_TEST
    runner = runner_named(suite and suite.runner)
    if suite and suite.runner == Unittest.name and not narrow:
        return EVERY_TEST
    if narrow and runner.suffixes != _PYTHON:
        python = tuple(name for name in names if _runner_of(name, tree) is None and ".py" in name)
        return Selection(python, _files(names, suite, tree) if not python else ())
    for name in names:
        if starts_with_runner(name) or _runner_of(name, tree):
            return EVERY_TEST
    return Selection(tuple(names))


def _files(names: Sequence[str], suite: SuiteRun | None, tree: Tree) -> tuple[str, ...]:
    """None at all if one of the tests may be anywhere."""
    files: set[str] = set()
    for name in names:
        homes = {file_of(test) for test in (suite.tests if suite else ()) if covers(name, test)}
        if not starts_with_runner(name):
            homes = {file_of(name)} if tree.entry(file_of(name)) else set()
        elif any(_may_hold_new_tests(path, homes) for path in tree.changed_from(tree.at(tree.origin))):
            return ()
        if not homes or tree.lacking(homes):
            return ()
        files |= homes
    return tuple(sorted(files))


def _may_hold_new_tests(path: str, homes: set[str]) -> bool:
    return path not in homes and bool(re.search(r"test|spec|\.rs$", path, re.I))


def is_same_command(one: str, other: str) -> bool:
    """Apart from how much they print."""
    return one == other or (_essence(one) == _essence(other) and bool(_essence(one)))


def _essence(command: str) -> list[str]:
    command = re.sub(r"^python3? -m (?=pytest)", "", command)
    command = re.sub(r"^npm run test\b", "npm test", command)
    if not re.fullmatch(r"(pytest|python3? -m unittest|cargo test|go test|mvn|npm test)[\w ./=-]*", command):
        return []
    return [word for word in shlex.split(command) if word not in _CHANGES_NO_RESULT]
