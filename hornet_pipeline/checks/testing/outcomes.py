"""What became of each test in a command: from Hornet's hook in the runner, or as the runner printed it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from hornet_pipeline.checks.commands import GAP, CommandRunner, report_lines, script_environment
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.runners.table import RUNNERS
from hornet_pipeline.source.tree import Tree

_OUTCOMES = ("passed", "failed", "skipped", "deselected", "never reached")


@dataclass
class _Results:
    runner: str | None = None
    tests: dict[str, str] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    marks: dict[str, str] = field(default_factory=dict)

    def marked(self, mark: str) -> tuple[str, ...]:
        return tuple(test for test, given in self.marks.items() if given == mark)

    def add(self, test: str, outcome: str, detail: str = "") -> None:
        if self.tests.get(test) == "failed":  # a command may run a test twice, and one failure stands
            return
        self.tests[test] = outcome
        self.details.pop(test, None)
        if detail:
            self.details[test] = detail


def run_suite(
    commands: CommandRunner, tree: Tree, command: str, select: Sequence[str] = (), sought: Sequence[str] = ()
) -> SuiteRun:
    """A command may start any runner, so all are prepared for."""
    env = script_environment(sought, go_on=True)
    for runner in RUNNERS:
        env |= runner.environment(select)
    result = commands.run(tree, command, env=env)
    lines = report_lines(result)
    found = _reported(lines) if lines else _printed(result.output)
    stopped = commands.why_stopped(result)
    output = result.output
    if stopped:
        output += f"\nError: the command {stopped}."
    return SuiteRun(
        command,
        result.succeeded,
        result.exit,
        output,
        result.seconds,
        found.runner,
        found.tests,
        found.details,
        stopped,
        found.marked("expected failure"),
        found.marked("unexpected pass"),
    )


def _reported(lines: list[dict[str, Any]]) -> _Results:
    found = _Results()
    names = [runner.name for runner in RUNNERS]
    for line in lines:
        if found.runner is None and line.get("runner") in names:
            found.runner = line["runner"]
        if isinstance(line.get("test"), str) and line.get("outcome") in _OUTCOMES:
            found.add(line["test"], line["outcome"], str(line.get("detail", "")))
        elif isinstance(line.get("test"), str) and isinstance(line.get("mark"), str):
            found.marks[line["test"]] = line["mark"]
    return found


def _printed(output: str) -> _Results:
    if GAP.search(output):  # the tests in the gap would seem to have vanished
        return _Results()
    for runner in RUNNERS:
        tests = runner.read_output(output)
        if tests is not None:
            found = _Results(runner.name)
            for test, outcome in tests:
                found.add(test, outcome)
            return found
    return _Results()
