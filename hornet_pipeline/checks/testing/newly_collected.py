"""Tests that a change reveals or renames without touching them: they did not load before, or are made from its data."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.languages.base import Definition
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import Unstorable, join_lines, split_lines, stored
from hornet_pipeline.source.tree import Tree

_MOST_SEARCHES = 20
_ALIKE = 0.8
_TOKEN = re.compile(r"\w+|\S")


def family_of(test: str) -> str:
    """A parametrised test, without its case."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


def ran(run: SuiteRun) -> list[str]:
    return run.having("passed") + run.having("failed")


def replaced_cases(
    tests: Iterable[str], before: SuiteRun, run: SuiteRun, tree: Tree, snapshot: Tree
) -> set[str]:
    """Those of the tests that are gone only because they were renamed, or the data which names them has changed."""
    gone = [test for test in tests if "::" in test and test not in run.tests]
    if not gone or run.stopped:
        return set()
    changed = tree.changed_from(snapshot)
    families = set(map(family_of, ran(run)))
    replaced = set()
    others = []
    unclaimed = [test for test in run.having("passed") if test not in before.tests]
    for test in gone:
        if file_of(test) in changed:
            if successor := _renamed_to(test, unclaimed, tree, snapshot):
                unclaimed.remove(successor)
                replaced.add(test)
        elif family_of(test) != test and family_of(test) in families:
            replaced.add(test)
        else:
            others.append(test)
    if len(others) > _MOST_SEARCHES or any(map(is_test, changed)):
        return replaced
    # Other runners do not mark a case. Its name is written nowhere, and a new test takes its place.
    for test in others:
        home = f"{file_of(test)}::"
        lost = [other for other in others if other.startswith(home)]
        new = [other for other in unclaimed if other.startswith(home)]
        if len(new) >= len(lost) and not _is_written(snapshot, test):
            replaced.add(test)
    return replaced


def _renamed_to(test: str, new_tests: Sequence[str], tree: Tree, snapshot: Tree) -> str | None:
    """A new test in the same file, with much the same code. Only the user can have opened that file."""
    old = _TOKEN.findall(code_of([test], snapshot)[test])
    beside_it = [other for other in new_tests if file_of(other) == file_of(test)]
    for other, code in code_of(beside_it, tree).items():
        if old and SequenceMatcher(None, old, _TOKEN.findall(code), autojunk=False).ratio() >= _ALIKE:
            return other
    return None


def code_of(tests: Sequence[str], tree: Tree) -> dict[str, str]:
    """The definition of each, or nothing where it is not found."""
    by_file = {file: texts_by_definition(tree, file) for file in set(map(file_of, tests))}
    found = {}
    for test in tests:
        file, _, name = family_of(test).partition("::")
        found[test] = by_file[file].get(name.replace("::", "."), "")
    return found


def _is_written(snapshot: Tree, test: str) -> bool:
    return bool(snapshot.holding("-F", "-e", family_of(test).rpartition("::")[2]))


def first_failures(before: SuiteRun, run: SuiteRun, tree: Tree, snapshot: Tree) -> list[str]:
    """Tests that fail now, and could not be run on the snapshot. Those in changed test files have their own gate."""
    known = set(ran(before))
    written = set(filter(is_test, tree.changed_from(snapshot)))
    return [
        test
        for test in run.having("failed")
        if "::" in test and test not in known and file_of(test) not in written
    ]


def about_new_code(tests: Sequence[str], tree: Tree, snapshot: Tree) -> set[str]:
    """Those that name something which the change defines for the first time."""
    added: set[str] = set()
    for path in tree.changed_from(snapshot):
        new_names = _definitions(tree, path).keys() - _definitions(snapshot, path).keys()
        added.update(name for name in new_names if "." not in name)
    return {test for test, code in code_of(tests, tree).items() if added.intersection(_TOKEN.findall(code))}


def with_additions_only(tree: Tree, snapshot: Tree) -> Tree:
    """The change, with each definition that it rewrote put back. Tests can load there, and meet the old code."""
    files = {}
    for path in tree.changed_from(snapshot):
        old, new = _definitions(snapshot, path), _definitions(tree, path)
        old_lines, lines = split_lines(snapshot.text(path) or ""), split_lines(tree.text(path) or "")
        untouched_from = len(lines) + 1
        # From the bottom up, so that line numbers hold, and a method comes before its class.
        for name in sorted(old.keys() & new.keys(), key=lambda name: -new[name].first):
            if new[name].last < untouched_from:
                lines[new[name].first - 1 : new[name].last] = old_lines[old[name].first - 1 : old[name].last]
                untouched_from = new[name].first
        try:
            if old and new:
                files[path] = stored(path, tree.read(path) or b"", join_lines(lines))
        except Unstorable:
            continue
    return tree.with_files(files)


def _definitions(tree: Tree, path: str) -> dict[str, Definition]:
    text = tree.text(path)
    return {each.name: each for each in language_of(path).definitions(text)} if text else {}


def texts_by_definition(tree: Tree, path: str) -> dict[str, str]:
    lines = split_lines(tree.text(path) or "")
    found = {}
    for name, each in _definitions(tree, path).items():
        found[name] = join_lines(lines[each.first - 1 : each.last])
    return found
