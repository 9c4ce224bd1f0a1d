"""What later commands learn from the baseline: how long one test may take, and the suite's variables."""

import math
import re
import shlex
from dataclasses import replace

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.manifest.settings import Settings

TEST_TIMEOUT = 10
"""The least that a test gets, unless the user sets `test_timeout`."""
_HEADROOM = 3


def has_own_limit(settings: Settings) -> bool:
    return "test_timeout" in settings.set_limits


def first_limit(settings: Settings) -> int:
    """For the baseline, which raises it for tests that are only slow."""
    if has_own_limit(settings):
        return settings.limits.test_timeout
    return max(TEST_TIMEOUT, settings.limits.check_timeout // 30)


def after_baseline(commands: CommandRunner, settings: Settings, baseline: Baseline | None) -> CommandRunner:
    suite = baseline.suite if baseline else None
    limit = first_limit(settings)
    if limit and baseline:
        limit = max(limit, baseline.test_timeout)
    commands = replace(commands, test_timeout=limit, suite_variables=suite.variables if suite else {})
    if has_own_limit(settings):
        return commands
    if suite:
        limit = max(limit, math.ceil(_HEADROOM * _slowest(suite)))
    # Of a test that the suite does not run, nothing is known.
    return replace(commands, test_timeout=max(limit, commands.timeout // 2), suite_test_timeout=limit)


def _slowest(suite: SuiteRun) -> float:
    """Of the tests that end."""
    if not suite.durations:
        return suite.seconds
    hanging = {test for test, detail in suite.details.items() if "did not end within" in detail}
    return max((seconds for test, seconds in suite.durations.items() if test not in hanging), default=0)


def with_suite_variables(commands: CommandRunner, line: str) -> str:
    """For a command that calls the project's code as a test would."""
    assignments = []
    for name, value in commands.suite_variables.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
            continue
        pieces = re.split(r"\[\$([A-Za-z_]\w*)\]", value)  # every other one is a variable's name
        words = [f'"${piece}"' if index % 2 else shlex.quote(piece) for index, piece in enumerate(pieces)]
        assignments.append(f"{name}={''.join(words)}")
    return " ".join([*assignments, line])
