"""The cases that the checks ask about."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import Change
from hornet_pipeline.checks.file_and_run import command_of, runs_tests
from hornet_pipeline.checks.testing.names import file_of, function_of
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.checks.testing.written_tests import with_test
from hornet_pipeline.languages.lexical.cases import Case, cases_in
from hornet_pipeline.languages.lexical.tokens import MAX_CHARS, value_of
from hornet_pipeline.languages.python.asserted_cases import asserted_cases, case_of
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.examples import parse
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test

_MOST_FILES = 20


def asked_cases(
    change: Change, checks: Sequence[Check], acceptance: Acceptance, tests: Tests, commands: CommandRunner
) -> tuple[list[Case], list[Case]]:
    """Those of the checks that failed on the untouched source, and the examples that held there."""
    before = {finding.id: finding for finding in acceptance.before}
    failed: list[Case] = []
    held: list[Case] = []
    for check in checks:
        finding = before.get(check.id)
        if finding is None:
            continue
        if check.kind == "example":
            example = parse(check.target)
            case = case_of(example.call, example.expected, check.lookup)
            if case:
                (held if finding.passed else failed).append(case)
        elif finding.passed:
            continue
        elif check.source:
            failed += _in_file(replace(change, after=with_test(change.after, check)), check.target, set())
        elif check.kind == "test":
            failed += _in_tests(change, [*finding.unpassed] or [check.target])
        elif check.kind == "run":
            failed += _in_command(change, check, tests, commands)
    return list(dict.fromkeys(failed)), held


def _in_tests(change: Change, tests: list[str]) -> list[Case]:
    """Where the ids do not name files, the tests that lie nearest to the change are read."""
    by_file: dict[str, set[str]] = {}
    for test in tests:
        if change.after.entry(file_of(test)):
            names = by_file.setdefault(file_of(test), set())
            if "::" in test:
                names.add(function_of(test))
    if not by_file:
        by_file = {path: set() for path in _nearest_tests(change)}
    found = []
    for path in list(by_file)[:_MOST_FILES]:
        found += _in_file(change, path, by_file[path])
    return found


def _nearest_tests(change: Change) -> list[str]:
    changed = [each.path for each in change.texts if is_code(each.path)]
    stems = [posixpath.basename(path).partition(".")[0].lower() for path in changed]
    tests = [path for path in change.before.paths if is_test(path) and is_code(path)]
    tests.sort(key=lambda path: not any(stem in path.lower() for stem in stems))
    return changed + tests  # doctests and Rust's unit tests are in the source


def _in_file(change: Change, path: str, tests: set[str]) -> list[Case]:
    text = (change.after if is_test(path) else change.before).text(path) or ""
    if len(text) > MAX_CHARS:
        return []
    if language_of(path).runs_examples:
        return asserted_cases(text, tests)
    if not is_test(path):
        text = "\n".join(line for line in text.split("\n") if "assert" in line or "!=" in line)
    return cases_in(path, text)


def _in_command(change: Change, check: Check, tests: Tests, commands: CommandRunner) -> list[Case]:
    try:
        words = shlex.split(check.target)
    except ValueError:
        words = check.target.split()
    found = []
    for word in words:
        path = posixpath.normpath(word)
        if is_code(path) and change.before.entry(path):
            found += _in_file(change, path, set())
        elif "(" in word:
            found += _in_one_liner(word, check)
    if runs_tests(check):
        run = tests.before(commands, command_of(check, tests))
        found += _in_tests(change, run.having("failed"))
    elif not found:
        found = _in_arguments(words[1:], check)
    return found


def _in_one_liner(program: str, check: Check) -> list[Case]:
    cases = asserted_cases(program)
    if cases:
        return cases
    cases = cases_in("", program)
    if check.contains and "assert" not in program:
        return [replace(case, answer=(value_of(check.contains[0].strip()),)) for case in cases]
    return cases


def _in_arguments(words: list[str], check: Check) -> list[Case]:
    """Other words are mostly flags, files and subcommands, which a program does have to recognise."""
    found = []
    for answer in check.contains:
        inputs = []
        for word in words:
            is_word = word[:1].isalpha() and word.lower() in answer.lower()
            if is_word or " " in word or isinstance(value_of(word), float):
                inputs.append((value_of(word),))
        if inputs:
            found.append(Case("", tuple(inputs), (value_of(answer.strip()),)))
    return found
