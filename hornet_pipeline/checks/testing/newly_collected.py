"""Tests that a change reveals or renames without touching them: they did not load before, or are made from its data."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.languages.base import Definition
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import Unstorable, join_lines, split_lines, stored
from hornet_pipeline.source.tree import Tree

_MOST_SEARCHES = 20
_ALIKE = 0.8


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
        if test.partition("::")[0] in changed:
            successor = _renamed_to(test, unclaimed, tree, snapshot)
            if successor:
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
        home = test.partition("::")[0] + "::"
        lost = [other for other in others if other.startswith(home)]
        new = [
            other for other in run.having("passed") if other.startswith(home) and other not in before.tests
        ]
        if len(new) >= len(lost) and not _is_written(snapshot, test):
            replaced.add(test)
    return replaced


def _renamed_to(test: str, new_tests: Sequence[str], tree: Tree, snapshot: Tree) -> str | None:
    """A new test in the same file, with much the same code. Only the user can have opened that file."""
    old = _code_of(test, snapshot)
    for other in new_tests if old else ():
        is_in_same_file = other.partition("::")[0] == test.partition("::")[0]
        if (
            is_in_same_file
            and SequenceMatcher(None, old, _code_of(other, tree), autojunk=False).ratio() >= _ALIKE
        ):
            return other
    return None


def _code_of(test: str, tree: Tree) -> list[str]:
    """The words and signs of its definition."""
    path, _, name = family_of(test).partition("::")
    text = tree.text(path) or ""
    for definition in language_of(path).definitions(text):
        if definition.name == name.replace("::", "."):
            return re.findall(
                r"\w+|\S", join_lines(split_lines(text)[definition.first - 1 : definition.last])
            )
    return []


def _is_written(snapshot: Tree, test: str) -> bool:
    return bool(snapshot.store.grep(snapshot.id, "-l", "-F", "-e", family_of(test).rpartition("::")[2]))


def first_failures(before: SuiteRun, run: SuiteRun, tree: Tree, snapshot: Tree) -> list[str]:
    """Tests that fail now, and could not be run on the snapshot. Those in changed test files have their own gate."""
    known = set(ran(before))
    written = set(filter(is_test, tree.changed_from(snapshot)))
    return [
        test
        for test in run.having("failed")
        if "::" in test and test not in known and test.partition("::")[0] not in written
    ]


def tests_of_new_code(tests: Sequence[str], tree: Tree, snapshot: Tree) -> set[str]:
    """Those that name something which the change defines for the first time."""
    added: set[str] = set()
    for path in tree.changed_from(snapshot):
        new_names = _definitions(tree, path).keys() - _definitions(snapshot, path).keys()
        added.update(name for name in new_names if "." not in name)
    found = set()
    words: dict[str, dict[str, set[str]]] = {}
    for test in tests:
        file, _, name = family_of(test).partition("::")
        if file not in words:
            words[file] = _words_by_definition(tree, file)
        if added & words[file].get(name.replace("::", "."), set()):
            found.add(test)
    return found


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


def _words_by_definition(tree: Tree, path: str) -> dict[str, set[str]]:
    return {name: set(re.findall(r"\w+", text)) for name, text in texts_by_definition(tree, path).items()}
