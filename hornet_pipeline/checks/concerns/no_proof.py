"""Checks that pass, and yet do not show that the change did its job."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.file_and_run import runs_tests
from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.checks.testing.names import covers, file_of
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import only_adds


def find(change: PassedChange) -> Iterator[Concern]:
    acceptance = change.criteria.acceptance
    if change.intent.behaviour == "same" and change.verdict.behaviour:
        return  # the comparison is the proof
    before = {finding.id: finding for finding in acceptance.before}
    failed = acceptance.proving
    steady = [check for check in failed if not _was_flaky(before[check.id], change.verdict)]
    texts = [text.narrowed for text in change.texts]
    rewritten = [text.path for text in texts if text.old and not only_adds(text.old, text.new)]
    if not failed and change.criteria.asks_for_tests and all(is_test(text.path) for text in change.texts):
        return  # new tests of working code cannot fail first; whether they have teeth is another rule's matter
    if not failed and change.criteria.is_feedback:
        text = "Nothing that was checked broke, but no check shows that the feedback was met. Read the patch."
    elif not failed and acceptance.failed_before:
        text = (
            "Only checks of the whole project failed on the untouched source, so none shows that the change "
            "does what was asked. Give the goal one of its own that fails today."
        )
    elif not failed:
        text = (
            "No check failed on the untouched source, so none shows that the change does what was asked. "
            "Add one that fails today."
        )
    elif not steady:
        text = (
            "The only checks that failed on the untouched source are flaky tests. Add one that always fails."
        )
    elif all(_was_rewritten(check, before[check.id], rewritten) for check in steady):
        text = (
            "The only checks that failed on the untouched source are tests that the change itself edited. "
            "Read those edits."
        )
    else:
        return
    yield Concern(ConcernKind.NO_PROOF, text)


def _was_flaky(before: Finding, verdict: Verdict) -> bool:
    return before.has_failed_test and all(test in verdict.flaky for test in before.unpassed)


def _was_rewritten(check: Check, before: Finding, rewritten: list[str]) -> bool:
    if check.kind == "test":
        homes = [file_of(check.target), *filter(is_test, map(file_of, before.unpassed))]
        return before.has_failed_test and any(covers(home, path) for home in homes for path in rewritten)
    return runs_tests(check) and any(is_test(path) for path in rewritten)
