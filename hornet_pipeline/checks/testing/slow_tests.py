"""Telling a slow test from one that hangs. `test_timeout` stops both, and only the second fails of itself."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.testing.outcomes import Selection, run_suite
from hornet_pipeline.checks.testing.selecting import MOST_SELECTED
from hornet_pipeline.checks.testing.suite import take_baseline
from hornet_pipeline.source.tree import Tree

PATIENCE = 10
"""A test that does not end in so many times the limit hangs."""
_RAISES = (3, 10, 30)
"""In steps, so that the same suite gets the same limit from one run to the next."""
_PLACE = re.compile(r"did not end within \d+ s, in (.*)")


def stopped_tests(baseline: Baseline, limit: int) -> list[str]:
    if not limit or not baseline.suite:
        return []
    return [test for test in baseline.already_failing if baseline.suite.durations.get(test, 0) >= limit]


def with_time_enough(
    commands: CommandRunner, snapshot: Tree, baseline: Baseline, stopped: Sequence[str]
) -> Baseline:
    """If one of the `stopped` tests ends when it is given longer, a new baseline under a higher limit."""
    if not stopped or not baseline.suite:
        return baseline
    # Many tests meet one endless loop, and each would be waited for.
    by_place: dict[str, str] = {}
    for test in sorted(stopped):
        place = _PLACE.search(baseline.suite.details.get(test, ""))
        by_place.setdefault(place[1] if place else test, test)
    limit, command = commands.test_timeout, baseline.suite.command
    tried = tuple(by_place.values())[:MOST_SELECTED]
    run = run_suite(_with_limit(commands, PATIENCE * limit), snapshot, command, Selection(tried))
    ended = [test for test in tried if run.tests.get(test) in ("passed", "failed")]
    seconds = [time for test in ended if (time := run.durations.get(test, 0)) < PATIENCE * limit]
    if not seconds:
        return baseline
    raised = next(factor * limit for factor in _RAISES if factor * limit >= 2 * max(seconds))
    patient = _with_limit(commands, raised)
    baseline = replace(take_baseline(patient, snapshot, command), test_timeout=raised)
    left = [test for test in stopped_tests(baseline, raised) if test in stopped and test not in tried]
    return with_time_enough(patient, snapshot, baseline, left)


def _with_limit(commands: CommandRunner, seconds: int) -> CommandRunner:
    label = f"{commands.label}:{seconds}s"
    return CommandRunner(commands.worker, label, commands.timeout, commands.cache_of, test_timeout=seconds)
