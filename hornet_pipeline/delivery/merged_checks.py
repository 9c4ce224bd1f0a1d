"""What `apply --all` runs on a merged tree: each suite once, and each goal's checks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Baseline, Finding
from hornet_pipeline.checks.open_checker import open_checker, saved_settings
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.delivery.merging import Patches
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.events import silent
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.settings import Choices, resolve
from hornet_pipeline.sharing import Memo, Shared
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree


class MergedChecks:
    """Each gives the first failure with the named changes in the source. Its record goes to `owner`'s run."""

    def __init__(
        self, root: Root, runs: Mapping[str, Run], patches: Patches, private: PrivateFiles, choices: Choices
    ) -> None:
        self.root = root
        self.runs = runs
        self.patches = patches
        self.private = private
        self.choices = choices
        self._shared = Shared(Memo())
        self._trees: dict[frozenset[str], str] = {}
        self._tests: dict[str, Tests] = {}
        self._found: dict[tuple[str, str, str], Finding | None] = {}

    def tree(self, names: Sequence[str]) -> Tree:
        key = frozenset(names)
        if key not in self._trees:
            self._trees[key] = self.patches.merged(names)[0].id
        return self.patches.current.at(self._trees[key])

    def suite_of(self, name: str) -> str:
        """The same for runs whose suite is one command in one environment."""
        saved = self.runs[name].checkpoint
        suite = self.runs[name].records.read(BASELINE, Baseline).suite
        goal = saved.goal
        chosen = resolve(goal, self.choices.over(saved.choices)).chosen
        place = chosen.worker, chosen.worker_config, chosen.image, chosen.mounts
        return fingerprint(
            suite and suite.command,
            goal.python,
            goal.setup,
            goal.env,
            chosen.env,
            goal.include,
            sorted(self.private.of[name]),
            place,
        )

    def checks(self, owner: str, names: Sequence[str]) -> Finding | None:
        tree = self.tree(names)
        key = ("checks", owner, tree.id)
        if key not in self._found:
            with self._checker(owner) as checker:
                findings = applied_state.check_on(self.root, checker, self.private.seen_by(owner, tree).id)
            self._found[key] = next((finding for finding in findings if not finding.passed), None)
        return self._found[key]

    def suite(self, owner: str, names: Sequence[str]) -> Finding | None:
        tree = self.tree(names)
        key = ("suite", owner, tree.id)
        if key not in self._found and tree != self.patches.current:
            self._found[key] = self._run_suite(owner, names, self.private.seen_by(owner, tree))
        return self._found.get(key)

    def _run_suite(self, owner: str, names: Sequence[str], tree: Tree) -> Finding | None:
        current = self.private.seen_by(owner, self.patches.current)
        retired: list[str] = []
        flaky: list[str] = []
        own_tests: list[Check] = []
        for name in self.patches.with_ancestors(names):
            frozen = self.runs[name].records.read(ACCEPTANCE, Acceptance)
            retired += frozen.retire
            flaky += frozen.flaky
            own_tests += [check for check in frozen.checks if check.kind == "test"]
        acceptance = Acceptance(tuple(own_tests), (), tuple(dict.fromkeys(retired)))
        scope = Scope(tree.changed_from(current), current)
        with self._checker(owner) as checker:
            if owner not in self._tests:
                self._tests[owner] = tests_on(checker, current)
            self._tests[owner].flaky.update(flaky)
            criteria = Criteria(acceptance, (), scope, self._tests[owner], final=True)
            record = checker.records.next_name(layout.APPLY_VERDICTS)
            failures = checker.judge(tree, criteria, record).failures
        return failures[0] if failures else None

    @contextmanager
    def _checker(self, name: str) -> Iterator[Checker]:
        run = self.root.run(name)
        with self.root.hold(run):
            settings = saved_settings(run, self.choices)
            with open_checker(self.root, run, settings, silent, self._shared) as checker:
                yield checker


def tests_on(checker: Checker, current: Tree) -> Tests:
    """A new baseline: the user's own edits may have broken or removed tests, which is no change's doing."""
    suite = checker.tests.baseline.suite
    name = checker.records.next_name(layout.BASELINE_RUNS)
    baseline = take_baseline(checker.commands(name), current, suite.command if suite else None)
    checker.records.add(name, baseline)
    return Tests(current, replace(baseline, flaky=(*baseline.flaky, *checker.tests.flaky)))
