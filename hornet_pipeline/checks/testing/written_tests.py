"""A test file that is part of a check. It is laid over a tree only while it runs, so no change can touch it."""

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding, SuiteRun
from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.checks.runners.node import Node
from hornet_pipeline.checks.runners.python import PYTEST, Pytest
from hornet_pipeline.checks.runners.table import RUNNERS, runner_named
from hornet_pipeline.checks.testing.gates import explain
from hornet_pipeline.checks.testing.names import covers
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

_SHOWN_CHARS = 3000


def runner_for(path: str, tests: Tests) -> TestRunner | None:
    """The one that would run a new test in this file's language, and report on it by name."""
    suite = tests.baseline.suite
    own = runner_named(suite and suite.runner)
    if own.framework and path.endswith(own.suffixes):
        return own
    if path.endswith(Pytest.suffixes):  # the worker lends it to a project that has none
        return Pytest()
    if suite is None and path.endswith((".js", ".mjs", ".cjs")):
        return Node()
    return None


def with_test(tree: Tree, check: Check) -> Tree:
    return tree.with_files({check.target: check.source.encode()})


def run_file(commands: CommandRunner, tree: Tree, check: Check, tests: Tests) -> tuple[SuiteRun, list[str]]:
    """The run, and which of the tests in it are the check's."""
    tree = with_test(tree, check)
    suite = tests.baseline.suite
    own = runner_named(suite and suite.runner)
    runner = next((each for each in (own, *RUNNERS) if check.target.endswith(each.suffixes)), own)
    command = runner.command_for(check.target, tree)
    if command:
        run = tests.run(commands, tree, command=command)
        return run, list(run.tests)
    run = tests.run(commands, tree, [check.target])
    # A suite's command may name its test files one by one.
    is_python = check.target.endswith(Pytest.suffixes)
    if is_python and not _tests_in(check.target, run) and not run.stopped and run.runner != Pytest.name:
        run = tests.run(commands, tree, [check.target], PYTEST)
    return run, _tests_in(check.target, run)


def _tests_in(file: str, run: SuiteRun) -> list[str]:
    return [test for test in run.tests if covers(file, test)]


def run_written_test(commands: CommandRunner, tree: Tree, check: Check, tests: Tests) -> Finding:
    if not tree.can_hold(check.target):
        return Finding(check.id, check.label, False, f"a folder or a link is in the way of {check.target}")
    return finding_of(check, *run_file(commands, tree, check, tests))


def finding_of(check: Check, run: SuiteRun, own: list[str]) -> Finding:
    unpassed = {test: run.tests[test] for test in own if run.tests[test] != "passed"}
    if own and not unpassed and not run.stopped:
        return Finding(check.id, check.label, True, output=run.output)
    if unpassed or run.stopped:
        detail = explain(run, list(unpassed) or [check.target])
    else:
        detail = f"No test in {check.target} ran\n{summarize(run.output)}".strip()
    # It is in no tree, so this is the only way for the coder, or the user, to see it.
    detail += f"\nThe test, which cannot be changed:\n{check.source.rstrip()[:_SHOWN_CHARS]}"
    return Finding(check.id, check.label, False, detail, run.output, unpassed=unpassed)
