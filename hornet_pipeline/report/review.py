"""What `report` shows, gathered from evidence that has just been validated."""

from dataclasses import dataclass
from typing import Any

from hornet_pipeline.checks import saved_strength
from hornet_pipeline.checks.acceptance import Acceptance, Discarded
from hornet_pipeline.checks.findings import Baseline, Finding, Verdict
from hornet_pipeline.checks.strength import Strength
from hornet_pipeline.coding import history
from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import is_outdated, run_chain
from hornet_pipeline.evidence.layout import ACCEPTANCE, ACCEPTED, BASELINE, REPORT
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Accepted, Checkpoint, Run
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.phases import Phase, cell_step, step_names
from hornet_pipeline.report import highlighting, timeline, validation, views


@dataclass(frozen=True)
class CheckRow:
    check: Check
    before: Finding | None
    after: Finding | None


@dataclass(frozen=True)
class StepNode:
    name: str
    state: str
    """`done`, `pending`, or the run's status for the step at which it stands."""
    task: str = ""


@dataclass(frozen=True)
class Review:
    summary: dict[str, Any]
    checkpoint: Checkpoint
    is_running: bool
    is_outdated: bool
    diffs: list[highlighting.FileDiff]
    checks: list[CheckRow]
    gates: list[Finding]
    """Hornet's own conditions, as the candidate met them."""
    discarded: tuple[Discarded, ...]
    baseline: Baseline | None
    verdict: Verdict | None
    fails_now: Finding | None
    """What the latest `verify` of a completed result found broken."""
    strength: Strength | None
    steps: list[StepNode]
    timeline: list[timeline.Entry]
    chain: list[Checkpoint]
    """Ancestors, oldest first, and then the run itself."""
    children: list[Checkpoint]


def review_of(root: Root, run: Run) -> Review:
    """A run that is being built is read as it stands: each record is written whole."""
    if root.is_held(run):
        try:
            return _gather(root, run, is_running=True)
        except NeedsInspection:
            raise Busy(f"{run.name} is running, and changed while it was read. Try again.") from None
    with root.hold(run):
        try:
            return _gather(root, run, is_running=False)
        except NeedsInspection:
            (run.folder / REPORT).unlink(missing_ok=True)  # it vouches for what no longer holds
            raise


def _steps(run: Run) -> list[StepNode]:
    checkpoint = run.checkpoint
    cells = views.cells_of(run)
    tasks = {cell_step(cell.id): cell.task for cell in cells}
    names = step_names(cell.id for cell in cells)
    at = names.index(checkpoint.phase if checkpoint.phase in names else Phase.CHECKS)

    def state(index: int, name: str) -> str:
        # A later step's receipt may be left from before the manifest changed.
        if checkpoint.completion or (index <= at and run.records.exists(layout.receipt(name))):
            return "done"
        return checkpoint.status if index == at else "pending"

    return [StepNode(name, state(index, name), tasks.get(name, "")) for index, name in enumerate(names)]


def _verdict(run: Run, tree: str) -> Verdict | None:
    records = run.records
    if run.checkpoint.completion:
        return records.read(records.read(ACCEPTED, Accepted).verification, Verdict)
    jobs = [job for cell in views.cells_of(run) for job in views.jobs_of(run, cell)]
    attempts = (attempt for job in reversed(jobs) for attempt in history.attempts_of(records, job))
    return next((a.verdict for a in attempts if a.verdict and a.verdict.tree == tree), None)


def _fails_now(run: Run, tree: str) -> Finding | None:
    vouched = run.completion().links
    later = [name for name in run.records.names(layout.VERIFY_VERDICTS.pattern) if name not in vouched]
    verdict = run.records.read(later[-1], Verdict) if later else None
    return verdict.failures[0] if verdict and verdict.tree == tree and not verdict.passed else None


def _gather(root: Root, run: Run, is_running: bool) -> Review:
    completion = validation.validate_chain(root, run)
    checkpoint, records, steps = run.checkpoint, run.records, _steps(run)
    done = {step.name for step in steps if step.state == "done"}
    start, tree = views.candidate(run)
    frozen = records.read(ACCEPTANCE, Acceptance) if Phase.CHECKS in done else None
    acceptance = frozen or Acceptance(checkpoint.goal.all_checks, ())
    verdict = _verdict(run, tree) if frozen else None
    before = {finding.id: finding for finding in acceptance.before}
    after = {finding.id: finding for finding in (*verdict.findings, *verdict.regressions)} if verdict else {}
    checks = [CheckRow(check, before.get(check.id), after.pop(check.id, None)) for check in acceptance.checks]
    return Review(
        summary=views.summary(root, run),
        checkpoint=checkpoint,
        is_running=is_running,
        is_outdated=is_outdated(root, run),
        diffs=highlighting.diffs(root.tree(start), root.tree(start).at(tree)),
        checks=checks,
        gates=list(after.values()),
        discarded=acceptance.discarded,
        baseline=records.read(BASELINE, Baseline) if Phase.BASELINE in done else None,
        verdict=verdict,
        fails_now=_fails_now(run, tree) if completion else None,
        strength=saved_strength.saved(run),
        steps=steps,
        timeline=timeline.entries(records),
        chain=[revision.checkpoint for revision in run_chain(root, run)],
        children=[root.run(name).checkpoint for name, parent in root.parents.items() if parent == run.name],
    )
