"""Of many completed changes, those that go together on one tree: for `apply --all` and `commit`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.checker import Checker, has_concern
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Baseline, Finding, Verdict
from hornet_pipeline.checks.open_checker import open_checker, saved_settings
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.concerns import Concern, ConcernKind, sum_up
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.delivery.merging import Patches, least_failing
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.events import Progress, Reporter, StepStarted, silent
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import concerns_with, run_chain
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

OUTDATED = "Its manifest has changed since. Build it again, or clean it."
PARENT_CHANGED = "Its parent has changed since. Build it again."


@dataclass(frozen=True)
class DeliveryRequest:
    root: Root
    choices: Choices
    report: Reporter
    strict: bool
    """A result that has concerns is refused."""
    with_concerns: bool = False
    """Of many results, those that have concerns are taken too."""


class MergedChecks:
    """What runs on a merged tree: each suite once, and each goal's checks.

    Each gives the first failure with the named changes in the source. Its record goes to `owner`'s run.
    """

    def __init__(
        self, request: DeliveryRequest, runs: Mapping[str, Run], patches: Patches, private: PrivateFiles
    ) -> None:
        self.request = request
        self.root = request.root
        self.runs = runs
        self.patches = patches
        self.private = private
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
        stale = ConcernKind.STALE_ENVIRONMENT
        is_known = any(has_concern(self.runs[name], stale) for name in names)
        intent = Intent(allow=(stale,) if is_known else ())
        acceptance = Acceptance(tuple(own_tests), (), tuple(dict.fromkeys(retired)), intent=intent)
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
            settings = saved_settings(run, self.request.choices)
            with open_checker(self.root, run, settings, silent, self._shared) as checker:
                checker.start_from(self.private.seen_by(name, self.patches.current))
                yield checker


def tests_on(checker: Checker, current: Tree) -> Tests:
    """A new baseline: the user's own edits may have broken or removed tests, which is no change's doing."""
    suite = checker.tests.baseline.suite
    name = checker.records.next_name(layout.BASELINE_RUNS)
    baseline = take_baseline(checker.commands(name), current, suite.command if suite else None)
    checker.records.add(name, baseline)
    return Tests(current, replace(baseline, flaky=(*baseline.flaky, *checker.tests.flaky)))


@dataclass
class Omissions:
    left_out: dict[str, str] = field(default_factory=dict)
    """Each with its reason."""
    unfinished: list[str] = field(default_factory=list)
    has_damage: bool = False
    has_clash: bool = False
    with_concerns: list[str] = field(default_factory=list)
    """Those that are left out for nothing but their concerns."""
    concerns: list[Concern] = field(default_factory=list)
    """About what is delivered."""


def completed_by_source(root: Root, runs: list[Run], result: Omissions) -> list[dict[str, Run]]:
    """The completed runs of each source folder, by name. The others are noted in `result`."""
    by_source: dict[str, dict[str, Run]] = defaultdict(dict)
    for run in runs:
        try:
            if run.checkpoint.completion and not root.is_held(run):
                for member in run_chain(run):
                    if member.checkpoint.completion:
                        member.completion()
                by_source[run.checkpoint.goal.source][run.name] = run
            else:
                result.unfinished.append(run.name)
        except NeedsInspection as error:
            result.left_out[run.name] = str(error)
            result.has_damage = True
        except BadInput as error:  # of a newer format
            result.left_out[run.name] = str(error)
    return list(by_source.values())


class Selection:
    CONFLICTS = "It conflicts with your source in {paths}."
    FAILS = "In your source as it is now, it fails"

    def __init__(self, merged_checks: MergedChecks, in_source: list[str], result: Omissions) -> None:
        """`in_source` are the runs whose changes the tree has already."""
        self.merged_checks = merged_checks
        self.root = merged_checks.root
        self.runs = merged_checks.runs
        self.patches = merged_checks.patches
        self.private = merged_checks.private
        self.in_source = in_source
        self.result = result
        self.request = merged_checks.request
        self.chosen = list(self.patches.patches)
        self._doubts: dict[str, str] = {}
        """Why each result with concerns is to be left out."""

    def choose(self) -> None:
        self._drop_left_out()
        if self.request.strict or not self.request.with_concerns:
            why = "It has concerns, and --strict was given." if self.request.strict else "It has concerns."
            for name in self.chosen:
                if concerns := sum_up(self.concerns_of(name)):
                    self._doubts[name] = f"{why}\n{concerns}"
        self.settle()

    def concerns(self) -> list[Concern]:
        """All that hold in what is chosen. Each text starts with a run's name."""
        ancestors = {ancestor for name in self.chosen for ancestor in self.patches.patches[name].ancestors}
        found = []
        for name in self.chosen:
            if name not in ancestors:
                found += [replace(each, text=f"{name}: {each.text}") for each in self.concerns_of(name)]
        return found

    def concerns_of(self, name: str) -> list[Concern]:
        return concerns_with(self.runs[name], self.ancestors_of(name))

    def ancestors_of(self, name: str) -> list[Run]:
        """Those that come with it."""
        return [self.runs[ancestor] for ancestor in self.patches.patches[name].ancestors]

    def settle(self) -> None:
        """Leaves changes out until the rest pass everything together."""
        self._drop_left_out()
        settled = None
        while self.chosen and settled != self.chosen:  # what is written has passed everything as it is
            settled = self.chosen
            self.request.report(StepStarted(f"checks, on {len(settled)} changes merged"))
            self.drop_conflicts()
            owner_by_suite = {self.merged_checks.suite_of(name): name for name in self.chosen}
            for owner in owner_by_suite.values():
                self.mend_suite(owner)
            if settled == self.chosen:
                owners = self.owners()
                for done, owner in enumerate(owners, 1):
                    self.mend_checks(owner)
                    self.request.report(Progress("Goals checked", done, len(owners)))

    def owners(self) -> list[str]:
        """Whose checks must hold. A revision has taken over its ancestors'."""
        present = [*self.chosen, *self.in_source]
        revised = set()
        for name in present:
            parent = self.runs[name].checkpoint.parent
            if parent:
                revised.add(parent.name)
        return [name for name in present if name not in revised]

    def drop_conflicts(self) -> None:
        for name, others, conflict in list(self.patches.clashes(self.chosen)):
            self.result.has_clash = True
            paths = ", ".join(conflict.paths[:5])
            if others:
                self.leave_out([name, *others], f"{_listed([*others, name])} conflict in {paths}.")
            else:
                self.leave_out([name], self.CONFLICTS.format(paths=paths))

    def mend_suite(self, owner: str) -> None:
        def failure(names: list[str]) -> Finding | None:
            return self.merged_checks.suite(owner, names)

        while found := failure(self.chosen):
            culprits = least_failing(self.chosen, lambda names: bool(failure(names)))
            self.blame(culprits, failure(culprits) or found, owner)

    def mend_checks(self, owner: str) -> None:
        own = [] if owner in self.in_source else [owner]

        def failure(names: list[str]) -> Finding | None:
            return self.merged_checks.checks(owner, [*own, *names])

        while set(own) <= set(self.chosen) and (found := failure(self.chosen)):
            if not own and failure([]):
                return  # it fails in the source as it is, which is no change's doing
            suspects = [name for name in self.chosen if name != owner]
            others = least_failing(suspects, lambda names: bool(failure(names)))
            self.blame([*own, *others], failure(others) or found, owner, f" of {owner}")

    def blame(self, names: list[str], finding: Finding, owner: str, whose: str = "") -> None:
        """`finding` comes from the checks or the suite of `owner`."""
        self.result.has_clash = True
        who = self.FAILS
        if len(names) > 1:
            who = f"Together, {_listed(names)} fail"
        self.leave_out(names, f"{who} `{finding.label}`{whose}:\n{finding.detail}")
        for run in map(self.root.run, names):
            saved = finding
            if not self.private.of[owner] <= self.private.of[run.name]:  # its output may quote those files
                saved = Finding(finding.id, finding.label, False, f"The output is in the run {owner}.")
            verdict = Verdict(self.merged_checks.tree(names).id, (saved,))
            with self.root.hold(run):
                run.records.add(run.records.next_name(layout.APPLY_VERDICTS), verdict)

    def leave_out(self, names: Iterable[str], reason: str) -> None:
        for name in names:
            self.result.left_out.setdefault(name, reason)
        self._drop_left_out()

    def _drop_left_out(self) -> None:
        """With all that builds on them, and the doubtful results that nothing needs."""
        left_out = self.result.left_out
        for name in self.chosen:
            for ancestor in self.patches.patches[name].ancestors:
                if ancestor in left_out or ancestor not in self.patches.patches:
                    left_out.setdefault(name, f"It builds on {ancestor}, which is left out.")
        self.chosen = [name for name in self.chosen if name not in left_out]
        # A revision that has mended its ancestor's concerns takes that ancestor along.
        needed = set(self.patches.with_ancestors(name for name in self.chosen if name not in self._doubts))
        for name in self.patches.with_ancestors(self.chosen):
            if name not in needed:
                left_out[name] = self._doubts[name]
                self.result.with_concerns.append(name)
        self.chosen = [name for name in self.chosen if name not in left_out]


def _listed(names: list[str]) -> str:
    names = sorted(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
