"""What runs on a merged tree: each suite, and each goal's checks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.checker import Checker, has_concern
from hornet_pipeline.checks.commands import KnownRuns
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Baseline, Finding, SuiteRun
from hornet_pipeline.checks.open_checker import open_checker, saved_settings
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.checks.testing.selecting import selection_for
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.concerns import ConcernKind
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.delivery.merging import Patches
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.events import Reporter, silent
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.manifest.settings import Choices, resolve
from hornet_pipeline.sharing import Memo, Shared
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree

_KEPT_RUNS = 16
"""Of commands, for each suite. One run of a large suite takes megabytes."""


@dataclass(frozen=True)
class DeliveryRequest:
    root: Root
    choices: Choices
    report: Reporter
    strict: bool = False
    """A result that has concerns is refused."""
    with_concerns: bool = False
    """Of many results, those that have concerns are taken too."""
    shared: Shared = field(default_factory=lambda: Shared(Memo()))

    def turn(self) -> AbstractContextManager[None]:
        return self.root.turn(self.report, self.shared.cancellation)


@dataclass
class _Suite:
    """What is known of one suite in one environment."""

    baselines: dict[str, Baseline] = field(default_factory=dict)
    """By tree."""
    runs: KnownRuns = field(default_factory=dict)
    flaky: set[str] = field(default_factory=set)

    def forget_old_runs(self) -> None:
        for tree in list(self.baselines)[1:-_KEPT_RUNS]:  # the first is often the source's
            del self.baselines[tree]
        for key in list(self.runs)[:-_KEPT_RUNS]:
            del self.runs[key]


class MergedChecks:
    """Each method runs with the named changes in the source, in the worker of `owner`, whose run gets the record."""

    def __init__(
        self, request: DeliveryRequest, runs: Mapping[str, Run], patches: Patches, private: PrivateFiles
    ) -> None:
        self.request = request
        self.root = request.root
        self.runs = runs
        self.patches = patches
        self.private = private
        self._suites: dict[str, _Suite] = {}
        self._found: dict[tuple[str | None, ...], Finding | None] = {}
        self._suite_ids: dict[tuple[str, str | None], str] = {}
        self._open: Checker | None = None

    def tree(self, names: Sequence[str]) -> Tree:
        return self.patches.merged(names)[0]

    def suite_of(self, name: str) -> str:
        """The same for runs whose suite is one command in one environment."""
        key = name, self.runs[name].checkpoint.completion
        if key not in self._suite_ids:
            self._suite_ids[key] = self._suite_id(name)
        return self._suite_ids[key]

    def _suite_id(self, name: str) -> str:
        saved = self.runs[name].checkpoint
        suite = self.runs[name].records.read(BASELINE, Baseline).suite
        goal = saved.goal
        chosen = resolve(goal, self.request.choices.over(saved.choices)).chosen
        place = chosen.worker, chosen.worker_config, chosen.image, chosen.mounts
        return fingerprint(
            suite and suite.command,
            goal.python,
            goal.setup,
            goal.services,
            goal.env,
            chosen.env,
            goal.include,
            sorted(self.private.of[name]),
            place,
        )

    def checks(self, owner: str, tree: Tree, retired: Sequence[str] = ()) -> Finding | None:
        """The first of the owner's checks that fails."""
        key = ("checks", owner, self.runs[owner].checkpoint.completion, tree.id, *retired)
        if key not in self._found:
            with self.checker(owner) as checker:
                seen = self.private.seen_by(owner, tree).id
                findings = applied_state.check_on(self.root, checker, seen, retired, self._suite(owner).runs)
            self._found[key] = next((finding for finding in findings if not finding.passed), None)
        return self._found[key]

    def suite(self, owner: str, names: Sequence[str], since: Sequence[str] = ()) -> Finding | None:
        """What these changes break, of that which works with only those `since`. Its `unpassed` has the tests."""
        tree, before = self.tree(names), self.tree(since)
        key = ("suite", self.suite_of(owner), before.id, tree.id)
        if key not in self._found and tree != before:
            earlier = set(self.patches.with_ancestors(since))
            new = [name for name in self.patches.with_ancestors(names) if name not in earlier]
            seen = (self.private.seen_by(owner, each) for each in (before, tree))
            self._found[key] = self._run_suite(owner, new, *seen)
        return self._found.get(key)

    def failing_tests(self, owner: str, names: Sequence[str], tests: Sequence[str]) -> set[str]:
        """Runs only these, where the runner can do that."""
        tree = self.private.seen_by(owner, self.tree(names))
        with self.checker(owner) as checker:
            suite = checker.tests.baseline.suite
            assert suite
            selection = selection_for(tests, suite, tree, narrow=True)
            run = run_suite(checker.commands_afresh(), tree, suite.command, selection)
        return set(run.having("failed")).intersection(tests)

    def known_run(self, owner: str, tree: Tree) -> SuiteRun | None:
        baseline = self._suite(owner).baselines.get(self.private.seen_by(owner, tree).id)
        return baseline.suite if baseline else None

    def remember_run(self, owner: str, tree: Tree, baseline: Baseline) -> None:
        self._suite(owner).baselines[tree.id] = baseline

    @contextmanager
    def checker(self, name: str) -> Iterator[Checker]:
        """Within this, all that has the same owner shares one worker."""
        if self._open and self._open.run.name == name:
            yield self._open
            return
        run, request = self.root.run(name), self.request
        with self.root.hold(run):
            settings = saved_settings(run, request.choices)
            with open_checker(self.root, run, settings, silent, request.shared) as checker:
                checker.start_from(self.private.seen_by(name, self.patches.current))
                self._open = checker
                try:
                    yield checker
                finally:
                    self._open = None

    def _suite(self, owner: str) -> _Suite:
        suite = self._suites.setdefault(self.suite_of(owner), _Suite())
        suite.forget_old_runs()
        return suite

    def _run_suite(self, owner: str, names: Sequence[str], before: Tree, tree: Tree) -> Finding | None:
        suite = self._suite(owner)
        retired: list[str] = []
        own_tests: list[Check] = []
        for name in names:
            frozen = self.runs[name].records.read(ACCEPTANCE, Acceptance)
            retired += frozen.retire
            suite.flaky.update(frozen.flaky)
            own_tests += [check for check in frozen.checks if check.kind == "test"]
        stale = ConcernKind.STALE_ENVIRONMENT
        is_known = any(has_concern(self.runs[name], stale) for name in names)
        intent = Intent(allow=(stale,) if is_known else ())
        acceptance = Acceptance(tuple(own_tests), (), tuple(dict.fromkeys(retired)), intent=intent)
        with self.checker(owner) as checker:
            if before.id not in suite.baselines:
                suite.baselines[before.id] = tests_on(checker, before).baseline
            baseline = suite.baselines[before.id]
            tests = Tests(before, baseline)
            tests.flaky.update(suite.flaky)
            criteria = Criteria(acceptance, (), Scope(tree.changed_from(before), before), tests, final=True)
            record = checker.records.next_name(layout.APPLY_VERDICTS)
            verdict = checker.judge(tree, criteria, record, known_runs=suite.runs)
        suite.flaky.update(verdict.flaky)
        if verdict.passed:
            suite.baselines[tree.id] = replace(baseline, suite=verdict.suite)
            return None
        failed = verdict.suite.having("failed") if verdict.suite else tests.broken_before
        broken = [test for test in failed if test not in (*baseline.already_failing, *suite.flaky)]
        return replace(verdict.failures[0], unpassed=dict.fromkeys(broken, "failed"))


def tests_on(checker: Checker, current: Tree) -> Tests:
    """A new baseline: the user's own edits may have broken or removed tests, which is no change's doing."""
    suite = checker.tests.baseline.suite
    name = checker.records.next_name(layout.BASELINE_RUNS)
    baseline = take_baseline(checker.commands(name), current, suite.command if suite else None)
    checker.records.add(name, baseline)
    return Tests(current, replace(baseline, flaky=(*baseline.flaky, *checker.tests.flaky)))
