"""How suspicious a line is, from the tests that run it."""

import math
from collections import defaultdict
from collections.abc import Sequence

from hornet_pipeline.locating.coverage import Trace
from hornet_pipeline.locating.sections import Section

Line = tuple[str, int]
EARLIER_STEP = 0.5
"""What a line counts for in a failing test, if it ran only in steps that went well."""


class Spectrum:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self._failing = 0
        self._failed: dict[Line, float] = defaultdict(float)
        self._passed: dict[Line, int] = defaultdict(int)
        for trace in traces:
            self._failing += not trace.passed
            for path, lines in trace.ran.items():
                for line, age in lines:
                    if trace.passed:
                        self._passed[path, line] += 1
                    else:
                        self._failed[path, line] += EARLIER_STEP if age else 1
        self.paths = {path for path, _ in self._failed}

    def suspicion(self, section: Section) -> dict[int, float]:
        """For each of its lines that a failing test ran, Ochiai's coefficient."""
        found = {}
        for line in range(section.first, section.last + 1):
            if failed := self._failed.get((section.path, line)):
                passed = self._passed.get((section.path, line), 0)
                found[line] = failed / math.sqrt(self._failing * (failed + passed))
        return found

    def score(self, section: Section) -> float:
        return max(self.suspicion(section).values(), default=0)
