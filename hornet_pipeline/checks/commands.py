"""Running a verdict's commands on a worker, one after another."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.source.ignore_rules import ignore_rules
from hornet_pipeline.source.kinds import configures_runner, is_test
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.commands import Command, CommandResult

GAP = re.compile(r"\n\[\d+ bytes left out\]\n")
"""Stands where the worker has cut a long output."""
KnownRuns = dict[tuple[object, ...], SuiteRun]
"""By tree, command and selection, so that no two checks or gates pay for the same run."""


@dataclass
class CommandRunner:
    """`label` names the record that the results are for. Until that is written, a later process
    sends the same operations under the same names, and gets the worker's receipts for them."""

    worker: Worker
    label: str
    timeout: int
    cache_of: Tree | None = None
    """Commands start from what was built on that snapshot. Without one, from nothing."""
    test_timeout: int = 0
    suite_test_timeout: int = 0
    """In its place, for tests that the baseline has timed."""
    suite_variables: dict[str, str] = field(default_factory=dict)
    """What the suite's command sets. Examples get them too."""

    def __post_init__(self) -> None:
        self.touched: set[str] = set()
        """Tests and runner configuration that commands have written to."""
        self.runs: KnownRuns = {}
        self._count = 0

    def run(
        self,
        tree: Tree,
        line: str,
        input: str = "",
        env: dict[str, str] | None = None,
        timeout: int | None = None,
    ) -> CommandResult:
        env = dict(env or {})
        if self.test_timeout:
            env.setdefault("HORNET_TEST_SECONDS", str(self.test_timeout))
        # Only examples have an input, and the model may have written them.
        command = Command(
            line, timeout or self.timeout, input, env, cache_of=self.cache_of, saves_cache=not input
        )
        result = self._send(tree, command)
        for path in result.touched:
            is_protected = is_test(path) or configures_runner(path)
            if is_protected and (tree.entry(path) or path.endswith("conftest.py")):
                self.touched.add(path)
        return result

    def run_for_changes(
        self, tree: Tree, line: str, env: dict[str, str] | None = None, *, services: bool = True
    ) -> CommandResult:
        """For the model's own commands, and formatters. The result holds the files that the command changed."""
        command = Command(
            line, self.timeout, env=env or {}, collect=ignore_rules(tree), cache_of=self.cache_of
        )
        return self._send(tree, replace(command, services=services, shows_change=True))

    def _send(self, tree: Tree, command: Command) -> CommandResult:
        self._count += 1
        return self.worker.run(tree, command, f"{self.label}#{self._count}")

    def why_stopped(self, result: CommandResult) -> str | None:
        if result.stopped == "time":
            return f"did not end within {self.timeout} s"
        return "printed too much, and was stopped" if result.stopped else None


def shows(run: SuiteRun, sought: Sequence[str]) -> bool:
    """Whether its output tells which of these texts the command printed."""
    return not GAP.search(run.output) or all(text in run.output for text in sought)


def script_environment(sought: Sequence[str] = (), go_on: bool = False) -> dict[str, str]:
    """Asks the worker to let every command of a script count, and to keep `sought` texts when it cuts the output."""
    return {"HORNET_AFTER_FAILURE": "go on" if go_on else "stop", "HORNET_SOUGHT": json.dumps(sought)}


def report_lines(result: CommandResult) -> list[dict[str, Any]]:
    """Code under test can write to the report too, so a line may be anything."""
    found = []
    for line in result.report.split("\n"):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            found.append(value)
    return found
