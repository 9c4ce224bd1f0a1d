"""`file` and `run` checks."""

import re
from collections.abc import Sequence

from hornet_pipeline.checks.commands import GAP, CommandRunner, script_environment, shows
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding, SuiteRun
from hornet_pipeline.checks.testing import fail_fast
from hornet_pipeline.checks.testing.gates import explain
from hornet_pipeline.checks.testing.names import unretired
from hornet_pipeline.checks.testing.newly_collected import ran, replaced_cases
from hornet_pipeline.checks.testing.selecting import is_same_command
from hornet_pipeline.checks.testing.suite import Tests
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


def is_the_suite(check: Check, tests: Tests) -> bool:
    """Whether a run of the suite answers for this check."""
    suite = tests.baseline.suite
    if suite is None or check.kind != "run":
        return False
    if tests.is_slow and not check.contains and not check.lacks:
        return is_same_command(check.target, suite.command)
    return check.target == suite.command


def command_of(check: Check, tests: Tests) -> str:
    """What is run for a `run` check."""
    suite = tests.baseline.suite
    return suite.command if suite and is_the_suite(check, tests) else check.target


def run_command(
    commands: CommandRunner, tree: Tree, check: Check, tests: Tests, retire: Sequence[str]
) -> Finding:
    sought = (*check.contains, *check.lacks)
    is_suite = is_the_suite(check, tests)
    command = command_of(check, tests)
    if is_suite and tree != tests.snapshot and (failure := _early_failure(commands, tree, tests)):
        detail = f"`{check.target}`: {explain(*failure)}"
        return Finding(check.id, check.label, False, detail, failure[0].output, exit=failure[0].exit)
    if is_suite or runs_tests(check):
        run = _past_flaky_tests(commands, tree, command, tests, sought)
    else:
        run = _run_once(commands, tree, command, sought)
    problem = run.stopped or (f"exited with {run.exit}" if run.exit else "")
    printed = GAP.sub("\0", run.output)
    problem = problem or " and ".join(f"its output {unmet}" for unmet in _unmet(check, printed))
    detail = f"`{check.target}`: {problem}\n{summarize(run.output)}".strip() if problem else ""
    if not problem and runs_tests(check) and tree != tests.snapshot:
        before = tests.before(commands, command)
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


def _early_failure(commands: CommandRunner, tree: Tree, tests: Tests) -> fail_fast.Failure | None:
    """In a slow suite that must pass as a whole, the tests that are likeliest to fail come first."""
    before = tests.baseline.suite
    if before and not before.succeeded and (failure := fail_fast.still_failing(commands, tree, tests)):
        return failure
    likely = fail_fast.likely_tests(tests, tree)
    return fail_fast.first_broken(commands, tree, tests, (), likely) if likely else None


def _run_once(commands: CommandRunner, tree: Tree, command: str, sought: Sequence[str]) -> SuiteRun:
    run = commands.runs.get((tree.id, command))
    if run is None or not shows(run, sought):
        result = commands.run(tree, command, env=script_environment(sought))
        stopped = commands.why_stopped(result)
        run = SuiteRun(command, result.succeeded, result.exit, result.output, result.seconds, stopped=stopped)
        commands.runs[tree.id, command] = run
    return run


def _past_flaky_tests(
    commands: CommandRunner, tree: Tree, command: str, tests: Tests, sought: Sequence[str]
) -> SuiteRun:
    """Repeated rather than excused, since the command may have more to do after its tests."""
    for tried in range(_FLAKY_TRIES):
        run = tests.run(commands, tree, command=command, sought=sought, again=tried > 0)
        failed = {test for test in run.having("failed") if "::" in test}
        if run.succeeded or run.stopped or not failed:
            break
        select = sorted(failed) if tests.is_slow else []
        tests.observe(commands, failed, select, runs=3, seconds=min(5, tests.spare_seconds), command=command)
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
