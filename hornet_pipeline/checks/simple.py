"""`file` and `run` checks."""

import re
from collections.abc import Sequence

from hornet_pipeline.checks.commands import GAP, CommandRunner, script_environment
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding, SuiteRun
from hornet_pipeline.checks.testing.revealed import ran, replaced_cases
from hornet_pipeline.checks.testing.suite import Tests, unretired
from hornet_pipeline.checks.testing.tests import explain
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree

_FLAKY_TRIES = 6


def _unmet(check: Check, text: str) -> list[str]:
    missing = [f"does not contain {term!r}" for term in check.contains if term not in text]
    unwanted = [f"contains {term!r}" for term in check.lacks if term in text]
    return missing + unwanted


def check_file(check: Check, data: bytes | None) -> Finding:
    if data is None:
        return Finding(check.id, check.label, False, f"{check.target} does not exist")
    problems = _unmet(check, shown(check.target, data) or data.decode(errors="replace"))
    if len(data) < check.min_bytes:
        problems.append(f"has {len(data)} bytes, fewer than {check.min_bytes}")
    if problems:
        return Finding(check.id, check.label, False, f"{check.target} {' and '.join(problems)}")
    return Finding(check.id, check.label, True)


def runs_tests(check: Check) -> bool:
    return check.kind == "test" or (check.kind == "run" and bool(re.search("test|make check", check.target)))


def run_command(
    commands: CommandRunner, tree: Tree, check: Check, tests: Tests, retire: Sequence[str]
) -> Finding:
    sought = (*check.contains, *check.lacks)
    if runs_tests(check):
        run = _past_flaky_tests(commands, tree, check.target, tests, sought)
    else:
        result = commands.run(tree, check.target, env=script_environment(sought))
        stopped = commands.why_stopped(result)
        run = SuiteRun(
            check.target, result.succeeded, result.exit, result.output, result.seconds, stopped=stopped
        )
    problem = run.stopped or (f"exited with {run.exit}" if run.exit else "")
    printed = GAP.sub("\0", run.output)
    problem = problem or " and ".join(f"its output {unmet}" for unmet in _unmet(check, printed))
    detail = f"`{check.target}`: {problem}\n{summarize(run.output)}".strip() if problem else ""
    if not problem and runs_tests(check) and tree != tests.snapshot:
        before = tests.before(commands, check.target)
        dodged = [test for test in _dodged(before, run) if test not in tests.flaky]
        # With a suite, cases that go and are not replaced are a concern. Without one, nothing else would tell.
        if tests.baseline.suite or len(ran(run)) >= len(ran(before)):
            replaced = replaced_cases(dodged, before, run, tree, tests.snapshot)
            dodged = [test for test in dodged if test not in replaced]
        if dodged := unretired(dodged, retire):
            detail = f"`{check.target}` exited with 0, but {explain(run, dodged)}"
    return Finding(
        check.id, check.label, not detail, detail, run.output, exit=None if run.stopped else run.exit
    )


def _past_flaky_tests(
    commands: CommandRunner, tree: Tree, command: str, tests: Tests, sought: Sequence[str]
) -> SuiteRun:
    """Repeated rather than excused, since the command may have more to do after its tests."""
    for _ in range(_FLAKY_TRIES):
        run = tests.run(commands, tree, command=command, sought=sought)
        failed = {test for test in run.having("failed") if "::" in test}
        if run.succeeded or run.stopped or not failed:
            break
        tests.observe(commands, failed, (), runs=3, seconds=5, command=command)
        if not tests.flaky.issuperset(run.having("failed")):
            break
    return run


def _dodged(before: SuiteRun, run: SuiteRun) -> list[str]:
    """Skipping a test, deleting it or ending the process gives exit 0 too."""
    due = before.having("passed")
    if not before.succeeded:
        due += before.having("failed")
    unpassed = [test for test in due if "::" in test and run.tests.get(test) != "passed"]
    unfinished = run.having("failed") + run.having("never reached")
    return unpassed + [test for test in unfinished if test not in before.tests]
