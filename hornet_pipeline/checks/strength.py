"""What a passing tree's checks would miss: changed lines that none runs, and mutations that none notices."""

import ast
import json
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.criteria import Criteria, run_checks
from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.checks.testing.gates import added_tests
from hornet_pipeline.checks.testing.suite import passes
from hornet_pipeline.events import Progress, Reporter
from hornet_pipeline.languages.changed_code import ChangedCode, changed_code, changed_mutations, own_lines
from hornet_pipeline.languages.mutations import Mutation
from hornet_pipeline.languages.python.syntax import parse_python, syntax_error
from hornet_pipeline.source.text import Unstorable, join_lines, stored
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

# A mutant may loop. Each of its commands gets this many seconds, plus a multiple of the slowest one's time.
GRACE, SLOWDOWN = 2, 4
_Statements = list[tuple[ChangedCode, list[ast.stmt]]]


@dataclass(frozen=True)
class Bounds:
    mutations: int = 40
    seconds: int = 120


@dataclass(frozen=True)
class Line:
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Strength:
    tree: str
    statements: int
    """Changed Python statements."""
    unexecuted: tuple[Line, ...] = ()
    survivors: tuple[Mutation, ...] = ()
    tried: int = 0
    untried: int = 0
    """Mutations that the bounds left no room for."""
    unexamined: tuple[str, ...] = ()
    """Changed files that are not Python."""
    traced: bool = True
    """False when a check ran changed code where the tracer could not follow."""

    @property
    def weak_spots(self) -> int:
        return len(self.unexecuted) + len(self.survivors)


class TracingRunner(CommandRunner):
    """Notes which lines of some files run, and how long the slowest command takes."""

    def __init__(self, commands: CommandRunner, tree: Tree, paths: Sequence[str]) -> None:
        super().__init__(commands.worker, f"{commands.label}:trace", commands.timeout)
        self.suite_variables = commands.suite_variables
        self._tree, self._watched = tree, json.dumps(paths)
        self.lines: set[tuple[str, int]] = set()
        self.slowest = 0.0

    def run(
        self,
        tree: Tree,
        line: str,
        input: str = "",
        env: dict[str, str] | None = None,
        timeout: int | None = None,
    ) -> CommandResult:
        trace = {"HORNET_TRACE": self._watched} if tree == self._tree else {}
        ran = super().run(tree, line, input, (env or {}) | trace, timeout)
        self.slowest = max(self.slowest, ran.seconds)
        for entry in report_lines(ran):
            if isinstance(entry.get("ran"), str) and isinstance(entry.get("line"), int):
                self.lines.add((entry["ran"], entry["line"]))
        return ran


@dataclass(frozen=True)
class StrengthTest:
    """A tree, the standard that it meets, and the verdict that says so."""

    commands: CommandRunner
    tree: Tree
    criteria: Criteria
    verdict: Verdict

    def measure(self, bounds: Bounds, report: Reporter) -> Strength:
        files, others = changed_code(self.tree, self.criteria.tests.snapshot)
        count = sum(len(code.statements) for code in files)
        if not count:
            return Strength(self.tree.id, 0, unexamined=tuple(others))
        tracing = TracingRunner(self.commands, self.tree, [code.path for code in files])
        list(self._results(tracing, self.tree))
        timeout = min(self.commands.timeout, math.ceil(GRACE + SLOWDOWN * tracing.slowest))
        commands = replace(self.commands, label=f"{self.commands.label}:mutants", timeout=timeout)

        executed, missed = _split_by_execution(files, tracing.lines)
        traced = self._really_unexecuted(missed)
        if traced:
            unexecuted = _first_lines(missed)
            wanted = changed_mutations(executed)
        else:
            unexecuted = ()
            wanted = changed_mutations([(code, list(code.statements)) for code in files])
        survivors, tried, untried = self._mutate(commands, files, wanted, bounds, report)
        return Strength(self.tree.id, count, unexecuted, survivors, tried, untried, tuple(others), traced)

    def _results(self, commands: CommandRunner, tree: Tree) -> Iterator[bool]:
        """Lazily and cheapest first. Unlike a verdict, it never reruns the suite to excuse a failure."""
        criteria = self.criteria
        tests = criteria.tests
        suite = None
        checks = [check for check in criteria.checks if check.kind != "measure"]  # many runs for each mutant
        for batch in run_checks(commands, tree, checks, tests, criteria.acceptance.retire):
            yield all(finding.passed for finding in batch)
        if self.verdict.suite:
            suite = tests.run(commands, tree)
            yield passes(self.verdict.suite) - tests.flaky <= passes(suite)
        added = added_tests(commands, tree, tests, suite, False)
        yield added is None or added.passed

    def _with(self, files: Sequence[tuple[ChangedCode, list[str]]]) -> Tree | None:
        """None if the result would not compile, which any check would notice and which shows nothing."""
        texts = {code.path: join_lines(lines) for code, lines in files}
        if any(map(syntax_error, texts.values())):
            return None
        try:
            contents = {path: stored(path, self.tree.read(path) or b"", text) for path, text in texts.items()}
            return self.tree.with_files(contents)
        except Unstorable:
            return None

    def _really_unexecuted(self, missed: _Statements) -> bool:
        """The tracer is blind under `python -I` or a coverage tool. A trap on each missed line is not."""
        commands = replace(self.commands, label=f"{self.commands.label}:traps")

        def passes_with(prefix: bytes) -> bool:
            tree = self._with([(code, _prefixed(code, nodes, prefix)) for code, nodes in missed])
            return tree is None or tree == self.tree or all(self._results(commands, tree))

        # A linter objects to a harmless prefix too, and then the trap has shown nothing.
        return passes_with(b"raise SystemExit(97); ") or not passes_with(b"pass; ")

    def _mutate(
        self,
        commands: CommandRunner,
        files: list[ChangedCode],
        wanted: list[Mutation],
        bounds: Bounds,
        report: Reporter,
    ) -> tuple[tuple[Mutation, ...], int, int]:
        """The survivors, and how many were tried and were not. One survivor is enough for a line."""
        by_path = {code.path: code for code in files}
        deadline = time.monotonic() + bounds.seconds
        total = min(len(wanted), bounds.mutations)
        survivors: dict[tuple[str, int], Mutation] = {}
        tried = untried = 0
        for mutation in wanted:
            if any((mutation.path, line) in survivors for line in mutation.span):
                continue
            if tried == bounds.mutations or time.monotonic() > deadline:
                untried += 1
                continue
            code = by_path[mutation.path]
            lines = mutation.applied_to(code.new)
            if not _differs(lines, code):
                continue
            mutant = self._with([(code, lines)])
            if not mutant:
                continue
            report(Progress("Mutations", tried, total))
            tried += 1
            if all(self._results(commands, mutant)):
                survivors[mutation.path, mutation.line] = mutation
        if tried:
            report(Progress("Mutations", total, total))
        return tuple(survivors[place] for place in sorted(survivors)), tried, untried


def _split_by_execution(
    files: list[ChangedCode], seen: set[tuple[str, int]]
) -> tuple[_Statements, _Statements]:
    """Each file's changed statements that ran, and those that did not."""
    executed: _Statements = []
    missed: _Statements = []
    for code in files:
        ran, not_run = [], []
        for statement in code.statements:
            if any((code.path, line) in seen for line in own_lines(statement)):
                ran.append(statement)
            else:
                not_run.append(statement)
        executed.append((code, ran))
        missed.append((code, not_run))
    return executed, missed


def _first_lines(statements: _Statements) -> tuple[Line, ...]:
    lines = []
    for code, nodes in statements:
        for node in nodes:
            lines.append(Line(code.path, node.lineno, code.new[node.lineno - 1]))
    return tuple(dict.fromkeys(lines))


def _prefixed(code: ChangedCode, nodes: list[ast.stmt], prefix: bytes) -> list[str]:
    """The file's lines, with `prefix` before each of these statements that can take one."""
    lines = list(code.new)
    for node in reversed(nodes):
        if {"body", "cases", "module"}.isdisjoint(node._fields):
            line = lines[node.lineno - 1].encode()  # columns count bytes
            lines[node.lineno - 1] = (line[: node.col_offset] + prefix + line[node.col_offset :]).decode()
    return lines


def _differs(lines: list[str], code: ChangedCode) -> bool:
    module = parse_python(join_lines(lines))
    return module is not None and ast.dump(module) != ast.dump(code.module)
