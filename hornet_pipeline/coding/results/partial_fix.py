"""A repair that passes its checks, and makes other failing tests of the same function fail in a new way."""

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.failures import error_lines
from hornet_pipeline.checks.findings import Baseline, Verdict
from hornet_pipeline.checks.testing.suite import Tests, unretired
from hornet_pipeline.coding.suspects import failing_tests
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.locating.causes import Cause, by_cause
from hornet_pipeline.locating.sections import sections_of
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.wording import some


def partial_fix(checker: Checker, tree: Tree, verdict: Verdict, label: str) -> list[Concern]:
    """The tests are grouped as `hornet fix` would group them once the change is applied."""
    acceptance, baseline = checker.acceptance(), checker.tests.baseline
    if not failing_tests(checker, acceptance.checks):
        return []
    left = unretired(verdict.still_failing(baseline), acceptance.retire)
    left = [test for test in left if _fails_differently(test, baseline, verdict)]
    if not left:
        return []
    edited = _edited_functions(checker.snapshot, tree)
    if not edited:
        return []
    tests = Tests(tree, Baseline(verdict.suite, verdict.flaky))
    concerns = []
    for cause, group in by_cause(checker.commands(label), tree, tests, left).items():
        if cause in edited:
            text = (
                f"These tests still fail, now in another way: {some(group)}. Their likeliest cause is "
                f"{cause.name}, which the change edits. If they have the same fault, add them to the checks."
            )
            concerns.append(Concern(ConcernKind.PARTIAL_FIX, text, cause.path))
    return concerns


def _fails_differently(test: str, baseline: Baseline, verdict: Verdict) -> bool:
    """A test that fails just as it did shows nothing about the change."""
    assert baseline.suite and verdict.suite
    before, after = baseline.suite.details.get(test, ""), verdict.suite.details.get(test, "")
    return error_lines(before) != error_lines(after)


def _edited_functions(snapshot: Tree, tree: Tree) -> set[Cause]:
    edited = set()
    for path in tree.changed_from(snapshot):
        old = {section.code for section in sections_of(snapshot, path, (), ())}
        for section in sections_of(tree, path, (), ()):
            if section.code not in old:
                edited.add(Cause(path, section.name))
    return edited
