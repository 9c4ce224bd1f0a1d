"""`apply --all`: every completed change that goes with the others, written in one step."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.concerns import sum_up
from hornet_pipeline.delivery import applied_state, apply, visibility
from hornet_pipeline.delivery.combining import Patch, Patches, least_failing
from hornet_pipeline.delivery.journal import Journal, carry_out
from hornet_pipeline.delivery.merged_checks import MergedChecks
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.errors import BadInput, Failed, NeedsInspection
from hornet_pipeline.events import Progress, Reporter, StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import is_outdated, run_chain
from hornet_pipeline.evidence.presence import presence_of
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Applied, Run
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views
from hornet_pipeline.source.lines import Presence


@dataclass
class ApplyAllResult:
    applied: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Each with its reason."""
    unfinished: list[str] = field(default_factory=list)
    edited_since: list[str] = field(default_factory=list)
    """Applied earlier, and their lines edited since."""
    has_damage: bool = False
    has_clash: bool = False


def apply_all(root: Root, choices: Choices, report: Reporter, strict: bool) -> ApplyAllResult:
    """With `strict`, results that have concerns are left out."""
    result = ApplyAllResult()
    by_source: dict[str, dict[str, Run]] = defaultdict(dict)
    runs = root.find_all(None)
    with root.lock("apply"):
        for run in runs:
            try:
                if run.checkpoint.completion and not root.is_held(run):
                    for member in run_chain(root, run):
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
        for completed in by_source.values():
            source = _Source(root, completed, result, choices, report)
            if strict:
                source.leave_out_unproven()
            source.apply()
    return result


class _Source:
    """The completed runs of one source folder."""

    def __init__(
        self, root: Root, runs: dict[str, Run], result: ApplyAllResult, choices: Choices, report: Reporter
    ) -> None:
        self.root = root
        self.runs = runs
        self.result = result
        self.report = report
        self.source = next(iter(runs.values())).checkpoint.goal.source
        self.chains = {name: run_chain(root, run) for name, run in runs.items()}
        self.private = PrivateFiles(root, self.chains)
        self.current = self.private.current
        self.in_source: list[str] = []
        patches = {}
        for name, run in runs.items():
            patch = self.patch_of(run)
            if patch:
                patches[name] = patch
        self.chosen = list(patches)
        self.patches = Patches(self.current, patches)
        self.merged_checks = MergedChecks(root, runs, self.patches, self.private, choices)

    def patch_of(self, run: Run) -> Patch | None:
        try:
            pending = apply.unapplied(self.root, self.chains[run.name])
        except (Failed, NeedsInspection):
            self.result.left_out[run.name] = "Its parent has changed since. Build it again."
            return None
        if run not in pending:
            self.in_source.append(run.name)
            if presence_of(self.root, run) is Presence.EDITED:
                self.result.edited_since.append(run.name)
            return None
        if is_outdated(self.root, run) or applied_state.has_outgrown_result(run):
            self.result.left_out[run.name] = "Its manifest has changed since. Build it again, or clean it."
            return None
        if obstacle := visibility.private_file_in_the_way(self.root, [run], self.private.sources[run.name]):
            self.result.left_out[run.name] = obstacle
            return None
        completion = run.completion()
        return Patch(completion.snapshot, completion.tree, tuple(ancestor.name for ancestor in pending[:-1]))

    def leave_out_unproven(self) -> None:
        for name in self.chosen:
            if concerns := sum_up(self.runs[name].completion().concerns):
                self.leave_out([name], f"It has concerns, and --strict was given.\n{concerns}")

    def apply(self) -> None:
        self.leave_out((), "")
        settled = None
        while self.chosen and settled != self.chosen:  # what is written has passed everything as it is
            settled = self.chosen
            self.report(StepStarted(f"checks, on {len(settled)} changes merged"))
            self.drop_conflicts()
            owner_by_suite = {self.merged_checks.suite_of(name): name for name in self.chosen}
            for owner in owner_by_suite.values():
                self.mend_suite(owner)
            if settled == self.chosen:
                owners = self.owners()
                for done, owner in enumerate(owners, 1):
                    self.mend_checks(owner)
                    self.report(Progress("Goals checked", done, len(owners)))
        if self.chosen:
            self.write()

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
                self.leave_out([name], f"It conflicts with your source in {paths}.")

    def mend_suite(self, owner: str) -> None:
        def failure(names: list[str]) -> Finding | None:
            return self.merged_checks.suite(owner, names)

        while failure(self.chosen):
            culprits = least_failing(self.chosen, lambda names: bool(failure(names)))
            self.blame(culprits, failure(culprits) or failure(self.chosen), owner)

    def mend_checks(self, owner: str) -> None:
        own = [] if owner in self.in_source else [owner]

        def failure(names: list[str]) -> Finding | None:
            return self.merged_checks.checks(owner, [*own, *names])

        while set(own) <= set(self.chosen):
            found = failure(self.chosen)
            if not found:
                return
            if not own and failure([]):
                return  # it fails in the source as it is, which is no change's doing
            suspects = [name for name in self.chosen if name != owner]
            others = least_failing(suspects, lambda names: bool(failure(names)))
            self.blame([*own, *others], failure(others) or found, owner, f" of {owner}")

    def blame(self, names: list[str], finding: Finding | None, owner: str, whose: str = "") -> None:
        """`finding` comes from the checks or the suite of `owner`."""
        assert finding
        self.result.has_clash = True
        who = "In your source as it is now, it fails"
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
        left_out = self.result.left_out
        for name in names:
            left_out.setdefault(name, reason)
        for name in self.chosen:
            for ancestor in self.patches.patches[name].ancestors:
                if ancestor in left_out or ancestor not in self.patches.patches:
                    left_out.setdefault(name, f"It builds on {ancestor}, which is left out.")
        self.chosen = [name for name in self.chosen if name not in left_out]

    def write(self) -> None:
        root = self.root
        tree = self.merged_checks.tree(self.chosen)
        checked = set(self.owners())
        runs = [self.runs[name] for name in self.chosen]
        tried = [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]
        with root.hold_all(runs):
            if tried != [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]:
                raise Failed("Nothing was written: a run was built again meanwhile. Repeat the command.")
            marks: dict[str, Applied | None] = {}
            for run in runs:
                seen = self.private.seen_by(run.name, tree) if run.name in checked else None
                marks[run.name] = apply.mark(root, run, self.current, tree, seen)
            carry_out(root, Journal(self.source, self.current.id, tree.id, marks))
            for name in self.chosen:
                views.refresh(root, root.run(name))
        self.result.applied += self.chosen
        self.result.files += tree.changed_from(self.current)


def _listed(names: list[str]) -> str:
    names = sorted(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
