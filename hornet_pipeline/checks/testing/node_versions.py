"""The screen for tests that run on Node: one command, screen_node.py, goes through all the versions."""

import base64
import json
from collections.abc import Sequence

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.runners.base import Line
from hornet_pipeline.checks.runners.node import only_starts_runner, without_npm
from hornet_pipeline.checks.testing.outcomes import read_results
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

_PROGRAM = 'PATH="$PWD/node_modules/.bin:$PATH" "$HORNET_PYTHON" -ES "$HORNET_INSIDE/runners/screen_node.py"'


class NodeVersions(CommandRunner):
    def __init__(self, commands: CommandRunner, path: str, versions: Sequence[bytes], seconds: int) -> None:
        super().__init__(commands.worker, commands.label, (len(versions) + 2) * seconds)
        self._path, self._versions, self._seconds = path, versions, seconds
        self.passed: dict[int, set[str]] = {}
        """By the version's number. Empty if the tests do not run in this way."""

    def run(
        self,
        tree: Tree,
        line: str,
        input: str = "",
        env: dict[str, str] | None = None,
        timeout: int | None = None,
    ) -> CommandResult:
        command = without_npm(line, tree)
        # The present version goes first, to show that the tests run, and how long they take.
        versions = [tree.read(self._path) or b"", *self._versions]
        request = {
            "command": command,
            "may_stay": only_starts_runner(command),
            "path": self._path,
            "versions": [base64.b64encode(data).decode() for data in versions],
            "seconds": self._seconds,
        }
        result = super().run(tree, _PROGRAM, json.dumps(request), env, timeout)
        found = [read_results(lines, result, tree).tests for lines in _by_version(report_lines(result))]
        if found and found[0]:
            for number, tests in enumerate(found[1:]):
                self.passed[number] = {test for test, outcome in tests.items() if outcome == "passed"}
        return result


def _by_version(report: Sequence[Line]) -> list[list[Line]]:
    parts: list[list[Line]] = []
    for line in report:
        if line.get("version") == len(parts):
            parts.append([])
        elif parts:
            parts[-1].append(line)
    return parts
