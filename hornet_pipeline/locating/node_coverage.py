"""Traces of tests that run on Node. In the worker, node_coverage.cjs reports what ran, and the runner how it ended."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.runners.base import shaped
from hornet_pipeline.checks.testing.names import covers, file_of
from hornet_pipeline.locating.trace import Trace
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

_NAMESAKE = re.compile(r"\[\d+\]$")


@dataclass(frozen=True)
class _Stretch:
    """What ran from one start or end of a test to the next."""

    covered_in: str
    title: str
    """With those of its groups. Empty between tests."""
    ran: dict[str, list[int]]


class NodeRecording(CommandRunner):
    def __init__(self, commands: CommandRunner, failing: Sequence[str], seconds: int, timeout: int) -> None:
        super().__init__(commands.worker, f"{commands.label}:coverage", timeout)
        self._failing = failing
        self._asked = {"failing_files": sorted(set(map(file_of, failing))), "seconds": seconds}
        self._stretches: dict[tuple[str, str], list[_Stretch]] = defaultdict(list)

    def run(
        self,
        tree: Tree,
        line: str,
        input: str = "",
        env: dict[str, str] | None = None,
        timeout: int | None = None,
    ) -> CommandResult:
        env = (env or {}) | {"HORNET_NODE_COVERAGE": json.dumps(self._asked)}
        result = super().run(tree, line, input, env, timeout)
        for stretch in shaped(report_lines(result), _Stretch):
            self._stretches[stretch.covered_in, stretch.title].append(stretch)
        return result

    def traces(self, run: SuiteRun, baseline: SuiteRun) -> list[Trace]:
        """A runner that was stopped has told no outcomes, and the baseline's stand in."""
        traces = []
        for test, outcome in (baseline if run.stopped else run).tests.items():
            # Any other failure may have another cause.
            is_asked_for = outcome == "failed" and any(covers(name, test) for name in self._failing)
            if (is_asked_for or outcome == "passed") and (ran := self._lines_of(test)):
                traces.append(Trace(test, outcome == "passed", ran))
        return traces

    def _lines_of(self, test: str) -> dict[str, list[int]]:
        """With what its groups ran to prepare for it."""
        file, *titles = test.split("::")
        keys = {" > ".join(titles[:depth]) for depth in range(1, len(titles))}
        keys |= {" > ".join(titles), _NAMESAKE.sub("", " > ".join(titles))}
        lines: dict[str, set[int]] = defaultdict(set)
        for key in keys:
            for stretch in self._stretches.get((file, key), ()):
                for path, numbers in stretch.ran.items():
                    lines[path].update(numbers)
        return {path: sorted(lines[path]) for path in sorted(lines)}
