"""The tests that a change wrote, run against the old code and against copies that are broken on purpose."""

import math
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import ChangedText, PassedChange
from hornet_pipeline.checks.file_and_run import runs_tests
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.strength import GRACE, SLOWDOWN, TracingRunner
from hornet_pipeline.checks.testing.names import covers
from hornet_pipeline.checks.testing.suite import WHOLE_SUITE
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.mutations import in_turns, mutations
from hornet_pipeline.languages.python.tests import idle_tests
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import is_dependency, is_test
from hornet_pipeline.source.text import join_lines, split_lines
from hornet_pipeline.source.tree import Tree

MOST_MUTANTS = 8
_MOST_FILES = 30
_MOST_TRACED = 500
_RESULT = re.compile(r"\s*(?:return|raise|throw)\b")


def _name(test: str) -> str:
    return test.rpartition("::")[2]


def passed_in(run: SuiteRun) -> set[str]:
    if run.runner:
        return set(run.having("passed"))
    return {WHOLE_SUITE} if run.succeeded else set()


@dataclass(frozen=True)
class NewTests:
    change: PassedChange
    files: list[ChangedText]

    @cached_property
    def written(self) -> list[str]:
        """The ids of the tests that are new or edited, in the languages whose tests can be listed."""
        found = []
        for file in self.files:
            language = language_of(file.path)
            old, new = language.functions(file.old), language.functions(file.new)
            for test in language.defined_tests(file.path, file.new):
                if old.get(_name(test)) != new.get(_name(test)):
                    found.append(test)
        return sorted(found)

    @cached_property
    def added_text(self) -> str:
        lines = []
        for file in self.files:
            old = set(file.old.split("\n"))
            lines += [line for line in file.new.split("\n") if line not in old]
        return "\n".join(lines)

    @property
    def are_idle(self) -> bool:
        idle: set[str] = set()
        for file in self.files:
            if language_of(file.path).lists_tests:
                idle |= idle_tests(file.new)
        return bool(self.written) and all(_name(test) in idle for test in self.written)

    @cached_property
    def command(self) -> str | None:
        """Empty for the suite's own. None if nothing can run them."""
        if self.written or self.change.verdict.suite:
            return ""
        for check in self.change.criteria.checks:
            if check.kind == "run" and runs_tests(check):
                return check.target
        return None

    def run(self, tree: Tree, commands: CommandRunner | None = None) -> SuiteRun:
        """With the old tests too, where the new ones cannot be selected."""
        tests = self.change.criteria.tests
        return tests.run(commands or self.change.commands, tree, self.written, self.command or "")

    @cached_property
    def _on_candidate(self) -> SuiteRun:
        suite = self.change.verdict.suite
        if suite and all(any(covers(name, test) for test in suite.tests) for name in self.written):
            return suite
        return self.run(self.change.after)

    @cached_property
    def passing(self) -> set[str]:
        passed = passed_in(self._on_candidate) - self.change.criteria.tests.flaky
        if self.written:
            return {test for test in passed if any(covers(name, test) for name in self.written)}
        return passed

    @cached_property
    def _certainly_new(self) -> set[str]:
        before = self.change.criteria.tests.baseline.suite
        if self.written:
            return self.passing
        return self.passing - {WHOLE_SUITE, *before.tests} if before else set()

    @cached_property
    def _hurried(self) -> CommandRunner:
        """Broken code may loop."""
        commands = self.change.commands
        timeout = min(commands.timeout, math.ceil(5 * GRACE + SLOWDOWN * self._on_candidate.seconds))
        label = f"{commands.label}:teeth"
        return CommandRunner(
            commands.worker, label, timeout, commands.cache_of, test_timeout=commands.test_timeout
        )

    def notice(self, with_new_tests: Tree, with_old_tests: Tree) -> bool | None:
        """Whether they fail on this code. None if the old tests' failures hide the answer."""
        if not self.passing:
            return None
        run = self.run(with_new_tests, self._hurried)
        lost = self.passing - passed_in(run)
        if lost & self._certainly_new:
            return True
        if not lost or self.written:
            return False
        # An old test that fails counts only if it does so because of what the change added to it.
        if lost & passed_in(self.run(with_old_tests, self._hurried)):
            return True
        return False if self._certainly_new else None


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    lines: range


def nearest_sources(tests: NewTests) -> list[str]:
    """The project's code, starting with the files that the tests mention."""
    texts = [*tests.change.intent.names_to_test, *(f"{file.path} {file.new}" for file in tests.files)]
    words = set(re.findall(r"[^\W_]+", " ".join(texts).lower()))
    folders = {posixpath.dirname(file.path) for file in tests.files}

    def distance(path: str) -> tuple[bool, bool]:
        folder, name = posixpath.split(path)
        stem = (
            posixpath.basename(folder) if name.startswith(("__init__.", "index.")) else name.partition(".")[0]
        )
        return not words.issuperset(re.findall(r"[^\W_]+", stem.lower())), folder not in folders

    paths = tests.change.after.paths
    return sorted(
        (path for path in paths if is_code(path) and not is_test(path) and not is_dependency(path)),
        key=distance,
    )


def functions_named(tree: Tree, paths: list[str], names: Collection[str]) -> list[Function]:
    """Those that can be mutated. A class's name stands for its methods."""
    found = []
    for path in paths[:_MOST_FILES]:
        text = tree.text(path) or ""
        if not isinstance(language_of(path), ParsedLanguage) or not any(name in text for name in names):
            continue
        for definition in language_of(path).definitions(text):
            if definition.kind == "function" and any(part in names for part in definition.name.split(".")):
                found.append(Function(path, definition.name, range(definition.first, definition.last + 1)))
    return found


def lines_run(tests: NewTests, paths: list[str]) -> set[tuple[str, int]]:
    """Empty where the tracer cannot follow."""
    change, commands = tests.change, tests.change.commands
    if not tests.written:
        return set()
    tracing = TracingRunner(
        commands.worker, f"{commands.label}:trace", commands.timeout, change.after, paths[:_MOST_TRACED]
    )
    tests.run(change.after, tracing)
    return tracing.lines


def mutants(tree: Tree, places: list[tuple[str, Collection[int]]]) -> Iterator[tuple[str, str]]:
    """Paths and texts. Every place gets its first mutation before any gets a second."""
    for path, text in in_turns(_mutants_at(tree, path, lines) for path, lines in places):
        if language_of(path).syntax_error(text) is None:
            yield path, text


def _mutants_at(tree: Tree, path: str, wanted: Collection[int]) -> Iterator[tuple[str, str]]:
    text = tree.text(path) or ""
    lines = split_lines(text)

    def rank(number: int) -> tuple[bool, bool, int]:
        """A test is likeliest to notice a result, and least likely to notice what ran at import."""
        line = "".join(lines[number - 1 : number])
        return not _RESULT.match(line), not line[:1].isspace(), -number

    found = list(islice(in_turns(mutations(path, text, sorted(wanted, key=rank))), MOST_MUTANTS + 1))
    subtle = [each for each in found if not each.after.rstrip().endswith("return None")]
    # Even `is not None` notices a result that is taken away. Where all the others can be tried, they decide.
    if subtle and len(found) <= MOST_MUTANTS:
        found = subtle
    for mutation in found:
        yield path, join_lines(mutation.applied_to(lines))
