"""Releases whose suites are green here."""

from benchmarks.behaviour import cache
from benchmarks.behaviour.packages import files_of
from benchmarks.behaviour.sandbox import quick_runs
from benchmarks.bugs.functions import without_tests


def project(box, name, version):
    """The release's files, without the tests that fail on it here. None if it is not green even then."""
    files = files_of(name, version)

    def find_broken():
        (run,) = quick_runs(box, files, [{}], seconds=60)
        if run.is_green:
            return []
        if run.passed < 4 * len(run.failed) or not run.passed:
            return None
        (again,) = quick_runs(box, without_tests(files, run.failed), [{}], seconds=60)
        return sorted(run.failed) if again.is_green else None

    broken = cache.kept(f"broken/{name}-{version}", list[str] | None, find_broken)
    return None if broken is None else without_tests(files, broken)
