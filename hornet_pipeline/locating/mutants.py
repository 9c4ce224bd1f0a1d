"""Ranking by experiment: where some small edit makes the failing tests pass, the fault is likely to lie."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.checks.testing.versions import VersionRuns, seconds_a_version
from hornet_pipeline.languages.mutations import Mutation, in_turns, mutations
from hornet_pipeline.locating.place import Place
from hornet_pipeline.source.text import Unstorable, join_lines, split_lines, stored
from hornet_pipeline.source.tree import Tree

SECONDS = 10
"""No file is begun later than this after the first, and none takes longer."""
FEW_PLACES = 3
"""So many are all looked at soon, in whatever order."""
_MOST_PLACES, _MUTANTS_A_PLACE, _MOST_TESTS, _MOST_CHECKED = 20, 16, 4, 2
_LEAD = 1.25
"""Of a line at which an edit mends, over the best of the others."""


class _Mutant(NamedTuple):
    place: Place
    edit: Mutation
    data: bytes


def promoted(
    commands: CommandRunner, tree: Tree, tests: Tests, failing: Sequence[str], places: tuple[Place, ...]
) -> tuple[Place, ...]:
    """Only in Python does a version cost so little. The first place gives way only to an edit that harms no test."""
    ran = [place for place in places[:_MOST_PLACES] if place.lines and place.path.endswith(".py")]
    if not failing or len(ran) <= FEW_PLACES:
        return places
    names = failing[:: 1 + len(failing) // _MOST_TESTS]
    deadline, seconds = time.monotonic() + SECONDS, seconds_a_version(tests, commands.timeout)
    mending: dict[Place, list[_Mutant]] = defaultdict(list)
    harmless: dict[Place, list[_Mutant]] = {}
    for path in dict.fromkeys(place.path for place in ran):
        if time.monotonic() > deadline or any(harmless.values()):
            break
        runs = VersionRuns(commands, tests, tree, path, seconds, SECONDS)
        mutants = [mutant for place in ran if place.path == path for mutant in _mutants(tree, place)]
        for number, passed in sorted(runs.passing([each.data for each in mutants], names).items()):
            if passed.issuperset(names):
                mending[mutants[number].place].append(mutants[number])
        for place in [place for place in mending if place.path == path][:_MOST_CHECKED]:
            harmful = runs.harmful([each.data for each in mending[place]], place.passing_tests)
            harmless[place] = [each for each in mending[place] if each.data not in harmful]

    def lateness(place: Place) -> tuple[bool, bool, bool]:
        return not harmless.get(place), place != places[0], place not in mending

    ordered = []
    for place in sorted(places, key=lateness):
        edits = tuple(each.edit for each in harmless.get(place, ()))
        ordered.append(
            _with_first(replace(place, mending_edits=edits), harmless.get(place) or mending.get(place, []))
        )
    return tuple(ordered)


def _mutants(tree: Tree, place: Place) -> list[_Mutant]:
    text, old = tree.text(place.path) or "", tree.read(place.path) or b""
    lines, found = split_lines(text), []
    for mutation in islice(in_turns(mutations(place.path, text, place.lines)), _MUTANTS_A_PLACE):
        try:
            found.append(
                _Mutant(place, mutation, stored(place.path, old, join_lines(mutation.applied_to(lines))))
            )
        except Unstorable:
            continue
    return found


def _with_first(place: Place, mending: Sequence[_Mutant]) -> Place:
    """The lines of these edits become its most suspicious."""
    scores = dict(zip(place.lines, place.line_scores, strict=True))
    top = max(scores.values(), default=0)
    scores |= {each.edit.line: top * _LEAD for each in mending if each.edit.line in scores}
    lines = sorted(scores, key=lambda line: -scores[line])
    return replace(place, lines=tuple(lines), line_scores=tuple(scores[line] for line in lines))
