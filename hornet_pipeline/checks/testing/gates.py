"""`test` checks, tests that a change adds, and tests that it breaks, as findings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding, SuiteRun, listed
from hornet_pipeline.checks.runners.table import runner_named
from hornet_pipeline.checks.testing.names import covers, file_of, function_of, starts_with_runner, unretired
from hornet_pipeline.checks.testing.newly_collected import family_of, ran, replaced_cases
from hornet_pipeline.checks.testing.suite import NOT_RUN, WHOLE_SUITE, Tests
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

WITH_EXPECTED_FAILURES = "with expected failures"
"""The `type` of a frozen `test` check whose expected failures are the work to be done."""
EXPECTED_FAILURE = "expected to fail"
NOT_LOADED = "not loaded"
SKIPPED_HERE = "skipped here"
"""A new test that may well run on another platform."""
ONLY_IN_THE_SUITE = (
    "It passes alone, and fails in the whole suite: something that runs before it leaves state behind."
)
_CONDITIONAL_SKIP = re.compile(r"\b(?:skip(?:if|If|Unless)|importorskip)\(")


def explain(run: SuiteRun, tests: Sequence[str]) -> str:
    """The first test's failure in full, and the others by name."""
    test = min(tests, key=lambda name: run.tests.get(name) != "failed")
    if test == WHOLE_SUITE:
        return f"`{run.command}` exited with {run.exit}\n{summarize(run.output)}"
    outcome = run.tests.get(test, "never reached")
    if run.stopped and outcome != "failed":
        unreached = run.having("never reached")
        if unreached and unreached[0]:
            return f"`{run.command}` {run.stopped}, in {unreached[0]}"
        return f"`{run.command}` {run.stopped}"
    verb = "failed" if outcome == "failed" or test in run.expected_failures else f"was {outcome}"
    explanation = f"{test} {verb}\n{summarize(_cause(run, test))}".strip()
    others = [name for name in tests if name not in (test, WHOLE_SUITE)]
    if others:
        explanation += f"\nAlso: {listed(others)}"
    return explanation


def _cause(run: SuiteRun, test: str) -> str:
    if run.details.get(test):
        return run.details[test]
    # A test that was never collected is explained by its file's error, or else by the runner's output.
    for name, detail in run.details.items():
        if covers(name, test):
            return detail
    if run.tests.get(test) in NOT_RUN or run.succeeded:
        return ""
    return run.output


def _not_passed(run: SuiteRun, name: str, known: Sequence[str] = ()) -> list[str]:
    """`known` tests must be there too: a file's tests do not pass by vanishing."""
    members = dict.fromkeys(test for test in (*run.tests, *known) if covers(name, test))
    if not members:
        return [name]
    return [test for test in members if run.tests.get(test) != "passed"]


def run_test_checks(
    commands: CommandRunner, tree: Tree, checks: Sequence[Check], tests: Tests, retire: Sequence[str]
) -> list[Finding]:
    """Checks that one command can run share a run of it."""
    groups: dict[str, list[Check]] = {}
    for check in checks:
        groups.setdefault(tests.command_for(check.target), []).append(check)
    findings: dict[str, Finding] = {}
    for group in groups.values():
        findings |= {each.id: each for each in _run_together(commands, tree, group, tests, retire)}
    return [findings[check.id] for check in checks]


def _run_together(
    commands: CommandRunner, tree: Tree, checks: Sequence[Check], tests: Tests, retire: Sequence[str]
) -> list[Finding]:
    select = sorted({check.target for check in checks})
    run = tests.in_their_order(commands, tree, select)
    known: list[str] = []
    if tree != tests.snapshot and (before := tests.baseline.suite):
        known = unretired([test for test in before.tests if "::" in test], retire)
        known = [test for test in known if any(covers(name, test) for name in select)]
        replaced = replaced_cases(known, before, run, tree, tests.snapshot)
        known = [test for test in known if test not in replaced]
    failing = {check.id: _not_passed(run, check.target, known) for check in checks}
    failed = set(run.having("failed")).intersection(chain.from_iterable(failing.values()))
    doubted = {test for test in failed if "::" in test and _was_there(test, tests)}
    tests.observe(commands, doubted, select, runs=4, seconds=tests.spare_seconds)
    excused = failed & tests.flaky
    is_about_order = run is tests.baseline.suite and run is not tests.run(commands, tree, select)
    findings = []
    for check in checks:
        skipped = _may_be_skipped(check, run)
        if skipped and tree != tests.snapshot:
            skipped = tests.not_run_before(commands, sorted(skipped), select)
        blocking = [test for test in failing[check.id] if test not in excused and test not in skipped]
        finding = _test_finding(check, run, blocking, skipped)
        if blocking and is_about_order:
            finding = replace(finding, detail=f"{finding.detail}\n{ONLY_IN_THE_SUITE}", only_in_suite=True)
        findings.append(finding)
    return findings


def _was_there(test: str, tests: Tests) -> bool:
    return starts_with_runner(test) or bool(tests.snapshot.entry(file_of(test)))


def _may_be_skipped(check: Check, run: SuiteRun) -> set[str]:
    """Tests that did not run, beside others of the check's that did."""
    members = [test for test in run.tests if covers(check.target, test)]
    skipped = {test for test in members if run.tests[test] in NOT_RUN}
    if len(skipped) == len(members):
        return set()
    for test in run.expected_failures:
        if check.type == WITH_EXPECTED_FAILURES or family_of(test) == check.target:
            skipped.discard(test)
    return skipped


def _test_finding(check: Check, run: SuiteRun, blocking: Sequence[str], skipped: set[str]) -> Finding:
    def outcome(test: str) -> str:
        return EXPECTED_FAILURE if test in run.expected_failures else run.tests.get(test, "never reached")

    return Finding(
        check.id,
        check.label,
        not blocking,
        explain(run, blocking) if blocking else "",
        run.output,
        unpassed={test: outcome(test) for test in blocking},
        excused={test: outcome(test) for test in sorted(skipped)},
    )


def rewritten_test(tree: Tree, tests: Tests, named: Sequence[str]) -> str | None:
    """A runner can be set to find tests in any file, and a glob must not open those to the model either."""
    before = tests.baseline.suite.tests if tests.baseline.suite else {}
    for path in tree.changed_from(tests.snapshot):
        own = [test for test in before if test.startswith(f"{path}::")]
        # Rust's unit tests live in the source, where an edit of them is a concern.
        if not own or path in named or not language_of(path).lists_tests:
            continue
        old = language_of(path).functions(tests.snapshot.text(path) or "")
        new = language_of(path).functions(tree.text(path) or "")
        for test in own:
            if old.get(function_of(test)) != new.get(function_of(test)):
                return f"{test} is a test, and may not change"
    return None


def added_tests(
    commands: CommandRunner, tree: Tree, tests: Tests, run: SuiteRun | None, required: bool
) -> Finding | None:
    """Read from the source as well as the run, since a test that nothing collects leaves no trace there."""
    snapshot, before = tests.snapshot, tests.baseline.suite
    files = [path for path in tree.changed_from(snapshot) if is_test(path) and tree.entry(path)]
    added = _newly_defined(tree, snapshot, files)
    if run and before:
        added |= _newly_run(run, before, files) | _new_in_source(run, before, tree, snapshot)
    if added:
        if not run or not have_run(run, added):
            run = tests.run(commands, tree, sorted(added))
        unloadable = _never_loaded(commands, tests, run, added) if not required else set()
        return _judge_added(run, tree, added, unloadable, required)
    # Other languages' tests are not seen one by one: a test file that grew stands for an added test.
    grown = [path for path in files if len(tree.read(path) or b"") > len(snapshot.read(path) or b"")]
    if all(language_of(path).lists_tests for path in grown) or (before and before.runner):
        return _added_finding("no test was added") if required else None
    if run is None:
        return _added_finding(excused=dict.fromkeys(grown, NOT_LOADED)) if required else None
    if run.succeeded:
        return _added_finding()
    return _added_finding(explain(run, [WHOLE_SUITE]))


def _newly_defined(tree: Tree, snapshot: Tree, files: Sequence[str]) -> set[str]:
    added: set[str] = set()
    for path in files:
        defined_tests = language_of(path).defined_tests
        added |= defined_tests(path, tree.text(path) or "") - defined_tests(path, snapshot.text(path) or "")
    return added


def _newly_run(run: SuiteRun, before: SuiteRun, files: Sequence[str]) -> set[str]:
    homes: set[str | None] = set(files)
    if files and before.runner:
        # Where a test's file is not known.
        homes.add(run.runner)
    return {test for test in run.tests.keys() - before.tests.keys() if file_of(test) in homes}


def _new_in_source(run: SuiteRun, before: SuiteRun, tree: Tree, snapshot: Tree) -> set[str]:
    """Unit tests beside the code, as Rust has them."""
    found: set[str] = set()
    for path in tree.changed_from(snapshot):
        if not is_test(path) and not language_of(path).lists_tests:
            old_words = set(re.findall(r"\w+", snapshot.text(path) or ""))
            new = [test for test in ran(run) if test not in before.tests and test.startswith(f"{path}::")]
            found.update(test for test in new if test.rpartition("::")[2] not in old_words)
    return found


def have_run(run: SuiteRun, names: Iterable[str]) -> bool:
    return all(any(covers(name, test) for test in run.tests) for name in names)


def _never_loaded(commands: CommandRunner, tests: Tests, run: SuiteRun, added: set[str]) -> set[str]:
    """With no suite, a file of tests may not load here at all. No reply can mend that, so it is a concern."""
    files = sorted(set(map(file_of, added)) - _loaded(run))
    if tests.baseline.suite or not files:
        return set()
    # An empty file in place of a new one shows whether the runner gets as far as that.
    empty = {file: b"" for file in files if not tests.snapshot.entry(file)}
    before = tests.run(commands, tests.snapshot.with_files(empty), files)
    if before.succeeded or before.exit == runner_named(before.runner).exit_with_no_tests:
        return set()
    unloadable = set(files) - _loaded(before)
    return {test for test in added if file_of(test) in unloadable}


def _loaded(run: SuiteRun) -> set[str]:
    """A runner may list a file's tests, and then stop over its settings or another file."""
    return {
        file_of(test) for test, outcome in run.tests.items() if "::" in test and outcome != "never reached"
    }


def _judge_added(run: SuiteRun, tree: Tree, added: set[str], unloadable: set[str], required: bool) -> Finding:
    failing = []
    for name in sorted(added - unloadable):
        failing += _not_passed(run, name)
    excused = dict.fromkeys(sorted(unloadable), NOT_LOADED)
    if not required or any(covers(name, test) for name in added for test in run.having("passed")):
        excused |= {test: SKIPPED_HERE for test in failing if _is_skipped_here(run, tree, test)}
    if failing := [test for test in dict.fromkeys(failing) if test not in excused]:
        return _added_finding(explain(run, failing), run.output)
    return _added_finding(output=run.output, excused=excused)


def _is_skipped_here(run: SuiteRun, tree: Tree, test: str) -> bool:
    is_skipped = run.tests.get(test) == "skipped" and test not in run.expected_failures
    return is_skipped and bool(_CONDITIONAL_SKIP.search(tree.text(file_of(test)) or ""))


def _added_finding(problem: str = "", output: str = "", excused: dict[str, str] | None = None) -> Finding:
    label = "added tests passed, where they can be run" if excused else "added tests ran and passed"
    return Finding("added-tests", label, not problem, problem, output, excused=excused or {})
