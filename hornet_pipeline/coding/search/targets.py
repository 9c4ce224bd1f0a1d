"""What a search must make pass."""

from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.suspects import failing_tests
from hornet_pipeline.manifest.goal import Check


def failed_checks(job: Job) -> list[tuple[Check, Finding]]:
    """The job's checks that fail on the snapshot, and that a change to code could mend."""
    before = {finding.id: finding for finding in job.criteria.acceptance.before}
    found = []
    for check in job.criteria.checks:
        if check.kind != "file" and check.id in job.criteria.acceptance.failed_before:
            found.append((check, before[check.id]))
    return found


def remaining_tests(job: Job, parent: Attempt | None) -> list[str]:
    """The failing tests that the attempt to build on has not mended."""
    failing = failing_tests(job.session.checker, job.criteria.checks)
    mended = parent.outcome.mended if parent else ()
    return [test for test in failing if test not in mended] or failing
