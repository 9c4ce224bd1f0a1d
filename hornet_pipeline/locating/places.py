"""The places where a fault probably lies, best first."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.locating.clues import Clues, read_clues
from hornet_pipeline.locating.coverage import Trace, measure
from hornet_pipeline.locating.naming import name_scores
from hornet_pipeline.locating.sections import Section, sections_of
from hornet_pipeline.locating.spectrum import Spectrum, coverage_score
from hornet_pipeline.source.kinds import configures_runner, is_dependency, is_test
from hornet_pipeline.source.tree import Tree

MOST_PLACES = 30
MOST_NAMED_FILES = 60
MOST_SEARCHED_NAMES = 200

# What each kind of evidence adds at its strongest. Coverage counts about 1.
NAME_WEIGHT = 0.3
FRAME_WEIGHT = 0.3
RECENT_WEIGHT = 0.5
# What is left of a score where no failing test ran the code. It may still act at import, or in another process.
NOT_RUN_FUNCTION = 0.2
NOT_RUN_VALUE = 0.5


@dataclass(frozen=True)
class Place:
    """A function, or a statement outside any that a traceback or git points at."""

    path: str
    name: str
    """With its owners, as in `Class.method`. Empty for a statement that defines nothing."""
    first: int
    last: int
    """Lines count from 1, and take in decorators."""
    score: float
    lines: tuple[int, ...] = ()
    """Its own lines that failing tests ran, most suspicious first. Without coverage, those in the traceback."""
    line_scores: tuple[float, ...] = ()
    """One for each of `lines`."""


def rank_places(
    commands: CommandRunner,
    tree: Tree,
    tests: Tests,
    failing: Sequence[str],
    clues: str,
    recent: Mapping[str, Collection[int]],
) -> tuple[Place, ...]:
    """`failing` are tests, or their classes or files. `clues` is the failure's output with the goal's words."""
    return rank(tree, measure(commands, tree, tests, failing), read_clues(tree, failing, clues), recent)


def rank(
    tree: Tree, traces: Sequence[Trace], clues: Clues, recent: Mapping[str, Collection[int]]
) -> tuple[Place, ...]:
    spectrum = Spectrum(traces)
    covered = {path for path in spectrum.paths if _may_hold_fault(tree, path)}
    paths = covered | {frame.path for frame in clues.frames} | set(recent) | _defining_files(tree, clues)
    sections = []
    for path in sorted(paths):
        if _may_hold_fault(tree, path):
            pointed_at = {
                frame.line for frame, depth in clues.frames.items() if frame.path == path and not depth
            }
            sections += sections_of(tree, path, pointed_at, recent.get(path, ()))
    named = name_scores(sections, clues, follow_calls=not covered)
    places = []
    for section in sections:
        changed = section.holds(recent.get(section.path, ()))
        ran, frames = spectrum.suspicion(section), _frame_scores(section, clues)
        score = NAME_WEIGHT * named[section] + FRAME_WEIGHT * max(frames.values(), default=0)
        if changed:
            score += RECENT_WEIGHT
        if ran:
            score += coverage_score(ran)
        elif covered and not frames:
            score *= NOT_RUN_FUNCTION if section.is_function else NOT_RUN_VALUE
        if score:
            lines = _by_suspicion(ran, frames, changed)
            where = section.path, section.name, section.first, section.last
            places.append(Place(*where, score, tuple(lines), tuple(lines.values())))
    places.sort(key=lambda place: -place.score)
    return tuple(places[:MOST_PLACES])


def _frame_scores(section: Section, clues: Clues) -> dict[int, float]:
    """For its lines in the traceback: 1 where the failure was raised, and less for each caller."""
    scores: dict[int, float] = {}
    for frame, depth in clues.frames.items():
        if frame.path == section.path and section.holds([frame.line]):
            scores[frame.line] = max(scores.get(frame.line, 0), 1 / (1 + depth))
    return scores


def _by_suspicion(ran: dict[int, float], frames: dict[int, float], changed: set[int]) -> dict[int, float]:
    def suspicion(line: int) -> float:
        return ran.get(line, 0) + FRAME_WEIGHT * frames.get(line, 0) + RECENT_WEIGHT * (line in changed)

    return {line: suspicion(line) for line in sorted(sorted(ran or frames), key=suspicion, reverse=True)}


def _may_hold_fault(tree: Tree, path: str) -> bool:
    if is_test(path) or configures_runner(path) or is_dependency(path):
        return False
    return is_code(path) and tree.entry(path) is not None


def _defining_files(tree: Tree, clues: Clues) -> set[str]:
    """The files that are likeliest to define what the tests and the failure name: rare names count most."""
    names = set(clues.used)
    for test in clues.tests:
        names |= test.used
    chosen = sorted(names, key=lambda name: (-len(name), name))
    chosen += sorted(clues.names - names, key=lambda name: (-len(name), name))
    patterns = [part for name in chosen[:MOST_SEARCHED_NAMES] for part in ("-e", name)]
    if not patterns:
        return set()
    holders: dict[str, set[str]] = {}
    for line in set(tree.store.grep(tree.id, "-o", "-w", "-F", *patterns)):
        path, _, name = os.fsdecode(line).partition("\0")
        if _may_hold_fault(tree, path):
            holders.setdefault(name, set()).add(path)
    scores: Counter[str] = Counter()
    for name in sorted(holders):
        for path in sorted(holders[name]):
            scores[path] += 1000 // len(holders[name])
    return {path for path, _ in scores.most_common(MOST_NAMED_FILES)}
