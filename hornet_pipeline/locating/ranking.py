"""The places where a fault probably lies, best first."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.languages.tracebacks import Frame, find_file, frames_in, without_references
from hornet_pipeline.locating.coverage import measure
from hornet_pipeline.locating.mutants import promoted
from hornet_pipeline.locating.place import Place
from hornet_pipeline.locating.spectrum import Span, Suspicion, suspicion_in
from hornet_pipeline.locating.trace import Trace
from hornet_pipeline.source.kinds import configures_runner, is_dependency, is_test
from hornet_pipeline.source.text import split_lines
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
CALL_DEPTH = 3
SIZE_WEIGHT = 0.1
"""A function of which more lines ran has more room for a fault."""
MOST_TESTS, MOST_PASSING_TESTS = 30, 60
MOST_CHARACTERS = 40_000

_NAME = re.compile(r"\b[^\W\d]\w*")
_USED = re.compile(r"(?<=\.)[^\W\d]\w*|\b[^\W\d]\w*(?=[(.])")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@dataclass(frozen=True)
class FailingTest:
    title: str
    """Its name, with its class's."""
    used: frozenset[str]
    """What its code calls."""


@dataclass(frozen=True)
class Clues:
    frames: dict[Frame, int]
    """Outside tests. With each, how many of the project's frames lie between it and the failure."""
    tests: tuple[FailingTest, ...]
    names: frozenset[str]
    """Every name in the failure and the goal."""
    used: frozenset[str]
    """Those that are written as calls."""


def read_clues(tree: Tree, failing: Sequence[str], text: str) -> Clues:
    text = text[:MOST_CHARACTERS]
    frames = _frame_depths(tree, text)
    chosen = list(dict.fromkeys(name.partition("[")[0] for name in failing))[:MOST_TESTS]
    test_frames = [frame for frame in frames if is_test(frame.path)]
    tests = [_failing_test(tree, name, test_frames) for name in chosen]
    if not tests and test_frames:
        tests = [_failing_test(tree, "", test_frames)]
    return Clues(
        {frame: depth for frame, depth in frames.items() if not is_test(frame.path)},
        tuple(tests),
        frozenset(_NAME.findall(without_references(text))),
        frozenset(used_in(without_references(text))),
    )


def used_in(code: str) -> set[str]:
    return set(_USED.findall(code))


def _words_of(name: str) -> list[str]:
    """`parseHTTPDates` and `parse_http_date` have the same words."""
    return [word.lower().removesuffix("s") for word in _WORD.findall(name) if len(word) > 1]


def _frame_depths(tree: Tree, text: str) -> dict[Frame, int]:
    """A test's frame is the outermost, so it parts one failure's frames from the next's."""
    traces: list[list[Frame]] = [[]]
    for frame in frames_in(text):
        path = find_file(frame, tree) if is_code(frame.path) else None
        if path and is_test(path):
            traces += [[replace(frame, path=path)], []]
        elif path:
            traces[-1].append(replace(frame, path=path))
    depths: dict[Frame, int] = {}
    for trace in filter(None, traces):
        if language_of(trace[0].path).innermost_frame_last:
            trace.reverse()
        depths |= {frame: depth for depth, frame in enumerate(trace)}
    return depths


def _failing_test(tree: Tree, name: str, test_frames: Sequence[Frame]) -> FailingTest:
    file, title = file_of(name), name.partition("::")[2].replace("::", ".")
    text = tree.text(file) or ""
    lines = split_lines(text)
    for definition in language_of(file).definitions(text):
        if definition.name == title:
            code = "\n".join(lines[definition.first - 1 : definition.last])
            return FailingTest(title, frozenset(used_in(code)))
    # An inherited test, a whole file, or a runner that names no file: the lines that lead up to the failure.
    used: set[str] = set()
    for frame in test_frames[:MOST_TESTS]:
        before = split_lines(tree.text(frame.path) or "")[: frame.line]
        used |= used_in("\n".join(before[-5:]))
    return FailingTest(title, frozenset(used or used_in(text)))


@dataclass(frozen=True)
class Section:
    path: str
    name: str
    first: int
    last: int
    is_function: bool
    code: str = field(compare=False)

    @property
    def bare_name(self) -> str:
        return self.name.rpartition(".")[2]

    def holds(self, lines: Iterable[int]) -> set[int]:
        """Those of the lines that lie in it."""
        return {line for line in lines if self.first <= line <= self.last}


def sections_of(tree: Tree, path: str, failed_at: Collection[int], changed: Collection[int]) -> list[Section]:
    """Every function, each value that failed or was changed, and each other line that failed."""
    text = tree.text(path) or ""
    lines = split_lines(text)
    sections = []
    for found in language_of(path).definitions(text):
        code = "\n".join(lines[found.first - 1 : found.last])
        section = Section(path, found.name, found.first, found.last, found.kind == "function", code)
        if section.is_function or (found.kind == "value" and section.holds([*failed_at, *changed])):
            sections.append(section)
    for line in sorted(failed_at):
        if 0 < line <= len(lines) and not any(section.holds([line]) for section in sections):
            sections.append(Section(path, "", line, line, False, lines[line - 1]))
    return sections


def rank_places(
    commands: CommandRunner,
    tree: Tree,
    tests: Tests,
    failing: Sequence[str],
    clues: str,
    recent: Mapping[str, Collection[int]],
) -> tuple[Place, ...]:
    """`failing` are tests, or their classes or files. `clues` is the failure's output with the goal's words."""
    traces = measure(commands, tree, tests, failing)
    places = rank(tree, traces, read_clues(tree, failing, clues), recent)
    return promoted(commands, tree, tests, [each.covered_by for each in traces if not each.passed], places)


def rank(
    tree: Tree, traces: Sequence[Trace], clues: Clues, recent: Mapping[str, Collection[int]]
) -> tuple[Place, ...]:
    reached = {path for trace in traces if not trace.passed for path in trace.ran}
    covered = {path for path in reached if _may_hold_fault(tree, path)}
    paths = covered | {frame.path for frame in clues.frames} | set(recent) | _defining_files(tree, clues)
    sections = []
    for path in sorted(paths):
        if _may_hold_fault(tree, path):
            pointed_at = {
                frame.line for frame, depth in clues.frames.items() if frame.path == path and not depth
            }
            sections += sections_of(tree, path, pointed_at, recent.get(path, ()))
    named = {section: _name_score(section, clues) for section in sections}
    if not covered:
        _share_with_callees(named)
    suspicions = _suspicions(sections, covered, traces)
    places = []
    for section in sections:
        changed = section.holds(recent.get(section.path, ()))
        whole, ran, odd_arguments, tests = suspicions.get(section) or Suspicion(0, {})
        frames = _frame_scores(section, clues)
        score = NAME_WEIGHT * named[section] + FRAME_WEIGHT * max(frames.values(), default=0)
        if changed:
            score += RECENT_WEIGHT
        if ran:
            score += whole * (1 + SIZE_WEIGHT * math.log(len(ran)))
        elif covered and not frames:
            score *= NOT_RUN_FUNCTION if section.is_function else NOT_RUN_VALUE
        if score:
            lines = _by_suspicion(ran, frames, changed)
            some_tests = tests[:: 1 + len(tests) // MOST_PASSING_TESTS]
            where = section.path, section.name, section.first, section.last
            places.append(
                Place(*where, score, tuple(lines), tuple(lines.values()), odd_arguments, some_tests)
            )
    places.sort(key=lambda place: -place.score)
    return tuple(places[:MOST_PLACES])


def _suspicions(
    sections: Sequence[Section], covered: Collection[str], traces: Sequence[Trace]
) -> dict[Section, Suspicion | None]:
    found: dict[Section, Suspicion | None] = {}
    for path in covered:
        spans = {section: Span(section.first, section.last) for section in sections if section.path == path}
        by_span = suspicion_in(path, spans.values(), traces)
        found |= {section: by_span.get(span) for section, span in spans.items()}
    return found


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
    holders = defaultdict(set)
    for line in set(tree.store.grep(tree.id, "-o", "-w", "-F", *patterns)):
        path, _, name = os.fsdecode(line).partition("\0")
        if _may_hold_fault(tree, path):
            holders[name].add(path)
    scores: Counter[str] = Counter()
    for name in sorted(holders):
        for path in sorted(holders[name]):
            scores[path] += 1000 // len(holders[name])
    return {path for path, _ in scores.most_common(MOST_NAMED_FILES)}


def _name_score(section: Section, clues: Clues) -> float:
    """How plainly the failing tests and the failure name it, from 0 to 1."""
    by_tests = sum(_by_test(section, test) for test in clues.tests) / max(1, len(clues.tests))
    return 0.75 * by_tests + 0.25 * _by_failure(section, clues)


def _called_as(section: Section) -> str:
    """A constructor or an operator is reached through its class."""
    is_special = section.bare_name.startswith("__") and section.bare_name.endswith("__")
    if "." in section.name and (is_special or section.bare_name == "constructor"):
        return section.name.split(".")[-2]
    return section.bare_name


def _by_test(section: Section, test: FailingTest) -> float:
    title = set(_words_of(test.title))
    words = _words_of(section.bare_name)
    in_title = sum(word in title for word in words) / max(1, len(words))
    return 0.6 * in_title**2 + 0.4 * (_called_as(section) in test.used)


def _by_failure(section: Section, clues: Clues) -> float:
    if _called_as(section) in clues.used:
        return 1
    return 0.5 * (section.bare_name in clues.names)


def _share_with_callees(scores: dict[Section, float]) -> None:
    """What a named function calls has a share of its score."""
    namesakes = Counter(map(_called_as, scores))
    for _ in range(CALL_DEPTH):
        callers: dict[str, float] = {}  # by their code, which is the same line throughout a minified file
        for caller, score in scores.items():
            if score:
                callers[caller.code] = max(callers.get(caller.code, 0), score)
        shares: dict[str, float] = {}
        for code, score in callers.items():
            for name in used_in(code):
                shares[name] = max(shares.get(name, 0), score / 2)
        for section, score in scores.items():
            name = _called_as(section)
            scores[section] = max(score, shares.get(name, 0) / math.sqrt(namesakes[name]))
