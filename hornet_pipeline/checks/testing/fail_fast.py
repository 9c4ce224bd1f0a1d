"""Finding a wrong attempt out without the whole of a slow suite.

Which tests it may break is a guess, made from names. Nothing here can make an attempt pass.
"""

import posixpath
import re
from collections.abc import Sequence

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.testing.names import covers, file_of
from hornet_pipeline.checks.testing.newly_collected import code_of, family_of, texts_by_definition
from hornet_pipeline.checks.testing.selecting import MOST_SELECTED
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

Failure = tuple[SuiteRun, list[str]]
"""A run, and the tests in it that are to blame."""
SHARE = 0.1
"""Of the suite's time, what may go on a guess. A passing attempt pays for it on top of the whole suite."""
_STEPS = 3
_MOST_FILES_READ = 40
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib", "main")
_FAR = 9


def likely_tests(tests: Tests, tree: Tree) -> list[str]:
    """Tests or test files, the likeliest to break first. Empty where the whole suite is as good a place to start."""
    suite, snapshot = tests.baseline.suite, tests.snapshot
    if not tests.can_narrow or not suite:
        return []
    total = sum(suite.durations.values())
    if total < suite.seconds / 2:  # most of the time goes on starting, which a second run would repeat
        return []
    distances = _distances(tree.changed_from(snapshot), tree)
    costs: dict[str, float] = {}
    for test in suite.having("passed"):
        if file_of(test) in distances and tree.entry(file_of(test)):
            costs[_unit(test)] = costs.get(_unit(test), 0) + suite.durations.get(test, 0)
    mentions = _mentions(list(costs), _changed_names(tree, snapshot), distances, tree)

    def rank(unit: str) -> tuple[int, int, float]:
        return mentions.get(unit, _FAR), distances[file_of(unit)], costs[unit]

    chosen = dict.fromkeys(map(_unit, tests.broken_before))
    room = SHARE * total
    for place, unit in enumerate(sorted(costs, key=rank)):
        is_prime_suspect = place == 0 and unit in mentions and costs[unit] < total / 3
        if unit not in chosen and (costs[unit] <= room or is_prime_suspect):
            chosen[unit] = None
            room -= costs[unit]
    return list(chosen)[:MOST_SELECTED]


def first_broken(
    commands: CommandRunner, tree: Tree, tests: Tests, retire: Sequence[str], select: Sequence[str] = ()
) -> Failure | None:
    """Runs these tests, or else all of them, as far as the first that the change has broken."""
    if not tests.can_narrow or tests.whole_run(commands, tree):
        return None
    written = [path for path in tree.changed_from(tests.snapshot) if is_test(path)]
    may_fail = sorted({*tests.baseline.already_failing, *tests.flaky, *retire, *written})
    if len(may_fail) > MOST_SELECTED:
        may_fail = ["."]
    run = tests.run(commands, tree, select, may_fail=may_fail)
    broken = tests.confirmed(commands, tree, run, retire)
    return (run, broken) if broken else None


def still_failing(commands: CommandRunner, tree: Tree, tests: Tests) -> Failure | None:
    """For a check that wants the whole suite to pass: one of the tests that failed before, and fails still."""
    before = tests.baseline.suite
    failing = [test for test in tests.baseline.already_failing if test not in tests.flaky][:MOST_SELECTED]
    failing = [test for test in failing if tree.entry(file_of(test))]
    if not before or not failing or not tests.can_narrow or tests.whole_run(commands, tree):
        return None
    run = tests.run(commands, tree, failing)
    tests.observe(commands, run.having("failed"), failing, runs=2, seconds=0)
    # One that fails in another way when it runs alone may need the tests before it.
    alone = tests.before(commands, select=failing)
    blamed = []
    for test in run.having("failed"):
        own = [name for name in failing if covers(name, test)]
        if own and test not in tests.flaky and _last_line(alone, own[0]) == _last_line(before, own[0]):
            blamed.append(test)
    return (run, blamed) if blamed else None


def _last_line(run: SuiteRun, test: str) -> tuple[str | None, str]:
    return run.tests.get(test), run.details.get(test, "").strip().rpartition("\n")[2]


def naming_the_change(tests: Sequence[str], tree: Tree, snapshot: Tree) -> list[str]:
    """Those whose code names a definition that the change rewrote, or one that uses it."""
    units = {test: _unit(test) for test in tests}
    names = _changed_names(tree, snapshot)
    mentions = _mentions(list(units.values()), names, dict.fromkeys(map(file_of, tests), 0), tree)
    return [test for test, unit in units.items() if unit in mentions]


def _unit(test: str) -> str:
    """The least that a runner can be told to run."""
    return family_of(test) if file_of(test).endswith(".py") else file_of(test)


def _module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    if stem in _NAMED_BY_FOLDER or path.endswith(".go"):
        return posixpath.basename(folder) or stem
    return stem


def _distances(changed: Sequence[str], tree: Tree) -> dict[str, int]:
    """The files that name a changed module, those that name one of these, and so on."""
    found = dict.fromkeys(changed, 0)
    # Go's and Java's tests need no import of their own package.
    folders = {posixpath.dirname(path) for path in changed}
    found |= {path: 1 for path in tree.ending(("_test.go",)) if posixpath.dirname(path) in folders}
    nearest = list(changed)
    for step in range(1, _STEPS + 1):
        names = sorted(set(filter(None, map(_module_name, nearest))))[:_MOST_FILES_READ]
        if not names:
            break
        patterns = [word for name in names for word in ("-e", name)]
        users = tree.holding("-F", "-w", *patterns)
        new = [path for path in users if is_code(path) and path not in found]
        found |= dict.fromkeys(new, step)
        nearest = [path for path in new if not is_test(path)]
    for path in tree.ending((".rs",)) if any(path.endswith(".rs") for path in changed) else ():
        found.setdefault(path, _STEPS)  # they reach the library by its crate's name
    return found


def _changed_names(tree: Tree, snapshot: Tree) -> dict[str, int]:
    """0 for a definition that was rewritten, and 1 for one that holds or uses it in the same file."""
    names: dict[str, int] = {}
    for path in tree.changed_from(snapshot):
        old, new = texts_by_definition(snapshot, path), texts_by_definition(tree, path)
        differing = [name for name in old if old[name] != new.get(name)]
        inner = [name for name in differing if not any(other.startswith(f"{name}.") for other in differing)]
        rewritten = {name.rpartition(".")[2] for name in inner}
        for name, text in new.items():
            if not rewritten.isdisjoint(re.findall(r"\w+", text)):
                names.setdefault(name.rpartition(".")[2], 1)
        names |= dict.fromkeys(rewritten, 0)
    return names


def _mentions(
    units: list[str], names: dict[str, int], distances: dict[str, int], tree: Tree
) -> dict[str, int]:
    """For each test whose code has one of the names, how near the nearest of them is."""
    files = sorted(set(map(file_of, units)), key=lambda file: (distances[file], file))[:_MOST_FILES_READ]
    texts = code_of([unit for unit in units if "::" in unit and file_of(unit) in files], tree)
    texts |= {file: tree.text(file) or "" for file in files}
    found = {}
    for unit in units:
        used = names.keys() & set(re.findall(r"\w+", texts.get(unit, "")))
        if used:
            found[unit] = min(names[name] for name in used)
    return found
