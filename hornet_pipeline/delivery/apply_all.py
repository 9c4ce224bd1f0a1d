"""`apply --all`: every completed change that goes with the others, written in one step."""

from dataclasses import dataclass, field

from hornet_pipeline.delivery import applied_state, apply, private_files
from hornet_pipeline.delivery.journal import Journal, carry_out
from hornet_pipeline.delivery.merged_checks import MergedChecks
from hornet_pipeline.delivery.merging import Patch, Patches
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.delivery.selection import (
    OUTDATED,
    PARENT_CHANGED,
    Omissions,
    Selection,
    completed_by_source,
)
from hornet_pipeline.errors import Failed, NeedsInspection
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.ancestry import is_outdated, run_chain
from hornet_pipeline.evidence.presence import presence_of
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Applied, Run
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views
from hornet_pipeline.source.lines import Presence


@dataclass
class ApplyAllResult(Omissions):
    applied: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    edited_since: list[str] = field(default_factory=list)
    """Applied earlier, and their lines edited since."""


def apply_completed(
    root: Root, choices: Choices, report: Reporter, strict: bool, with_concerns: bool
) -> ApplyAllResult:
    result = ApplyAllResult()
    runs = root.find_all(None)
    with root.lock("apply"):
        for completed in completed_by_source(root, runs, result):
            _Source(root, completed, result, choices, report).apply(strict, with_concerns)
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
        self.chains = {name: run_chain(run) for name, run in runs.items()}
        self.private = PrivateFiles(root, self.chains)
        self.current = self.private.current
        self.in_source: list[str] = []
        patches = {}
        for name, run in runs.items():
            patch = self.patch_of(run)
            if patch:
                patches[name] = patch
        self.patches = Patches(self.current, patches)
        self.merged_checks = MergedChecks(root, runs, self.patches, self.private, choices)

    def patch_of(self, run: Run) -> Patch | None:
        try:
            pending = apply.unapplied(self.root, self.chains[run.name])
        except (Failed, NeedsInspection):
            self.result.left_out[run.name] = PARENT_CHANGED
            return None
        if run not in pending:
            self.in_source.append(run.name)
            if presence_of(self.root, run) is Presence.EDITED:
                self.result.edited_since.append(run.name)
            return None
        if is_outdated(self.root, run) or applied_state.has_outgrown_result(run):
            self.result.left_out[run.name] = OUTDATED
            return None
        if obstacle := private_files.private_file_in_the_way(
            self.root, [run], self.private.sources[run.name]
        ):
            self.result.left_out[run.name] = obstacle
            return None
        completion = run.completion()
        return Patch(completion.snapshot, completion.tree, tuple(ancestor.name for ancestor in pending[:-1]))

    def apply(self, strict: bool, with_concerns: bool) -> None:
        selection = Selection(self.merged_checks, self.in_source, self.result, self.report)
        selection.leave_out_unproven(strict, with_concerns)
        selection.settle()
        if selection.chosen:
            self.write(selection.chosen, set(selection.owners()))
            self.result.concerns += selection.concerns()

    def write(self, chosen: list[str], checked: set[str]) -> None:
        root = self.root
        tree = self.merged_checks.tree(chosen)
        runs = [self.runs[name] for name in chosen]
        tried = [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]
        with root.hold_all(runs):
            if tried != [(run.checkpoint.completion, run.checkpoint.goal) for run in runs]:
                raise Failed("Nothing was written: a run was built again meanwhile. Repeat the command.")
            marks: dict[str, Applied | None] = {}
            for run in runs:
                seen = self.private.seen_by(run.name, tree) if run.name in checked else None
                marks[run.name] = apply.mark(root, run, self.current, tree, seen)
            carry_out(root, Journal(self.source, self.current.id, tree.id, marks))
            for name in chosen:
                views.refresh(root, root.run(name))
        self.result.applied += chosen
        self.result.files += tree.changed_from(self.current)
