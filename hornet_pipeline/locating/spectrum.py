"""How much more the failing tests do with some code than the passing ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from hornet_pipeline.locating.trace import Trace

CLEARED = 0.5
"""What is left of the suspicion on code that ran only before an assertion that held."""

_Fact = TypeVar("_Fact", bound=Hashable)


class Span(NamedTuple):
    first: int
    last: int


class Suspicion(NamedTuple):
    """Each from 0 to 1."""

    whole: float
    lines: dict[int, float]
    """Those that a failing test ran."""


def suspicion_in(path: str, spans: Iterable[Span], traces: Sequence[Trace]) -> dict[Span, Suspicion]:
    """For those of a file's functions that a failing test ran.

    Where the fault is a missing case, no line is peculiar to the failing tests. Their route through the
    function may be, or the kind of value that they give it. So lines, routes and arguments count alike.
    """
    failing = [trace for trace in traces if not trace.passed]
    outcomes = [trace.passed for trace in traces]
    ran = [frozenset(trace.ran.get(path, ())) for trace in traces]
    ran_last = [_ran_last(trace, path) for trace in failing]
    by_line = _ochiai(outcomes, ran)
    by_argument = _best_by_line(_ochiai(outcomes, [trace.given.get(path, ()) for trace in traces]))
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
        left = {line: _left_of(line, ran_last) for line in own}
        lines = {line: by_line[line] * left[line] for line in own}
        found[span] = Suspicion(fmean(signs) * max(left.values()), lines)
    return found


def _ran_last(trace: Trace, path: str) -> set[int]:
    lines = trace.ran if trace.ran_last is None else trace.ran_last
    return set(lines.get(path, ()))


def _left_of(line: int, ran_last: Sequence[set[int]]) -> float:
    """1 if every failing test ran the line on its way to the failure, and `CLEARED` if none did."""
    share = sum(line in lines for lines in ran_last) / len(ran_last)
    return CLEARED + (1 - CLEARED) * share


def _best_by_line(scores: Mapping[tuple[int, str, str], float]) -> dict[int, float]:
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
