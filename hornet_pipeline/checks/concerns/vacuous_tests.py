"""New tests that would pass whether or not the code is right."""

import posixpath
import re
import time
from collections.abc import Collection, Iterator
from itertools import islice

from hornet_pipeline.checks.concerns.change import ChangedText, PassedChange
from hornet_pipeline.checks.concerns.new_tests import (
    MOST_MUTANTS,
    Function,
    NewTests,
    functions_named,
    lines_run,
    mutants,
    nearest_sources,
)
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.lexical.tokens import tokens
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import configures_runner, is_test
from hornet_pipeline.source.text import Unstorable, split_lines, stored

_SECONDS = 60
_ASSERTS = re.compile(r"assert|expect|should|(?<!py)test|check|raises|\bit\(|Error|Fatal", re.I)
_Places = list[tuple[str, Collection[int]]]


def find(change: PassedChange) -> Iterator[Concern]:
    files = [each for each in change.texts if is_test(each.path) and is_code(each.path) and each.new]
    if not files:
        return
    tests = NewTests(change, files)
    if not _were_added(tests):
        return
    sources = [each for each in change.texts if not is_test(each.path) and _changes_code(each)]
    problem: str | None
    if tests.are_idle:
        problem = "check nothing. Make each one call the project's code and assert what it gives."
    elif tests.command is None or not tests.passing:
        return
    elif sources and not change.criteria.scope.only_tests:
        problem = _problem_beside_a_change(tests, sources)
    else:
        problem = _problem_on_their_own(tests)
    if problem:
        paths = ", ".join(file.path for file in files[:3])
        yield Concern(ConcernKind.TOOTHLESS_TEST, f"The new tests in {paths} {problem}", files[0].path)


def _were_added(tests: NewTests) -> bool:
    """As opposed to being kept in step with the code, or given a helper."""
    for file in tests.files:
        language = language_of(file.path)
        if language.defined_tests(file.path, file.new) - language.defined_tests(file.path, file.old):
            return True
        has_grown = file.new.count("\n") > file.old.count("\n")
        if has_grown and _ASSERTS.search(tests.added_text) and (tests.written or not language.lists_tests):
            return True
    return False


def _changes_code(file: ChangedText) -> bool:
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


def _problem_beside_a_change(tests: NewTests, sources: list[ChangedText]) -> str | None:
    change = tests.change
    if not change.criteria.acceptance.failed_before or change.intent.behaviour == "same":
        return None
    contents = {each.path: change.after.content(each.path) for each in change.texts if is_test(each.path)}
    if tests.notice(change.before.with_contents(contents), change.before) is not False:
        return None
    # The goal may ask for a fix here and for tests there, or for a change that no test can see.
    subjects = functions_named(change.after, nearest_sources(tests), change.intent.names_to_test)
    untouched = [function for function in subjects if not _was_changed(function, sources)]
    if untouched and _catch_a_mutant(tests, [(each.path, each.lines) for each in untouched]):
        return None
    return (
        "also pass without the change to the code, so they would not notice if it were undone. "
        "Add a test that calls the project's code with an input that the old code got wrong."
    )


def _was_changed(function: Function, sources: list[ChangedText]) -> bool:
    for file in sources:
        if file.path == function.path:
            lines = split_lines(file.new)[function.lines.start - 1 : function.lines.stop - 1]
            return "\n".join(lines) not in file.old
    return False


def _problem_on_their_own(tests: NewTests) -> str | None:
    tree = tests.change.after
    paths = nearest_sources(tests)
    if not paths:
        return None  # they are about something outside the project
    used = {token.text for token in tokens(tests.files[0].path, tests.added_text) if token.kind == "name"}
    named = functions_named(tree, paths, tests.change.intent.names_to_test)
    subject = named[0].name if len(named) == 1 else "the project's code"
    problem = (
        f"still pass when {subject} is broken on purpose. "
        "Make them import it from the project, call it, and assert the exact results."
    )
    places = _traced_places(lines_run(tests, paths), named)
    if not places:
        called = functions_named(tree, paths, used)
        places = [
            (each.path, each.lines) for each in [each for each in named if each in called] or named or called
        ]
        if not places:
            return None if _mention_a_file(tests) else problem
    caught = _catch_a_mutant(tests, places)
    if caught is None and named:  # nothing could be shown, so a test must at least use what it is about
        caught = any(used.intersection(function.name.split(".")) for function in named)
    return problem if caught is False else None


def _traced_places(ran: set[tuple[str, int]], named: list[Function]) -> _Places:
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


def _mention_a_file(tests: NewTests) -> bool:
    """Tests of data, or of a program that they start, reach it by its name."""
    words = set(re.findall(r"[\w-]+", " ".join(file.new for file in tests.files)))
    paths = tests.change.before.paths
    return any(posixpath.basename(path).partition(".")[0] in words for path in paths if not is_test(path))


def _catch_a_mutant(tests: NewTests, places: _Places) -> bool | None:
    """None if no mutant could tell. With a network broken code may do harm, so none is run."""
    change = tests.change
    if change.commands.worker.site.network:
        return None
    deadline = time.monotonic() + _SECONDS
    caught = None
    for path, text in islice(mutants(change.after, places), MOST_MUTANTS):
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
