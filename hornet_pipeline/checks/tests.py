"""`test` checks, tests that a change adds, and tests that it breaks, as findings."""

from collections.abc import Sequence

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding, SuiteRun
from hornet_pipeline.checks.runners.table import runner_named
from hornet_pipeline.checks.suite import WHOLE_SUITE, Tests, covers, file_of, unretired
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree


def explain(run: SuiteRun, tests: Sequence[str]) -> str:
    """The first test's failure in full, and the others by name."""
    test = min(tests, key=lambda name: run.tests.get(name) != "failed")
    if test == WHOLE_SUITE:
        return f"`{run.command}` exited with {run.exit}\n{summarize(run.output)}"
    outcome = run.tests.get(test, "never reached")
    if run.stopped and outcome != "failed":
        reached = next(iter(run.having("never reached")), None)
        return f"`{run.command}` {run.stopped}" + (f", in {reached}" if reached else "")
    # A test that was never collected is explained by its file's error, or else by the runner's output.
    above = (detail for name, detail in run.details.items() if covers(name, test))
    cause = run.details.get(test) or next(
        above, "" if outcome == "deselected" or run.succeeded else run.output
    )
    others = [name for name in tests if name not in (test, WHOLE_SUITE)]
    more = f"\nAlso: {', '.join(others[:3])}" + (f" and {len(others) - 3} more" if others[3:] else "")
    verb = "failed" if outcome == "failed" else f"was {outcome}"
    return f"{test} {verb}\n{summarize(cause)}".strip() + (more if others else "")


def _not_passed(run: SuiteRun, name: str, known: Sequence[str] = ()) -> list[str]:
    """`known` tests must be there too: a file's tests do not pass by vanishing."""
    members = dict.fromkeys(test for test in (*run.tests, *known) if covers(name, test))
    return [test for test in members if run.tests.get(test) != "passed"] if members else [name]


def run_test_checks(
    commands: CommandRunner, tree: Tree, checks: Sequence[Check], tests: Tests, retire: Sequence[str]
) -> list[Finding]:
    if not checks:
        return []
    select = sorted({check.target for check in checks})
    run = tests.run(commands, tree, select)
    untouched, before = tree == tests.snapshot, tests.baseline.suite.tests if tests.baseline.suite else {}
    known = () if untouched else unretired((test for test in before if "::" in test), retire)
    failing = {check.id: _not_passed(run, check.target, known) for check in checks}
    failed = {test for names in failing.values() for test in names if run.tests.get(test) == "failed"}
    doubted = (test for test in failed if "::" in test and tests.snapshot.entry(file_of(test)))
    tests.observe(
        commands, doubted if runner_named(run.runner).knows_files else failed, select, runs=4, seconds=20
    )
    findings = []
    for check in checks:
        names = [test for test in failing[check.id] if not (test in tests.flaky and test in failed)]
        detail = explain(run, names) if names else ""
        unpassed = {test: run.tests.get(test, "never reached") for test in names}
        findings.append(Finding(check.id, check.label, not names, detail, run.output, unpassed=unpassed))
    return findings


def rewritten_test(tree: Tree, tests: Tests, named: Sequence[str]) -> str | None:
    """A runner can be set to find tests in any file, and a glob must not open those to the model either."""
    before = tests.baseline.suite.tests if tests.baseline.suite else {}
    for path in tree.changed_from(tests.snapshot):
        own = [test for test in before if test.startswith(f"{path}::")]
        if not own or path in named:
            continue
        old = language_of(path).functions(tests.snapshot.text(path) or "")
        new = language_of(path).functions(tree.text(path) or "")
        for test in own:
            name = test.partition("[")[0].rpartition("::")[2]
            if old.get(name) != new.get(name):
                return f"{test} is a test, and may not change"
    return None


def added_tests(
    commands: CommandRunner, tree: Tree, tests: Tests, run: SuiteRun | None, required: bool
) -> Finding | None:
    """Read from the source as well as the run, since a test that nothing collects leaves no trace there."""
    snapshot, before = tests.snapshot, tests.baseline.suite
    files = [path for path in tree.changed_from(snapshot) if is_test(path) and tree.entry(path)]
    added = set()
    for path in files:
        defined_tests = language_of(path).defined_tests
        added |= defined_tests(path, tree.text(path) or "") - defined_tests(path, snapshot.text(path) or "")
    if run and before:
        # Node and cargo do not say which file a test is in.
        homes = {*files, run.runner} if files and before.runner else {*files}
        added |= {test for test in run.tests.keys() - before.tests.keys() if file_of(test) in homes}
    label = "added tests ran and passed"
    if added:
        if not run or any(not any(covers(name, test) for test in run.tests) for name in added):
            run = tests.run(commands, tree, sorted(added))
        failing = list(dict.fromkeys(test for name in sorted(added) for test in _not_passed(run, name)))
        return Finding(
            "added-tests", label, not failing, explain(run, failing) if failing else "", run.output
        )
    # Other languages' tests are not seen one by one: a test file that grew stands for an added test.
    grown = [path for path in files if len(tree.read(path) or b"") > len(snapshot.read(path) or b"")]
    if any(not language_of(path).lists_tests for path in grown) and not (before and before.runner):
        if run is None:
            return Finding("added-tests", label, False, "no suite can run them") if required else None
        return Finding(
            "added-tests", label, run.succeeded, "" if run.succeeded else explain(run, [WHOLE_SUITE])
        )
    return Finding("added-tests", label, False, "no test was added") if required else None
