"""How much more the failing tests do with some code than the passing ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from statistics import fmean
from typing import NamedTuple, TypeVar

from hornet_pipeline.locating.trace import Trace

CLEARED = 0.5
"""What is left of the suspicion on code that ran only before an assertion that held."""

_Given = tuple[int, str, str]
_Fact = TypeVar("_Fact", bound=Hashable)


class Span(NamedTuple):
    first: int
    last: int


class Suspicion(NamedTuple):
    """Each from 0 to 1."""

    whole: float
    lines: dict[int, float]
    """Those that a failing test ran."""
    odd_arguments: tuple[str, ...] = ()
    """Those that it got only from failing tests, as in `other: NoneType`."""
    passing_tests: tuple[str, ...] = ()
    """Those that ran it."""


def suspicion_in(path: str, spans: Iterable[Span], traces: Sequence[Trace]) -> dict[Span, Suspicion]:
    """For those of a file's functions that a failing test ran.

    Where the fault is a missing case, no line is peculiar to the failing tests. Their route through the
    function may be, or the kind of value that they give it. So lines, routes and arguments count alike.
    """
    outcomes = [trace.passed for trace in traces]
    ran = [frozenset(trace.ran.get(path, ())) for trace in traces]
    left = _left_of_lines(path, traces)
    by_line = _ochiai(outcomes, ran)
    by_kind = _ochiai(outcomes, [trace.given.get(path, ()) for trace in traces])
    by_argument = _best_by_line(by_kind)
    usual = {given for trace in traces if trace.passed for given in trace.given.get(path, ())}
    found = {}
    for span in set(spans):
        own = frozenset(line for line in range(span.first, span.last + 1) if line in by_line)
        if not own:
            continue
        everything = frozenset(range(span.first, span.last + 1))
        by_route = _ochiai(outcomes, [[lines & everything] for lines in ran])
        by_route.pop(frozenset(), None)
        signs = [max(by_line[line] for line in own), max(by_route.values())]
        if arguments := [by_argument[line] for line in everything if line in by_argument]:
            signs.append(max(arguments))
        lines = {line: by_line[line] * left[line] for line in own}
        users = tuple(
            each.covered_by for each, its in zip(traces, ran, strict=True) if each.passed and its & everything
        )
        odd = _odd_arguments([given for given in by_kind if given[0] in everything], usual)
        found[span] = Suspicion(fmean(signs) * max(left[line] for line in own), lines, odd, users)
    return found


def _odd_arguments(of_failing: Iterable[_Given], usual: Set[_Given]) -> tuple[str, ...]:
    """Nothing is odd about a function that no passing test calls."""
    called = {line for line, _, _ in usual}
    odd = sorted(given for given in of_failing if given not in usual and given[0] in called)
    return tuple(f"{parameter}: {kind}" for _, parameter, kind in odd)


def _left_of_lines(path: str, traces: Sequence[Trace]) -> dict[int, float]:
    """From `CLEARED` to 1. A failing test that did not run a line has no say, as it may have another cause."""
    shares = defaultdict(list)
    for trace in traces:
        if trace.passed:
            continue
        ran_last = trace.ran if trace.ran_last is None else trace.ran_last
        on_the_way = set(ran_last.get(path, ()))
        for line in trace.ran.get(path, ()):
            shares[line].append(1 if line in on_the_way else CLEARED)
    return {line: fmean(of_line) for line, of_line in shares.items()}


def _best_by_line(scores: Mapping[_Given, float]) -> dict[int, float]:
    best: dict[int, float] = defaultdict(float)
    for (line, _, _), score in scores.items():
        best[line] = max(best[line], score)
    return best


def _ochiai(outcomes: Sequence[bool], facts: Sequence[Iterable[_Fact]]) -> dict[_Fact, float]:
    """For each fact of a failing test: 1 if it is true of all those, and of no passing test."""
    failed: Counter[_Fact] = Counter()
    passed: Counter[_Fact] = Counter()
    for has_passed, of_test in zip(outcomes, facts, strict=True):
        counts = passed if has_passed else failed
        counts.update(of_test)
    failing = outcomes.count(False)
    return {fact: count / math.sqrt(failing * (count + passed[fact])) for fact, count in failed.items()}
