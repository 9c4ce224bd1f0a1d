"""The frozen checks: goal-acceptance.json."""

from dataclasses import dataclass
from functools import cached_property

from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.checks.simple import runs_tests
from hornet_pipeline.checks.suite import covers, file_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test


@dataclass(frozen=True)
class Discarded:
    check: str
    why: str


@dataclass(frozen=True)
class Acceptance:
    checks: tuple[Check, ...]
    """The goal's, its cells' and its ancestors'."""
    before: tuple[Finding, ...]
    """Their results on the untouched source."""
    retire: tuple[str, ...] = ()
    discarded: tuple[Discarded, ...] = ()
    flaky: tuple[str, ...] = ()
    touched: tuple[str, ...] = ()
    """Protected files that the checks write to of their own accord."""

    @cached_property
    def failed_before(self) -> frozenset[str]:
        return frozenset(finding.id for finding in self.before if not finding.passed)

    @cached_property
    def doubtful(self) -> frozenset[str]:
        """Checks that may be wrong: the model's, and examples in the goal that may be quoting the bug."""
        ids = set()
        for check in self.checks:
            if check.amended or check.inherited_from:
                continue
            if check.author == "model" or (check.in_goal and check.id not in self.failed_before):
                ids.add(check.id)
        return frozenset(ids)

    def why_unproven(self, verdict: Verdict, rewritten: tuple[str, ...]) -> str | None:
        """`rewritten` are the files that existed and were changed."""
        if verdict.matches_inputs:
            return "The code answers the examples by matching their inputs, so it may not work for others."
        failed = [check for check in self.checks if check.id in self.failed_before]
        if not failed:
            return (
                "No check failed on the untouched source, so none shows that the change does what was asked."
            )
        before = {finding.id: finding for finding in self.before}

        def was_flaky(check: Check) -> bool:
            finding = before[check.id]
            return finding.has_failed_test and all(test in verdict.flaky for test in finding.unpassed)

        def was_rewritten(check: Check) -> bool:
            if check.kind == "test":
                target = file_of(check.target)
                return before[check.id].has_failed_test and any(covers(target, path) for path in rewritten)
            return runs_tests(check) and any(map(is_test, rewritten))

        if all(map(was_flaky, failed)):
            return "The only checks that failed on the untouched source are flaky tests."
        if all(was_rewritten(check) or was_flaky(check) for check in failed):
            return (
                "The only checks that failed on the untouched source are tests that the change itself edited."
            )
        return None
