"""How suspicious a line is, from the tests that run it."""

import math
from collections import Counter
from collections.abc import Sequence

from hornet_pipeline.locating.coverage import Trace
from hornet_pipeline.locating.sections import Section

SIZE_WEIGHT = 0.1
"""A function of which more lines ran has more room for a fault."""


class Spectrum:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self._failing = sum(not trace.passed for trace in traces)
        self._failed: Counter[tuple[str, int]] = Counter()
        self._passed: Counter[tuple[str, int]] = Counter()
        for trace in traces:
            counts = self._passed if trace.passed else self._failed
            for path, lines in trace.ran.items():
                counts.update((path, line) for line in lines)
        self.paths = {path for path, _ in self._failed}

    def suspicion(self, section: Section) -> dict[int, float]:
        """For each of its lines that a failing test ran, Ochiai's coefficient."""
        found = {}
        for line in range(section.first, section.last + 1):
            if failed := self._failed[section.path, line]:
                passed = self._passed[section.path, line]
                found[line] = failed / math.sqrt(self._failing * (failed + passed))
        return found


def coverage_score(suspicion: dict[int, float]) -> float:
    """A function's, from its lines'."""
    return max(suspicion.values()) * (1 + SIZE_WEIGHT * math.log(len(suspicion)))
