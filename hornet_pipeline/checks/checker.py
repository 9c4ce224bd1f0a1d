"""Checking a run's trees in its worker. It needs no model, so apply, verify and doctor use it alone."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.commands import CommandRunner, KnownRuns
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.environment.environments import Environments
from hornet_pipeline.checks.environment.making import Maker, UsersTrees
from hornet_pipeline.checks.findings import Baseline, Behaviour, Finding, Verdict, flaky_message
from hornet_pipeline.checks.permissions import answers_by_path
from hornet_pipeline.checks.protected_files import judges_of
from hornet_pipeline.checks.testing.conditions import after_baseline
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.checks.verdict import check_tree
from hornet_pipeline.concerns import ConcernKind
from hornet_pipeline.events import Checked, Note, Reporter
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE, COMPLETION, PLAN, comparison, needless_files
from hornet_pipeline.evidence.run import Completion, Deliverable, Plan, Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.manifest.settings import Settings
from hornet_pipeline.source.scope import Protection, Scope, is_glob
from hornet_pipeline.source.snapshot import is_in_repository, nearest_tag
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.commands import Repository

MoreCalls = Callable[[Tree, Behaviour], Sequence[str]]
"""Gives calls, as code, for the lines that a comparison has not reached."""
_QUIET_GATES = ("scope", "change", "honest", "intact")


@dataclass(frozen=True)
class _Needless:
    """Files that only the plan asked for, and that the coder says are not needed."""

    files: tuple[str, ...]


class Checker:
    """Nothing costly is started before it is needed."""

    def __init__(
        self,
        run: Run,
        source: Path,
        snapshot: Tree,
        settings: Settings,
        report: Reporter,
        open_worker: Callable[[], Worker],
    ) -> None:
        """`source` is the user's folder."""
        self.run = run
        self.records = run.records
        self.goal = run.checkpoint.goal
        self.source = source
        self.snapshot = snapshot
        self.settings = settings
        self.report = report
        self._open_worker = open_worker
        self._worker: Worker | None = None
        self._environments: Environments | None = None
        self._source_now: Tree | None = None

    @property
    def worker(self) -> Worker:
        """A worker that is isolated and set up."""
        # Not a cached_property: in Python 3.11 all checkers would wait for one's setup.
        if self._worker is None or self._environments is None:
            self._worker = self._open_worker()
            self._environments = self._set_up(self._worker)
            self._worker.environment_for = self._environments.of
        return self._worker

    @property
    def environments(self) -> Environments:
        assert self.worker and self._environments
        return self._environments

    def start_from(self, source_now: Tree) -> None:
        """For checks on the source as the user has it now, whose environment is no longer the snapshot's."""
        assert self._environments is None
        self._source_now = source_now

    def commands(
        self, label: str, *, cached: bool = False, known_runs: KnownRuns | None = None
    ) -> CommandRunner:
        """`cached` lets them use build caches, which no final verdict may. They use `known_runs`, and add to them."""
        cache_of, limits = self.snapshot if cached else None, self.settings.limits
        runner = CommandRunner(self.worker, label, limits.check_timeout, cache_of)
        runner = after_baseline(runner, self.settings, self.records.find(BASELINE, Baseline))
        if known_runs is not None:
            runner.runs = known_runs
        return runner

    def commands_afresh(self) -> CommandRunner:
        """No receipt stands for these, as one would not know what the user has mended or installed since."""
        return self.commands(os.urandom(8).hex())

    def judge(
        self,
        tree: Tree,
        criteria: Criteria,
        name: str,
        *,
        with_concerns: bool = False,
        cached: bool = False,
        more_calls: MoreCalls | None = None,
        known_runs: KnownRuns | None = None,
    ) -> Verdict:
        """Judges the tree, saves the verdict as the record `name`, and reports its findings."""
        commands = self.commands(name, cached=cached, known_runs=known_runs)
        verdict = self._with_gaps_settled(check_tree(commands, tree, criteria), criteria, with_concerns)
        if with_concerns and verdict.passed:
            from hornet_pipeline.checks import judge
            from hornet_pipeline.checks.concerns.change import Passed

            behaviour = self.behaviour(tree, criteria, more_calls) if criteria.final else None
            verdict = judge.conclude(self.snapshot, tree, Passed(criteria, verdict, commands), behaviour)
        self.records.add(name, verdict)
        for finding in (*verdict.findings, *verdict.regressions):
            if not finding.passed or finding.id not in _QUIET_GATES:
                self.report(Checked(finding.label, finding.passed, finding.detail))
        known = {*self.tests.baseline.flaky, *criteria.acceptance.flaky}
        for test in sorted(set(verdict.flaky) - known):
            self.report(Note(flaky_message(test)))
        return verdict

    def behaviour(self, tree: Tree, criteria: Criteria, more_calls: MoreCalls | None = None) -> Behaviour:
        """How the tree compares with the one that the criteria start from. Each is compared once."""
        from hornet_pipeline.checks.behaviour.comparison import compare

        before, kind = criteria.tests.snapshot, criteria.intent.behaviour
        name = comparison(fingerprint(before.id, tree.id, kind, [check.id for check in criteria.checks]))
        if saved := self.records.find(name, Behaviour):
            return saved
        commands = self.commands(name)
        found = compare(before, tree, criteria, commands)
        if more_calls and kind == "same" and found.not_reached and not found.differences:
            calls = more_calls(tree, found)
            found = compare(before, tree, criteria, commands, calls) if calls else found
        self.records.add(name, found)
        return found

    def goal_criteria(self) -> Criteria:
        """What the finished change must meet."""
        acceptance = self.acceptance()
        self.tests.flaky.update(acceptance.flaky)
        return Criteria(
            acceptance,
            acceptance.checks,
            self.scope,
            self.tests,
            final=True,
            differs_from=() if acceptance.is_met else (self.snapshot,),
            needs_new_test=self._needs_new_test(acceptance),
            deliverables=self.deliverables(),
            is_feedback=self.goal.is_feedback,
        )

    def deliverables(self) -> tuple[Deliverable, ...]:
        needless = self._needless()
        return tuple(
            each for each in self.plan.deliverables if not (each.is_planned and each.path in needless)
        )

    def do_without(self, paths: Sequence[str]) -> None:
        """What the goal's own words ask for stays due."""
        planned = [each.path for each in self.deliverables() if each.is_planned and each.path in paths]
        if planned:
            record = _Needless((*self._needless(), *planned))
            self.records.replace(needless_files(self.goal.topic), record, keep_old=False)

    def _needless(self) -> tuple[str, ...]:
        record = self.records.find(needless_files(self.goal.topic), _Needless)
        return record.files if record else ()

    def _needs_new_test(self, acceptance: Acceptance) -> bool:
        """A goal for test files alone is to add tests, unless its own checks ask for a change to old ones."""
        if not self.scope.only_tests or acceptance.is_met:
            return False
        are_old = all(self.snapshot.entry(path) for path in self.plan.files)
        asks_for_a_test = any(each.kind == "test" for each in self.plan.deliverables)
        has_no_other_aim = not acceptance.failed_before and not self.goal.is_feedback
        return asks_for_a_test or not are_old or has_no_other_aim

    def acceptance(self) -> Acceptance:
        return self.records.read(ACCEPTANCE, Acceptance)

    @cached_property
    def tests(self) -> Tests:
        return Tests(self.snapshot, self.records.read(BASELINE, Baseline))

    @cached_property
    def to_mend(self) -> Tests:
        """The tests as the model finds them. For an upgrade, that is on the new versions."""
        if not self.goal.upgrade or self.plan.tried is None:
            return self.tests
        tree, record = self.plan.tried
        return Tests(self.snapshot.at(tree), self.records.read(record, Baseline))

    @cached_property
    def plan(self) -> Plan:
        return self.records.read(PLAN, Plan)

    @cached_property
    def protection(self) -> Protection:
        return self.protection_under(self.plan.intent)

    def forget_plan(self) -> None:
        """It is to be made again."""
        for name in ("plan", "protection", "to_mend"):
            vars(self).pop(name, None)

    def protect_under(self, intent: Intent) -> None:
        """For a plan that is being made, and so is not saved yet."""
        self.protection = self.protection_under(intent)

    def protection_under(self, intent: Intent) -> Protection:
        suite = self.tests.baseline.suite
        checks = (*self.goal.all_checks, *self.run.checkpoint.inherited_checks)
        listed = [path for path in self.goal.files if is_code(path) and not is_glob(path)]
        subjects = (*listed, *intent.allowed(ConcernKind.JUDGE_CHANGED))
        judges = judges_of(checks, suite.command if suite else None, self.snapshot, subjects)
        return Protection(self.snapshot, judges, has_suite=suite is not None)

    @property
    def scope(self) -> Scope:
        opened = [path for path, is_open in answers_by_path(self.run).items() if is_open]
        return Scope(
            self.plan.files,
            self.snapshot,
            protection=self.protection,
            can_widen=self.plan.can_widen,
            barred=self.plan.barred,
            opened=tuple(opened),
            raised=self.plan.raised,
        )

    def can_write(self, path: str) -> bool:
        """False where the user has a file that the snapshot left out, such as one that git ignores."""
        if not self.snapshot.can_hold(path):
            return False
        return self.snapshot.entry(path) is not None or not os.path.lexists(self.source / path)

    def release(self) -> None:
        """Lets another goal take over this one's folder on the worker."""
        if self._environments:
            self.worker.release()

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _set_up(self, worker: Worker) -> Environments:
        worker.services = tuple((service.run, service.ready) for service in self.goal.services)
        if is_in_repository(self.source):
            worker.repository = Repository(self.snapshot, nearest_tag(self.source), self.goal.include)
        worker.check()
        saved = self.run.checkpoint
        # `setup` may have a network, so it does not see what a model wrote for the needs.
        users_tree = self.snapshot.at(saved.users_source)
        maker = Maker(
            worker, self.goal, self.source, self._source_now or users_tree, self.settings, self.report
        )
        for revised in saved.revises[:1]:
            users_tree = self.snapshot.at(revised.without_needs or revised.before)
        if self._source_now:  # its lists may be those of a change that was applied, and not installed
            return Environments(maker, UsersTrees(users_tree, self._source_now, self._source_now), None)
        return Environments(maker, UsersTrees(users_tree, users_tree, self.snapshot), self.run.questions)

    def _with_gaps_settled(self, verdict: Verdict, criteria: Criteria, is_building: bool) -> Verdict:
        """Where the environment could not follow the tree, the verdict is about another environment."""
        if any(finding.id in ("scope", "change") for finding in verdict.failures):
            return verdict
        kind = ConcernKind.STALE_ENVIRONMENT
        gaps = self.environments.of(self.snapshot.at(verdict.tree)).gaps
        for gap in gaps:
            if criteria.intent.allows(kind, gap.path):
                continue
            if not is_building and not has_concern(self.run, kind):
                failure = Finding("environment", "the environment follows the change", False, gap.text)
                return replace(verdict, findings=(*verdict.findings, failure))
            # A failure may be the old build's doing, so the model is not to pay for it.
            if is_building and (gap.kind == "packages" or (gap.kind == "build" and not verdict.passed)):
                text = (
                    f"{gap.why}\n{gap.text}\nMend that and build again. "
                    "Or answer continue to judge the change as it is, with a concern; or stop."
                ).strip()
                self.run.questions.ask_to_continue(f"stale:{gap.kind}:{gap.path}", text, gap.text)
        return verdict


def has_concern(run: Run, kind: ConcernKind) -> bool:
    completion = run.records.find(COMPLETION, Completion)
    return completion is not None and any(concern.kind == kind for concern in completion.concerns)
