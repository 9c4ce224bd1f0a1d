"""The lines that failing and passing tests run. A hook in the worker, hornet_coverage.py, records them."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.testing.suite import Tests, file_of
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.client import CommandResult

SECONDS = 15
"""No test is started later than this after the first."""
TEST_SECONDS = 4
TIMEOUT = 90
"""For the whole command, with its start-up."""
MOST_FAILING, MOST_PASSING, MOST_FILES = 30, 1500, 60


@dataclass(frozen=True)
class Trace:
    """What one test ran."""

    covered_by: str
    passed: bool
    ran: dict[str, list[tuple[int, int]]]
    """By path, each line and its age: how many of the test's own steps lay between it and the failure."""


class _Recording(CommandRunner):
    def __init__(self, commands: CommandRunner, failing: Sequence[str]) -> None:
        super().__init__(commands.worker, f"{commands.label}:coverage", min(commands.timeout, TIMEOUT))
        self.traces: list[Trace] = []
        self._asked = {
            "failing": failing,
            "most_failing": MOST_FAILING,
            "most_passing": MOST_PASSING,
            "seconds": SECONDS,
            "test_seconds": TEST_SECONDS,
        }

    def run(
        self,
        tree: Tree,
        line: str,
        input: str = "",
        env: dict[str, str] | None = None,
        timeout: int | None = None,
    ) -> CommandResult:
        result = super().run(
            tree, line, input, (env or {}) | {"HORNET_COVERAGE": json.dumps(self._asked)}, timeout
        )
        for entry in report_lines(result):
            try:
                self.traces.append(msgspec.convert(entry, Trace))
            except msgspec.ValidationError:  # The runner's own lines are in the report too.
                continue
        return result


def measure(commands: CommandRunner, tree: Tree, tests: Tests, failing: Sequence[str]) -> list[Trace]:
    """Nothing, where the tests are not Python's."""
    traceable = [name for name in failing if _is_python(tree, file_of(name))]
    if not traceable:
        return []
    # Their names must fit in one environment variable.
    chosen = traceable[:: 1 + len(traceable) // (4 * MOST_FAILING)]
    recording = _Recording(commands, chosen)
    # A run that is cut short and in another order must not count towards which tests are flaky.
    tests.on(tree).run(recording, tree, _files_to_run(tests, chosen))
    return recording.traces


def _is_python(tree: Tree, name: str) -> bool:
    """`name` is a file or a folder."""
    if name == ".":
        return bool(tree.ending((".py",)))
    return name.endswith(".py") or any(path.endswith(".py") for path in tree.under(name))


def _files_to_run(tests: Tests, failing: Sequence[str]) -> list[str]:
    """The failing tests' own, and the nearest others: collecting all of a large suite would take too long."""
    own = list(dict.fromkeys(map(file_of, failing)))
    suite = tests.baseline.suite
    sizes = Counter(map(file_of, suite.having("passed") if suite else ()))
    others = [file for file in sizes if file not in own and file.endswith(".py")]
    folders = set(own[0].split("/"))
    others.sort(key=lambda file: (-len(folders.intersection(file.split("/"))), file))
    files, count = own, sum(sizes[file] for file in own)
    for file in others:
        if len(files) >= MOST_FILES or count >= MOST_PASSING:
            break
        files.append(file)
        count += sizes[file]
    return sorted(files)
