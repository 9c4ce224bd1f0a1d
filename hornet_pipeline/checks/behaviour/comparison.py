"""Compares two trees. What their syntax does not settle is run in the worker."""

import base64
import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

import msgspec

from hornet_pipeline.checks import async_examples
from hornet_pipeline.checks.behaviour import javascript_changes, python_changes
from hornet_pipeline.checks.behaviour.javascript_changes import JavaScriptChange
from hornet_pipeline.checks.behaviour.request import CodeChange, Target
from hornet_pipeline.checks.behaviour.settling import settled
from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.environment.environments import package_changes
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.file_and_run import is_the_suite, runs_tests
from hornet_pipeline.checks.findings import REMOVED_LINE, Behaviour, Difference
from hornet_pipeline.checks.runners.python import PYTEST
from hornet_pipeline.checks.testing.conditions import with_suite_variables
from hornet_pipeline.checks.testing.written_tests import with_test
from hornet_pipeline.checks.verdict import says_the_same
from hornet_pipeline.languages.file_types import is_document
from hornet_pipeline.languages.python.example_names import Unbound, bind
from hornet_pipeline.source.kinds import (
    configures_runner,
    configures_tool,
    is_prose,
    is_test,
)
from hornet_pipeline.source.tree import Tree

_LEAST_SECONDS, _MOST_SECONDS = 5, 60
"""A comparison may take as long as the suite, within these."""
_MOST_FILE_BYTES, _MOST_BYTES = 1_000_000, 5_000_000


@dataclass(frozen=True)
class _Answer:
    calls: int
    differing: int
    differences: tuple[Difference, ...]
    unreached: tuple[int, ...]
    unloaded: tuple[str, ...] = ()


def compare(
    before: Tree, after: Tree, criteria: Criteria, commands: CommandRunner, calls: Sequence[str] = ()
) -> Behaviour:
    """`calls` are further ones to start from, as code."""
    sizes = {
        path: max(len(tree.read(path) or b"") for tree in (before, after))
        for path in after.changed_from(before)
        if _may_matter(path)
    }
    paths = [path for path, size in sizes.items() if size]
    small = [path for path in paths if sizes[path] <= _MOST_FILE_BYTES]
    # Settings that are written as code, as setup.py is, mean something only to their tool.
    code = [path for path in small if not configures_tool(path) and not configures_runner(path)]
    python = [path for path in code if path.endswith(".py")]
    javascript = [path for path in code if path.endswith(javascript_changes.SUFFIXES)]
    others = [path for path in paths if path not in python and path not in javascript]
    same = settled(before, after, [path for path in others if path in small])
    others = [path for path in others if path not in same and not says_the_same(before, after, path)]
    found = Behaviour(not_compared=tuple(others))
    for own, language in ((javascript, javascript_changes), (python, python_changes)):
        if own:
            change = language.code_change(before, after, own)
            found = _joined(_compare(before, after, own, change, criteria, commands, calls), found)
    return found


def _compare(
    before: Tree,
    after: Tree,
    paths: list[str],
    change: CodeChange | None,
    criteria: Criteria,
    commands: CommandRunner,
    calls: Sequence[str],
) -> Behaviour:
    """The files of one language."""
    if change is None:
        return Behaviour(not_compared=tuple(paths))
    is_same, is_javascript = criteria.intent.behaviour == "same", isinstance(change, JavaScriptChange)
    has_old_behaviour = bool(change.entries) or any(target.value for target in change.targets)
    if is_javascript:  # only the worker can tell what a file exports
        has_old_behaviour = bool(change.targets and change.old.files)
    if not has_old_behaviour and not (is_same and change.imports):
        return Behaviour(not_reached=_labels(change.targets))
    # With a network a call may have effects, so none is made. And old code says nothing on new packages.
    has_other_versions = any(each.takes_away for each in package_changes(before, after))
    is_pointless = commands.worker.site.network or has_other_versions
    answer = None if is_pointless else _run(before, after, change, criteria, commands, calls)
    if answer is None:
        return Behaviour(not_compared=tuple(paths) if change.targets or is_javascript else ())
    unloaded = tuple(path for path in paths if path in answer.unloaded)
    unreached = [
        target
        for at, target in enumerate(change.targets)
        if at in answer.unreached and target.path not in unloaded
    ]
    return Behaviour(answer.calls, answer.differences, _labels(unreached), unloaded, answer.differing)


def _joined(one: Behaviour, other: Behaviour) -> Behaviour:
    return Behaviour(
        one.calls + other.calls,
        one.differences + other.differences,
        one.not_reached + other.not_reached,
        one.not_compared + other.not_compared,
        one.differing + other.differing,
    )


def _labels(targets: list[Target]) -> tuple[str, ...]:
    """A line that was replaced is not named a second time."""
    new = {(target.path, target.line) for target in targets if target.version == "new"}
    labels = []
    for target in targets:
        if target.version == "new":
            labels.append(f"{target.path}:{target.line}")
        elif (target.path, target.line) not in new:
            labels.append(f"{target.path}:{target.line}{REMOVED_LINE}")
    return tuple(dict.fromkeys(labels))


def _may_matter(path: str) -> bool:
    if is_test(path) or (is_prose(path) and is_document(path)):
        return False
    return not path.endswith((".pyi", ".d.ts", ".d.mts", ".d.cts"))


def _run(
    before: Tree,
    after: Tree,
    change: CodeChange,
    criteria: Criteria,
    commands: CommandRunner,
    calls: Sequence[str],
) -> _Answer | None:
    old_files = {path: before.read(path) for path in after.changed_from(before) if not is_test(path)}
    if sum(len(data or b"") for data in old_files.values()) > _MOST_BYTES:
        return None
    suite = criteria.tests.baseline.suite
    seconds = min(max(suite.seconds if suite else 0, _LEAST_SECONDS), _MOST_SECONDS)
    tree = after
    for check in criteria.checks:
        if check.source and tree.can_hold(check.target):
            tree = with_test(tree, check)
    request = {
        **asdict(change),
        **_sources_of_calls(tree, change, criteria, calls),
        "old_files": {path: _in_base64(data) for path, data in old_files.items()},
        "is_same": criteria.intent.behaviour == "same",
        "may_remove": criteria.intent.may_remove,
        "seconds": 0.85 * seconds,
        "recording_seconds": 0.4 * seconds,
        "patience_seconds": 2 * seconds,
        "language": "python",
    }
    if isinstance(change, JavaScriptChange):
        written = javascript_changes.written_calls(tree, change, calls)
        request |= {"language": "javascript", "examples": [], "doctests": {}, "written_calls": written}
    # What never enters the comparison cannot be recorded, varied or shown.
    stand_ins = dict.fromkeys(commands.worker.secret_names, "hidden")
    command = with_suite_variables(commands, "python -m hornet_compare")
    result = commands.run(tree, command, json.dumps(request), stand_ins, round(6 * seconds))
    for line in report_lines(result):
        with suppress(msgspec.ValidationError):
            return msgspec.convert(line, _Answer)
    return None


def _in_base64(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _sources_of_calls(
    tree: Tree, change: CodeChange, criteria: Criteria, calls: Sequence[str]
) -> dict[str, object]:
    """The goal's own cases are the checks that failed before the change."""
    tests, failed = criteria.tests, criteria.acceptance.failed_before
    suite = tests.baseline.suite
    commands = {suite.command: False} if suite else {}
    own_tests = []
    lookup = tuple(file.path for file in change.new.files)
    examples = [(call, lookup, False) for call in calls]
    for check in criteria.checks:
        if check.kind in ("example", "result"):
            examples.append((example_of(check).call, check.lookup, check.id in failed))
        elif check.kind == "test" and check.id in failed:
            own_tests.append(check.target)
            if check.source and check.target.endswith(".py"):
                commands[f"{PYTEST} {shlex.quote(check.target)}"] = True
        elif check.kind == "run" and not is_the_suite(check, tests):
            commands[check.target] = check.id in failed and not runs_tests(check)
        if check.kind == "run" and runs_tests(check) and check.id in failed:
            own_tests += tests.baseline.already_failing
    bound = []
    for call, files, is_own in examples:
        with suppress(Unbound, SyntaxError):
            bindings = list(map(asdict, bind(tree, call, files)))
            bound.append(
                {"code": async_examples.with_awaits(call)[0], "bindings": bindings, "is_own": is_own}
            )
    names = [entry.partition(":")[2].replace(".__init__", "").rpartition(".")[2] for entry in change.entries]
    return {
        "commands": commands,
        "examples": bound,
        "doctests": {
            file.path: file.module for file in change.new.files if ">>>" in (tree.text(file.path) or "")
        },
        "tests": [path for path in tree.ending((".py",)) if is_test(path) or path.endswith("conftest.py")],
        "own_tests": own_tests,
        "names": list(dict.fromkeys(names)),
    }
