"""A batch's results on one tree, each added as it is completed, so that all can be delivered together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.findings import Baseline, Finding
from hornet_pipeline.delivery.merged_checks import DeliveryRequest, MergedChecks
from hornet_pipeline.delivery.merging import Patch, Patches, least_failing
from hornet_pipeline.delivery.order import Integrated
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.delivery.selection import Omissions, Selection
from hornet_pipeline.display import some
from hornet_pipeline.evidence.ancestry import concerns_with, unapplied
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE, COMPLETION, PLAN
from hornet_pipeline.evidence.run import Completion, NeedCause, Plan, Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.report.views import final_verdict

_MOST_TESTS = 5
"""To run when looking for the result that another fails with."""


@dataclass(frozen=True)
class Misfit:
    needs: Sequence[str]
    """The results that it is to be built on. With none, that would not help."""
    cause: NeedCause
    reason: str


class Integration:
    """For the runs of one source folder. The caller has the root's `turn`."""

    def __init__(
        self, request: DeliveryRequest, first: Run, memory: Integrated, coming: Sequence[Path]
    ) -> None:
        """`coming` are the batch's manifests."""
        self._root = request.root
        self._source = first.checkpoint.goal.source
        self._memory = memory
        self._places = {name: place for place, name in enumerate(memory.results)}
        self._next_place = count(len(self._places))
        self._runs: dict[str, Run] = {}
        self._in_source: list[str] = []
        self._private = PrivateFiles(self._root, {first.name: first}, request.shared.memo, coming)
        self._patches = Patches(self._private.current, {})
        """The clean results so far."""
        self._checks = MergedChecks(request, self._runs, self._patches, self._private)

    def add(self, request: DeliveryRequest, run: Run) -> Misfit | None:
        """Tries a completed result on those before it. It joins them if it fits, and is clean."""
        self._begin(request)
        pending = unapplied(self._root, run)
        if run not in pending:
            self._know(run)
            self._in_source.append(run.name)
            return None
        earlier = self._patches.with_ancestors(self._patches.patches)
        new = [each for each in pending if each.name not in self._patches.patches]
        results = self._memory.results
        is_known = results.get(run.name) == run.checkpoint.completion
        if not is_known:
            results.pop(run.name, None)
            self._places.pop(run.name, None)
        joins = False
        try:
            for each in new:
                self._add_patch(each, pending if each is run else unapplied(self._root, each))
            if not is_known and (misfit := self._misfit(run, earlier)):
                return misfit
            joins = not concerns_with(run, pending[:-1])
        finally:
            if not joins:
                self._remove([each.name for each in new])
        if not is_known:
            results[run.name] = run.checkpoint.completion or ""
            self._memory.save(self._root)
        return None

    @property
    def is_settled(self) -> bool:
        names = [*self._patches.patches, *self._in_source]
        return (
            not self._patches.patches
            or len(names) < 2
            or self._memory.settled.get(self._source) == self._state()
        )

    def settle(self, request: DeliveryRequest) -> dict[str, Misfit]:
        """Runs every goal's checks on the whole, since a later result may have broken them. Those at fault leave."""
        self._begin(request)
        omissions = Omissions()
        selection = Selection(self._checks, self._in_source, omissions)
        selection.try_once()
        misfits = {}
        for name, needs in selection.in_the_way.items():
            misfits[name] = Misfit(needs, "clash", omissions.left_out[name])
        for name in omissions.left_out:
            self._memory.results.pop(name, None)
        self.remove(list(misfits))
        if not misfits:
            self._memory.settled[self._source] = self._state()
        self._memory.save(self._root)
        return misfits

    def remove(self, names: Sequence[str]) -> None:
        """With all that builds on them."""
        patches = self._patches.patches
        self._remove(
            [name for name in patches if not set(names).isdisjoint((name, *patches[name].ancestors))]
        )
        self._in_source = [name for name in self._in_source if name not in names]

    def _begin(self, request: DeliveryRequest) -> None:
        self._checks.request = request
        if discarded := [
            name for name in (*self._patches.patches, *self._in_source) if not self._runs[name].exists
        ]:
            self.remove(discarded)

    def _remove(self, names: Sequence[str]) -> None:
        for name in names:
            self._patches.patches.pop(name, None)

    def _state(self) -> str:
        names = sorted([*self._patches.patches, *self._in_source])
        return fingerprint(
            self._patches.current.id, [self._runs[name].checkpoint.completion for name in names]
        )

    def _know(self, run: Run) -> None:
        self._runs[run.name] = run
        self._private.add(run)
        self._patches.current = self._private.current

    def _add_patch(self, run: Run, pending: list[Run]) -> None:
        self._know(run)
        completion = run.records.read(COMPLETION, Completion)
        place = self._places.setdefault(run.name, next(self._next_place))
        ancestors = tuple(each.name for each in pending[:-1])
        self._patches.patches[run.name] = Patch(
            completion.snapshot, completion.tree, tuple(run.changed_files), ancestors, place
        )

    def _misfit(self, run: Run, earlier: list[str]) -> Misfit | None:
        name, checks = run.name, self._checks
        patch = self._patches.patches[name]
        others = [each for each in earlier if each not in patch.ancestors]
        if not others or not patch.paths:  # its own verdict was on these very results
            self._remember_own_run(run)
            return None
        with checks.checker(name):
            if met_by := self._met_by(run, others):
                return Misfit(met_by, "met", f"Its checks hold already with {some(met_by)}.")
            tree, conflicts = self._patches.merged([*earlier, name])
            for each in (*patch.ancestors, name):
                if conflict := conflicts.get(each):
                    rivals = self._patches.rivals(name, conflict, others) if each == name else []
                    whom = some(rivals) or "the other results"
                    return Misfit(
                        rivals, "clash", f"It conflicts with {whom} in {some(list(conflict.paths))}."
                    )
            if failure := checks.checks(name, tree):
                needs = self._patches.culprits(
                    name, others, lambda names: bool(checks.checks(name, checks.tree([*names, name])))
                )
            elif failure := checks.suite(name, [*earlier, name], since=earlier):
                needs = self._breaking_the_suite(name, others, failure)
            else:
                return None
        whom = some(needs) or "the source as it is now"
        return Misfit(needs, "clash", f"With {whom}, it fails `{failure.label}`:\n{failure.detail}")

    def _remember_own_run(self, run: Run) -> None:
        tree = self._patches.current.at(self._patches.patches[run.name].after)
        baseline = replace(run.records.read(BASELINE, Baseline), suite=final_verdict(run).suite)
        self._checks.remember_run(run.name, tree, baseline)

    def _met_by(self, run: Run, others: list[str]) -> list[str]:
        """The results that leave its checks nothing to ask for. One that must deliver more than they show has none."""
        name, checks = run.name, self._checks
        own = self._patches.patches[name].ancestors
        due = run.records.read(PLAN, Plan).deliverables
        if not run.records.read(ACCEPTANCE, Acceptance).proving or any(each.kind != "file" for each in due):
            return []
        so_far, with_it = checks.known_run(name, checks.tree([*own, *others])), final_verdict(run).suite
        if so_far and with_it and set(with_it.having("passed")).intersection(so_far.having("failed")):
            return []

        def hold(names: list[str]) -> bool:
            return checks.checks(name, checks.tree([*own, *names])) is None

        met_by = least_failing(others, hold) if hold(others) else []
        changed = {path for each in met_by for path in self._patches.patches[each].paths}
        return met_by if changed.issuperset(each.path for each in due) else []

    def _breaking_the_suite(self, name: str, others: list[str], failure: Finding) -> list[str]:
        checks, tests = self._checks, list(failure.unpassed)[:_MOST_TESTS]
        own = self._patches.patches[name].ancestors

        def breaks_the_tests(names: list[str]) -> bool:
            failing = checks.failing_tests(name, [*names, name], tests)
            return bool(failing and failing - checks.failing_tests(name, [*own, *names], tests))

        def breaks_the_suite(names: list[str]) -> bool:
            return checks.suite(name, [*names, name]) is not None

        # The runner may not name its tests, or one may fail only after others.
        fails = breaks_the_tests if tests and breaks_the_tests(others) else breaks_the_suite
        return self._patches.culprits(name, others, fails)
