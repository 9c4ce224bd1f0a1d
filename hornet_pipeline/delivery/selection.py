"""Of many completed changes, those that go together on one tree. Of two that do not, the first stays."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.concerns import Concern, sum_up
from hornet_pipeline.delivery.merged_checks import MergedChecks
from hornet_pipeline.delivery.merging import least_failing
from hornet_pipeline.display import listed
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.events import Reporter, StepStarted, with_progress
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import concerns_with, lineage
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.source.tree import Tree

OUTDATED = "Its manifest has changed since. Build it again, or clean it."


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


def completed_by_source(root: Root, result: Omissions, report: Reporter) -> list[dict[str, Run]]:
    """The completed runs of each source folder, by name. The others are noted in `result`."""
    by_source: dict[str, dict[str, Run]] = defaultdict(dict)
    runs = root.find_all(None)
    validated = set()
    for run in with_progress(report, "Results read", runs):
        try:
            if run.checkpoint.completion and not root.is_held(run):
                for member in lineage(run):
                    if member.checkpoint.completion and member.name not in validated:
                        member.completion()
                        validated.add(member.name)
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
        self.chosen = sorted(self.patches.patches, key=lambda name: self.patches.patches[name].place)
        self.in_the_way: dict[str, list[str]] = {}
        """For each that is left out for a conflict or a failing check, the earlier results that it does not go with."""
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
        """Leaves changes out until the rest pass everything together, as they are to be written."""
        self._drop_left_out()
        settled = None
        while self.chosen and settled != self.chosen:
            settled = self.chosen
            self.try_once()

    def try_once(self) -> None:
        """Leaves out the changes at fault. What remains then has not been tried without them."""
        self.request.report(StepStarted(f"checks, on {len(self.chosen)} changes merged"))
        self.drop_conflicts()
        owner_by_suite = {self.merged_checks.suite_of(name): name for name in self.chosen}
        for owner in owner_by_suite.values():
            self.mend_suite(owner)
        if not self.chosen:
            return
        tried, tree = self.chosen, self.merged_checks.tree(self.chosen)
        retiring = {
            name: lineage(self.runs[name]) for name in tried if self.runs[name].checkpoint.goal.retire
        }
        for owner in with_progress(self.request.report, "Goals checked", self.owners()):
            dependents = [name for name in retiring if owner in (each.name for each in retiring[name])]
            self.mend_checks(owner, tried, tree, dependents)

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
        conflicts = self.patches.merged(self.chosen)[1]
        order = self.patches.with_ancestors(self.chosen)
        for name, conflict in conflicts.items():
            self.result.has_clash = True
            earlier = [
                each for each in order[: order.index(name)] if each in self.chosen and each not in conflicts
            ]
            paths = ", ".join(conflict.paths[:5])
            rivals = self.in_the_way[name] = self.patches.rivals(name, conflict, earlier)
            if rivals:
                self.leave_out([name], f"It conflicts with {listed(rivals)} in {paths}.")
            else:
                self.leave_out([name], self.CONFLICTS.format(paths=paths))

    def mend_suite(self, owner: str) -> None:
        def failure(names: list[str]) -> Finding | None:
            return self.merged_checks.suite(owner, names)

        while found := failure(self.chosen):
            culprits = least_failing(self.chosen, lambda names: bool(failure(names)))
            self.blame(culprits, failure(culprits) or found, owner)

    def mend_checks(self, owner: str, tried: list[str], tree: Tree, retiring: list[str]) -> None:
        """`tree` has the `tried` changes. Those that are `retiring` may have retired some of the owner's checks."""
        own = [] if owner in self.in_source else [owner]

        def retired_by(names: list[str]) -> list[str]:
            return [
                each for name in retiring if name in names for each in self.runs[name].checkpoint.goal.retire
            ]

        def failure(names: list[str]) -> Finding | None:
            return self.merged_checks.checks(
                owner, self.merged_checks.tree([*own, *names]), retired_by(names)
            )

        if owner in self.result.left_out:
            return
        found = self.merged_checks.checks(owner, tree, retired_by(retiring))
        if not found or (not own and failure([])):  # failing in the source as it is, is no change's doing
            return
        others = least_failing([name for name in tried if name != owner], lambda names: bool(failure(names)))
        if self.result.left_out.keys().isdisjoint(others):
            self.blame([*own, *others], failure(others) or found, owner, f" of {owner}")

    def blame(self, names: list[str], finding: Finding, owner: str, whose: str = "") -> None:
        """The last of these is left out. `finding` comes from the checks or the suite of `owner`."""
        self.result.has_clash = True
        *earlier, last = [name for name in self.patches.with_ancestors(names) if name in names]
        self.in_the_way[last] = [*earlier, owner] if whose and owner in self.in_source else earlier
        who = f"Together with {listed(earlier)}, it fails" if earlier else self.FAILS
        saved = finding
        if not self.private.of[owner] <= self.private.of[last]:  # its output may quote those files
            saved = Finding(finding.id, finding.label, False, f"The output is in the run {owner}.")
        verdict = Verdict(self.merged_checks.tree(names).id, (saved,))
        self.leave_out([last], f"{who} `{finding.label}`{whose}:\n{finding.detail}")
        with self.root.hold(run := self.root.run(last)):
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
