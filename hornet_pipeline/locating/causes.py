"""Failing tests, grouped by the place that probably makes them fail."""

from collections.abc import Sequence
from typing import NamedTuple

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.locating.coverage import measure
from hornet_pipeline.locating.place import Place
from hornet_pipeline.locating.ranking import rank, read_clues
from hornet_pipeline.locating.trace import Trace
from hornet_pipeline.source.tree import Tree

_MOST_RANKED_ALONE = 300
_MOST_CLUES = 8


class Cause(NamedTuple):
    path: str
    name: str
    """A function's or a value's. Empty where none is known."""


def by_cause(
    commands: CommandRunner, tree: Tree, tests: Tests, failing: Sequence[str]
) -> dict[Cause, list[str]]:
    """The likeliest place takes all the failing tests that run it. Then the rest are ranked, and so on."""
    traces = measure(commands, tree, tests, failing)
    details = tests.baseline.suite.details if tests.baseline.suite else {}
    by_test = {trace.covered_by: trace for trace in traces if not trace.passed}
    passing = [trace for trace in traces if trace.passed]

    def likeliest(group: Sequence[str]) -> Place | None:
        clues = read_clues(tree, group, "\n".join(details.get(test, "") for test in group[:_MOST_CLUES]))
        own = [by_test[test] for test in group if test in by_test]
        return next(iter(rank(tree, [*own, *passing] if own else [], clues, {})), None)

    groups: dict[Cause, list[str]] = {}
    left = [test for test in failing if test in by_test]
    while left and (place := likeliest(left)):
        group = [test for test in left if _runs(by_test[test], place)]
        if not group:
            break
        groups[Cause(place.path, place.name)] = group
        left = [test for test in left if test not in group]
    # A test with no trace goes with its own other cases, else by its traceback and names, else by its file.
    homes = {test.partition("[")[0]: cause for cause, group in groups.items() for test in group}
    grouped = {test for group in groups.values() for test in group}
    for test in failing:
        if test in grouped:
            continue
        name = test.partition("[")[0]
        if name not in homes:
            place = likeliest([test]) if len(homes) < _MOST_RANKED_ALONE else None
            homes[name] = Cause(place.path, place.name) if place else Cause(file_of(test), "")
        groups.setdefault(homes[name], []).append(test)
    return {cause: groups[cause] for cause in sorted(groups, key=lambda each: failing.index(groups[each][0]))}


def _runs(trace: Trace, place: Place) -> bool:
    return any(place.first <= line <= place.last for line in trace.ran.get(place.path, ()))
