"""A goal's checks in a real sandbox, for judging changes as a build does, without its other costs."""

from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.async_examples import pinned
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import Passed
from hornet_pipeline.checks.criteria import Criteria, run_checks
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.judge import conclude
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.checks.verdict import check_tree
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.planning.intent.propose import from_words
from hornet_pipeline.source.scope import Scope
from support.passed_changes import contents


class Trial:
    """`checks` are written as in a manifest. The first of the `files` may change, unless `may_change` says which.

    The test named `slow` is taken to have run for a minute at the baseline.
    Each command finds in $TURN how many came before it, for a test that is to come and go.
    """

    def __init__(self, changes, files, *checks, suite=None, goal="Mend it.", may_change=None, slow=None):
        self._changes, self._worker = changes, changes.worker
        self.site, self.environment_for = self._worker.site, self._worker.environment_for
        self.results = []
        """Of every command so far."""
        self._known = {}
        self.snapshot = changes.tree(files)
        may_change = tuple(may_change or list(files)[:1])
        checks = [_check(each, may_change) for each in checks]
        self.tests = Tests(self.snapshot, self._baseline(suite, slow))
        batches = run_checks(self._commands(), self.snapshot, checks, self.tests)
        found = {finding.id: finding for batch in batches for finding in batch}
        self.before = tuple(found[check.id] for check in checks)
        intent = from_words(goal, self.snapshot, may_change)
        checks = tuple(pinned(check, found[check.id], intent) for check in checks)
        acceptance = Acceptance(checks, self.before, intent=intent)
        self._criteria = Criteria(acceptance, checks, Scope(may_change, self.snapshot), self.tests, True)

    def run(self, tree, command, label):
        """As the commands' worker. Hornet repeats commands to find flaky tests, which only one that reads $TURN is."""
        if any(b"TURN" in tree.read(path) for path in tree.paths):
            command = replace(command, env=command.env | {"TURN": str(len(self.results))})
        key = repr((tree.id, command))
        if key not in self._known:
            self._known[key] = self._worker.run(tree, command, label)
        self.results.append(self._known[key])
        return self._known[key]

    def verdict(self, files, timeout=60):
        tree, commands = self.snapshot.with_contents(contents(files)), self._commands(timeout)
        verdict = check_tree(commands, tree, self._criteria)
        if not verdict.passed:
            return verdict
        return conclude(self.snapshot, tree, Passed(self._criteria, verdict, commands))

    def failure(self, files, timeout=60):
        """The label and the detail of the first finding that the change fails."""
        finding = self.verdict(files, timeout).failures[0]
        return f"{finding.label}: {finding.detail}"

    def concerns(self, files):
        """The kinds and texts, of a change that must pass."""
        verdict = self.verdict(files)
        assert verdict.passed, verdict.failures
        return [(concern.kind, concern.text) for concern in verdict.concerns]

    def _commands(self, timeout=60):
        return CommandRunner(self, self._changes.label(), timeout)

    def _baseline(self, suite, slow):
        if not slow:
            return take_baseline(self._commands(), self.snapshot, suite)
        run = run_suite(self._commands(), self.snapshot, suite)
        assert run.tests[slow] == "passed"
        return Baseline(replace(run, seconds=run.seconds + 60, durations=run.durations | {slow: 60}))


def _check(given, lookup):
    (kind, target), *terms = given.items()
    terms = {key: tuple(texts) for key, texts in terms}
    return Check(f"{kind} {target}", kind, target, lookup=lookup, **terms)
