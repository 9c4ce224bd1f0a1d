"""Tests that are there, and yet say nothing about the change."""

import re
from collections import Counter
from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.file_and_run import runs_tests
from hornet_pipeline.checks.findings import SuiteRun, listed
from hornet_pipeline.checks.refusals import ANY_REFUSAL
from hornet_pipeline.checks.testing.fail_fast import naming_the_change
from hornet_pipeline.checks.testing.gates import NOT_LOADED, SKIPPED_HERE
from hornet_pipeline.checks.testing.names import file_of, unretired
from hornet_pipeline.checks.testing.newly_collected import family_of, first_failures, ran
from hornet_pipeline.concerns import Concern, ConcernKind

_WORKERS_LIMIT = re.compile(rf"did not end within \d+ s|MemoryError|(?i:file too large)|{ANY_REFUSAL}")
_ERROR = re.compile(r"\w+Error: .*")


def find(change: PassedChange) -> Iterator[Concern]:
    unloaded: list[str] = []
    skipped: list[str] = []
    for finding in change.verdict.findings:
        for test, outcome in finding.excused.items():
            if outcome == NOT_LOADED:
                unloaded.append(test)
            elif outcome == SKIPPED_HERE:
                skipped.append(test)
    if skipped:
        text = f"These new tests are skipped here: {listed(skipped)}. Run them where their condition holds."
        yield Concern(ConcernKind.UNGUARDED, text, file_of(skipped[0]))
    # A check of the user's own may have run them.
    if unloaded and not any(check.kind == "run" and runs_tests(check) for check in change.criteria.checks):
        text = (
            f"These new tests have not run, as there is no suite that can load them: {listed(unloaded)}. "
            "Run them yourself, or name a `suite:`."
        )
        yield Concern(ConcernKind.UNGUARDED, text, file_of(unloaded[0]))
    baseline = change.criteria.tests.baseline
    before, run = baseline.suite, change.verdict.suite
    if not before or not run:
        return
    about_tests = (
        (
            first_failures(before, run, change.after, change.before),
            "These tests could not run before the change, and fail now: {}. See whether it is to blame.",
        ),
        (
            _still_unloadable(before, run),
            "These tests still cannot be loaded, now for another reason, so they guard nothing: {}. Mend that.",
        ),
        (
            [test for test in run.having("never reached") if test],
            "The suite ends before it comes to these tests, so they guard nothing: {}. "
            "Mend what stops it, or raise check_timeout.",
        ),
        (
            _stopped_by_the_worker(before, run, change),
            "These tests of the changed code guard nothing, as they meet a limit of the worker's on time, memory, "
            "the network or files: {}. Run them yourself.",
        ),
        (
            _dropped_cases(before, run, change),
            "These test cases no longer exist, and none took their place: {}. See that their data was meant to go.",
        ),
        (
            [test for test in run.unexpected_passes if test not in before.unexpected_passes],
            "These tests pass now, but are marked as expected failures: {}. "
            "Remove the marks, or your own test run will fail.",
        ),
    )
    for found, text in about_tests:
        tests = unretired(found, change.criteria.acceptance.retire)
        tests = [test for test in tests if test not in change.verdict.flaky]
        if tests:
            path = file_of(tests[0])
            yield Concern(
                ConcernKind.UNGUARDED, text.format(listed(tests)), path if change.after.entry(path) else None
            )
    starved = [test for test in baseline.left_out if run.tests.get(test) == "failed"]
    if starved:
        paths = ", ".join(dict.fromkeys(baseline.left_out[test] for test in starved))
        text = (
            f"These tests guard nothing, for want of a file that the snapshot leaves out: {listed(starved)}. "
            f"Add: include: [{paths}]"
        )
        yield Concern(ConcernKind.UNGUARDED, text)
    if run.runner and run.stopped and not run.having("never reached"):
        text = f"The suite `{run.command}` {run.stopped}, so the tests after that point guard nothing."
        yield Concern(ConcernKind.UNGUARDED, text)
    if not run.runner and not run.succeeded:
        text = (
            f"The suite `{run.command}` fails with and without the change, and its tests are not seen one by one, "
            "so it guards nothing. Mend it, or name a `suite:` that passes."
        )
        yield Concern(ConcernKind.UNGUARDED, text)


def _still_unloadable(before: SuiteRun, run: SuiteRun) -> list[str]:
    """Files whose error the change has altered, which shows that they are about its code."""
    found = []
    for file in run.having("failed"):
        if "::" not in file and before.tests.get(file) == "failed":
            errors = [_ERROR.findall(each.details.get(file, ""))[-1:] for each in (before, run)]
            if errors[0] != errors[1]:
                found.append(file)
    return found


def _stopped_by_the_worker(before: SuiteRun, run: SuiteRun, change: PassedChange) -> list[str]:
    """They may well pass for the user, and the change may have broken them."""
    stopped = [test for test in run.having("failed") if _WORKERS_LIMIT.search(before.details.get(test, ""))]
    if not stopped:
        return []
    found = set(naming_the_change(stopped, change.after, change.before))
    changed = {text.path for text in change.texts}
    for test in stopped:
        failure = run.details.get(test, "")
        if not _WORKERS_LIMIT.search(failure) or changed.intersection(re.findall(r"[\w./-]+", failure)):
            found.add(test)
    return sorted(found)


def _dropped_cases(before: SuiteRun, run: SuiteRun, change: PassedChange) -> list[str]:
    """A test passes just as well when the data that it fails on is deleted."""
    intent, paths = change.intent, [text.path for text in change.texts]
    if any(map(intent.lines_may_go, paths)):
        return []
    had, has = Counter(map(family_of, ran(before))), Counter(map(family_of, ran(run)))
    found = []
    for test in ran(before):
        family = family_of(test)
        if test not in run.tests and 0 < has[family] < had[family]:
            case = test[len(family) :]
            if not any(intent.is_named_in(case, path) for path in paths):
                found.append(test)
    return found
