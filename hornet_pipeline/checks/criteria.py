"""What a tree must meet, and the running of its checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.examples import run_examples
from hornet_pipeline.checks.file_and_run import check_file, is_the_suite, run_command
from hornet_pipeline.checks.findings import Finding, SuiteRun
from hornet_pipeline.checks.measures import run_measure
from hornet_pipeline.checks.testing.gates import run_test_checks
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.checks.testing.written_tests import run_written_test
from hornet_pipeline.evidence.run import Deliverable
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Criteria:
    acceptance: Acceptance
    checks: tuple[Check, ...]
    scope: Scope
    """The goal's."""
    tests: Tests
    final: bool
    """The whole goal is at stake, so a broken test blocks."""
    differs_from: tuple[Tree, ...] = ()
    needs_new_test: bool = False
    deliverables: tuple[Deliverable, ...] = ()
    is_feedback: bool = False
    """It may ask for no more than a comment."""
    suite: SuiteRun | None = None
    """The whole of a slow suite, if it has just been run on the tree that is to be judged."""

    @property
    def intent(self) -> Intent:
        return self.acceptance.intent

    @property
    def asks_for_tests(self) -> bool:
        return self.needs_new_test or any(
            each.kind == "test" or is_test(each.path) for each in self.deliverables
        )


def run_checks(
    commands: CommandRunner, tree: Tree, checks: Sequence[Check], tests: Tests, retire: Sequence[str] = ()
) -> Iterator[list[Finding]]:
    """Findings in batches, from the cheapest kind to the dearest."""
    yield [check_file(check, tree.read(check.target)) for check in checks if check.kind == "file"]
    yield run_examples(commands, tree, [check for check in checks if check.kind in ("example", "result")])
    last = [check for check in checks if tests.is_slow and is_the_suite(check, tests)]
    for check in checks:
        if check.kind == "run" and check not in last:
            yield [run_command(commands, tree, check, tests, retire)]
    named = [check for check in checks if check.kind == "test" and not check.source]
    yield run_test_checks(commands, tree, named, tests, retire)
    for check in checks:
        if check.source:
            yield [run_written_test(commands, tree, check, tests)]
    for check in last:
        yield [run_command(commands, tree, check, tests, retire)]
    for check in checks:
        if check.kind == "measure":
            yield [run_measure(commands, tree, check, tests.snapshot)]
