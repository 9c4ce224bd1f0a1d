"""The lines that failing and passing tests run. Hooks in the worker record them."""

import json
import math
from collections import Counter
from collections.abc import Sequence

import msgspec

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.runners.node import Node, in_fewest_files, runs_on_node
from hornet_pipeline.checks.testing.names import covers, file_of
from hornet_pipeline.checks.testing.outcomes import Selection, run_suite
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.locating.node_coverage import NodeRecording
from hornet_pipeline.locating.trace import Trace
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

SECONDS = 12
"""No test is started later than this after the first."""
TEST_SECONDS = 4
TIMEOUT = 90
"""For the whole command, with its start-up."""
MOST_FAILING, MOST_PASSING = 30, 1000
ENOUGH_PASSING, ENOUGH_FILES = 300, 10
"""With either, no more files are added to the failing tests' own."""
NODE_FILES = 6


class _Recording(CommandRunner):
    def __init__(self, commands: CommandRunner, failing: Sequence[str]) -> None:
        # The tracer ends only loops in the code that it follows.
        after_the_tracer = math.ceil(TEST_SECONDS) + 1
        seconds = min(commands.test_timeout or after_the_tracer, after_the_tracer)
        label, timeout = f"{commands.label}:coverage", min(commands.timeout, TIMEOUT)
        super().__init__(commands.worker, label, timeout, test_timeout=seconds)
        self.suite_variables = commands.suite_variables
        self.traces: list[Trace] = []
        self._asked = {
            "failing": failing,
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
    """Nothing, unless the tests are Python's, or those of Node's own runner, Jest or Vitest."""
    if traceable := [name for name in failing if _is_python(tree, file_of(name))]:
        return _measure_python(commands, tree, tests, traceable)
    return _measure_node(commands, tree, tests, failing)


def _measure_node(commands: CommandRunner, tree: Tree, tests: Tests, failing: Sequence[str]) -> list[Trace]:
    suite = tests.baseline.suite
    if not suite or not suite.wrapped or not runs_on_node(suite.runner):
        return []
    members = _failed_members(failing, suite.having("failed"))
    own = in_fewest_files([name for name in members if tree.entry(file_of(name))], NODE_FILES)
    if not own:
        return []
    recording = NodeRecording(commands, own, SECONDS, min(commands.timeout, TIMEOUT))
    selection = Selection(files=tuple(_files_to_run(tests, own, Node.suffixes, NODE_FILES)))
    run = run_suite(recording, tree, tests.command_for(own[0]), selection)
    return recording.traces(run, suite)


def _measure_python(commands: CommandRunner, tree: Tree, tests: Tests, traceable: list[str]) -> list[Trace]:
    if tree == tests.snapshot and tests.baseline.suite:
        traceable = _failed_members(traceable, tests.baseline.suite.having("failed"))
    chosen = traceable[:: math.ceil(len(traceable) / MOST_FAILING)]
    recording = _Recording(commands, chosen)
    # A run that is cut short and in another order must not count towards which tests are flaky.
    tests.on(tree).run(recording, tree, _files_to_run(tests, chosen, (".py",), ENOUGH_FILES))
    return recording.traces


def _failed_members(names: Sequence[str], failed: Sequence[str]) -> list[str]:
    """Of a file or a parametrised test, the cases that fail, so that these run first."""
    known = set(failed)
    members = []
    for name in names:
        if name in known:
            members.append(name)
        else:
            members += [test for test in failed if covers(name, test)] or [name]
    return members


def _is_python(tree: Tree, name: str) -> bool:
    """`name` is a file or a folder."""
    if name == ".":
        return bool(tree.ending((".py",)))
    return name.endswith(".py") or any(path.endswith(".py") for path in tree.under(name))


def _files_to_run(tests: Tests, failing: Sequence[str], suffixes: tuple[str, ...], enough: int) -> list[str]:
    """The failing tests' own, and the nearest others: collecting all of a large suite would take too long."""
    own = list(dict.fromkeys(map(file_of, failing)))
    suite = tests.baseline.suite
    sizes = Counter(map(file_of, suite.having("passed") if suite else ()))
    others = [file for file in sizes if file not in own and file.endswith(suffixes)]
    folders = set(own[0].split("/"))
    others.sort(key=lambda file: (-len(folders.intersection(file.split("/"))), file))
    files, count = own, sum(sizes[file] for file in own)
    for file in others:
        if len(files) >= enough or count >= ENOUGH_PASSING:
            break
        files.append(file)
        count += sizes[file]
    return sorted(files)
