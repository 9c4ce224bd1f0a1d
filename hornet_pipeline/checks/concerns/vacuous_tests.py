"""New tests that would pass whether or not the code is right."""

import math
import posixpath
import re
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.file_and_run import runs_tests
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.strength import GRACE, SLOWDOWN, TracingRunner
from hornet_pipeline.checks.testing.gates import have_run
from hornet_pipeline.checks.testing.names import covers, function_of
from hornet_pipeline.checks.testing.suite import WHOLE_SUITE
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.lexical.tokens import tokens
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.mutations import in_turns, mutations
from hornet_pipeline.languages.python.tests import idle_tests
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import configures_runner, is_dependency, is_test
from hornet_pipeline.source.text import Unstorable, join_lines, split_lines, stored
from hornet_pipeline.source.tree import Tree

_SECONDS = 60
_ASSERTS = re.compile(r"assert|expect|should|(?<!py)test|check|raises|\bit\(|Error|Fatal", re.I)
_MOST_MUTANTS = 8
_MOST_FILES = 30
_MOST_TRACED = 500
_RESULT = re.compile(r"\s*(?:return|raise|throw)\b")
_Places = list[tuple[str, Collection[int]]]


def _passed_in(run: SuiteRun) -> set[str]:
    if run.runner:
        return set(run.having("passed"))
    return {WHOLE_SUITE} if run.succeeded else set()


@dataclass(frozen=True)
class _NewTests:
    """Those that the change wrote, to be run against the old code and against copies broken on purpose."""

    change: PassedChange
    files: list[FileChange]

    @cached_property
    def written(self) -> list[str]:
        """The ids of the tests that are new or edited, in the languages whose tests can be listed."""
        found = []
        for file in self.files:
            language = language_of(file.path)
            old, new = language.functions(file.old), language.functions(file.new)
            for test in language.defined_tests(file.path, file.new):
                if old.get(function_of(test)) != new.get(function_of(test)):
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
        return bool(self.written) and all(function_of(test) in idle for test in self.written)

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
        if suite and have_run(suite, self.written):
            return suite
        return self.run(self.change.after)

    @cached_property
    def passing(self) -> set[str]:
        passed = _passed_in(self._on_candidate) - self.change.criteria.tests.flaky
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
        return replace(commands, label=f"{commands.label}:teeth", timeout=timeout)

    def are_run(self) -> bool:
        """Where none is seen by name, spoiling their files shows whether anything loads them."""
        if self._certainly_new:
            return True
        spoilt = self.change.after.with_files({file.path: b")(\n" for file in self.files})
        return bool(self.passing - _passed_in(self.run(spoilt, self._hurried)))

    def notice(self, with_new_tests: Tree, with_old_tests: Tree) -> bool | None:
        """Whether they fail on this code. None if the old tests' failures hide the answer."""
        run = self.run(with_new_tests, self._hurried)
        lost = self.passing - _passed_in(run)
        if lost & self._certainly_new:
            return True
        if not lost or self.written:
            return False
        # An old test that fails counts only if it does so because of what the change added to it.
        if lost & _passed_in(self.run(with_old_tests, self._hurried)):
            return True
        return False if self._certainly_new else None


@dataclass(frozen=True)
class _Function:
    path: str
    name: str
    lines: range


def _nearest_sources(tests: _NewTests) -> list[str]:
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


def _functions_named(tree: Tree, paths: list[str], names: Collection[str]) -> list[_Function]:
    """Those that can be mutated. A class's name stands for its methods."""
    found = []
    for path in paths[:_MOST_FILES]:
        text = tree.text(path) or ""
        if not isinstance(language_of(path), ParsedLanguage) or not any(name in text for name in names):
            continue
        for definition in language_of(path).definitions(text):
            if definition.kind == "function" and any(part in names for part in definition.name.split(".")):
                found.append(_Function(path, definition.name, range(definition.first, definition.last + 1)))
    return found


def _lines_run(tests: _NewTests, paths: list[str]) -> set[tuple[str, int]]:
    """Empty where the tracer cannot follow."""
    change = tests.change
    if not tests.written:
        return set()
    tracing = TracingRunner(change.commands, change.after, paths[:_MOST_TRACED])
    tests.run(change.after, tracing)
    return tracing.lines


def _mutants(tree: Tree, places: _Places) -> Iterator[tuple[str, str]]:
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

    found = list(islice(in_turns(mutations(path, text, sorted(wanted, key=rank))), _MOST_MUTANTS + 1))
    subtle = [each for each in found if not each.after.rstrip().endswith("return None")]
    # Even `is not None` notices a result that is taken away. Where all the others can be tried, they decide.
    if subtle and len(found) <= _MOST_MUTANTS:
        found = subtle
    for mutation in found:
        yield path, join_lines(mutation.applied_to(lines))


def find(change: PassedChange) -> Iterator[Concern]:
    files = [each for each in change.texts if is_test(each.path) and is_code(each.path) and each.new]
    if not files:
        return
    tests = _NewTests(change, files)
    if not _were_added(tests):
        return
    sources = [each for each in change.texts if not is_test(each.path) and _changes_code(each)]
    problem: str | None
    if tests.are_idle:
        problem = "check nothing. Make each one call the project's code and assert what it gives."
    elif tests.command is None or not tests.passing:
        return
    elif not tests.are_run():
        problem = (
            f"are never run by `{tests.run(change.after).command}`. "
            "Put them in a file that it runs, or name them as it expects."
        )
    elif sources and not change.criteria.scope.only_tests:
        problem = _problem_beside_a_change(tests, sources)
    else:
        problem = _problem_on_their_own(tests)
    if problem:
        paths = ", ".join(file.path for file in files[:3])
        yield Concern(ConcernKind.TOOTHLESS_TEST, f"The new tests in {paths} {problem}", files[0].path)


def _were_added(tests: _NewTests) -> bool:
    """As opposed to being kept in step with the code, or given a helper."""
    for file in tests.files:
        language = language_of(file.path)
        if language.defined_tests(file.path, file.new) - language.defined_tests(file.path, file.old):
            return True
        has_grown = file.new.count("\n") > file.old.count("\n")
        if has_grown and _ASSERTS.search(tests.added_text) and (tests.written or not language.lists_tests):
            return True
    return False


def _changes_code(file: FileChange) -> bool:
    if configures_runner(file.path):
        return False
    if not is_code(file.path):
        return (
            not file.path.endswith((".md", ".rst"))
            and bool(file.old)
            and "changelog" not in file.path.lower()
        )
    code = language_of(file.path).code
    return code(file.new) is None or code(file.new) != code(file.old)


def _problem_beside_a_change(tests: _NewTests, sources: list[FileChange]) -> str | None:
    change = tests.change
    if not change.criteria.acceptance.failed_before or change.intent.behaviour == "same":
        return None
    contents = {each.path: change.after.content(each.path) for each in change.texts if is_test(each.path)}
    if tests.notice(change.before.with_contents(contents), change.before) is not False:
        return None
    # The goal may ask for a fix here and for tests there, or for a change that no test can see.
    subjects = _functions_named(change.after, _nearest_sources(tests), change.intent.names_to_test)
    untouched = [function for function in subjects if not _was_changed(function, sources)]
    if untouched and _catch_a_mutant(tests, [(each.path, each.lines) for each in untouched]):
        return None
    return (
        "also pass without the change to the code, so they would not notice if it were undone. "
        "Add a test that calls the project's code with an input that the old code got wrong."
    )


def _was_changed(function: _Function, sources: list[FileChange]) -> bool:
    for file in sources:
        if file.path == function.path:
            lines = split_lines(file.new)[function.lines.start - 1 : function.lines.stop - 1]
            return "\n".join(lines) not in file.old
    return False


def _problem_on_their_own(tests: _NewTests) -> str | None:
    tree = tests.change.after
    paths = _nearest_sources(tests)
    if not paths:
        return None  # they are about something outside the project
    used = {token.text for token in tokens(tests.files[0].path, tests.added_text) if token.kind == "name"}
    named = _functions_named(tree, paths, tests.change.intent.names_to_test)
    subject = named[0].name if len(named) == 1 else "the project's code"
    problem = (
        f"still pass when {subject} is broken on purpose. "
        "Make them import it from the project, call it, and assert the exact results."
    )
    places = _traced_places(_lines_run(tests, paths), named)
    if not places:
        called = _functions_named(tree, paths, used)
        places = [
            (each.path, each.lines) for each in [each for each in named if each in called] or named or called
        ]
        if not places:
            return None if _mention_a_file(tests) else problem
    caught = _catch_a_mutant(tests, places)
    if caught is None and named:  # nothing could be shown, so a test must at least use what it is about
        caught = any(used.intersection(function.name.split(".")) for function in named)
    return problem if caught is False else None


def _traced_places(ran: set[tuple[str, int]], named: list[_Function]) -> _Places:
    """The lines that the tests ran: of the functions that the goal names, if it names any."""
    places: _Places = []
    for function in named:
        lines = {line for line in function.lines if (function.path, line) in ran}
        if len(lines) > 1:  # the first runs at import
            places.append((function.path, lines))
    if named:
        return places
    by_file: dict[str, set[int]] = {}
    for path, line in sorted(ran):
        by_file.setdefault(path, set()).add(line)
    return list(by_file.items())


def _mention_a_file(tests: _NewTests) -> bool:
    """Tests of data, or of a program that they start, reach it by its name."""
    words = set(re.findall(r"[\w-]+", " ".join(file.new for file in tests.files)))
    paths = tests.change.before.paths
    return any(posixpath.basename(path).partition(".")[0] in words for path in paths if not is_test(path))


def _catch_a_mutant(tests: _NewTests, places: _Places) -> bool | None:
    """None if no mutant could tell. With a network broken code may do harm, so none is run."""
    change = tests.change
    if change.commands.worker.site.network:
        return None
    deadline = time.monotonic() + _SECONDS
    caught = None
    for path, text in islice(_mutants(change.after, places), _MOST_MUTANTS):
        try:
            broken = {path: stored(path, change.after.read(path) or b"", text)}
        except Unstorable:
            continue
        noticed = tests.notice(change.after.with_files(broken), change.before.with_files(broken))
        if noticed:
            return True
        if time.monotonic() > deadline:
            return None
        if noticed is False:
            caught = False
    return caught
