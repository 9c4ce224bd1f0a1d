"""What `report` shows, gathered from evidence that has just been validated."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from hornet_pipeline.checks import saved_strength
from hornet_pipeline.checks.acceptance import Acceptance, Discarded
from hornet_pipeline.checks.findings import Baseline, Finding, Verdict
from hornet_pipeline.checks.strength import Strength
from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Attempt, Exchange, best
from hornet_pipeline.concerns import sum_up
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import is_outdated, run_chain
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE, REPORT
from hornet_pipeline.evidence.presence import is_applied
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Checkpoint, Run
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.phases import Phase, cell_step, step_names
from hornet_pipeline.report import highlighting, validation, views
from hornet_pipeline.report.result import Result

Tone = Literal["good", "warn", "bad", "plain"]


@dataclass(frozen=True)
class Entry:
    exchange: Exchange
    began: datetime
    offset: float
    """The model's seconds before this request. A wait for the user would dwarf them, so it is left out."""
    tone: Tone
    result: str
    detail: str

    @property
    def prompt(self) -> str:
        """Of a conversation, only what has been added since the model last spoke."""
        request = self.exchange.request
        spoken = [at for at, message in enumerate(request.messages) if message.role == "assistant"]
        if not spoken:
            return request.prompt
        return "\n\n".join(message.content for message in request.messages[spoken[-1] + 1 :])


def _result(exchange: Exchange, attempt: Attempt | None) -> tuple[Tone, str, str]:
    if exchange.context is None:
        return "plain", "answered", ""
    if attempt is None or attempt.awaits_verdict:
        return "plain", "not checked yet", ""
    outcome, verdict = attempt.outcome, attempt.verdict
    if outcome.refusal and outcome.by_agent:
        return "warn", "refused", outcome.refusal.kind.replace("_", " ")
    if outcome.refusal:
        return "warn", "refused", reminder(outcome.refusal, exchange.context.protocol)
    if exchange.context.hole and verdict is None:
        return "plain", "no version passed", exchange.context.hole.describe()
    if outcome.calls and verdict is None:
        listed = "\n".join(f"{call.tool} {call.subject}" for call in outcome.calls)
        return ("bad", "gave up", listed) if outcome.kind == "gave_up" else ("plain", "worked", listed)
    if outcome.tool_results and verdict is None:
        uses = [result.use for result in outcome.tool_results]
        listed = "\n".join(f"{use.tool} {use.argument}" for use in uses)
        return "plain", "asked" if uses[0].tool in QUESTION_TOOLS else "looked", listed
    if verdict is None:
        return "warn", "only reasoned", ""
    if not verdict.passed:
        failure = verdict.failures[0]
        word = "failed again" if outcome.kind == "duplicate" else "failed"
        return "bad", word, failure.detail or failure.label
    if verdict.concerns:
        return "warn", "passed, with concerns", sum_up(verdict.concerns) or ""
    return "good", "passed", ""


def entries(records: Records) -> list[Entry]:
    by_request: dict[str, list[Attempt]] = defaultdict(list)
    for job in history.all_jobs(records):
        for attempt in history.attempts_of(records, job):
            if not attempt.outcome.carried:
                by_request[attempt.outcome.origin].append(attempt)
    exchanges = {name: records.read(name, Exchange) for name in history.exchange_names(records)}
    found, offset = [], 0.0
    for name, exchange in sorted(exchanges.items(), key=lambda item: item[1].at):
        began = datetime.fromisoformat(exchange.at) - timedelta(seconds=exchange.reply.seconds)
        attempts = by_request[name]  # one for each sample
        shown = best(attempts) or next(iter(attempts), None)
        found.append(Entry(exchange, began, offset, *_result(exchange, shown)))
        offset += exchange.reply.seconds
    return found


@dataclass(frozen=True)
class CheckRow:
    check: Check
    before: Finding | None
    after: Finding | None


@dataclass(frozen=True)
class StepNode:
    name: str
    state: str
    """`done`, `skipped`, `pending`, or the run's status for the step at which it stands."""
    task: str = ""


@dataclass(frozen=True)
class Review:
    result: Result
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
    timeline: list[Entry]
    chain: list[Checkpoint]
    """Ancestors, oldest first, and then the run itself."""
    children: list[Checkpoint]
    needed_by: list[str]
    applied: set[str]
    """The names of those among them that are in the source."""


def review_of(root: Root, run: Run) -> Review:
    """A run that is being built is read as it stands: each record is written whole."""
    if root.is_held(run):
        return review_without_lock(root, run)
    with root.hold(run):
        try:
            return _gather(root, run, is_running=False)
        except NeedsInspection:
            (run.folder / REPORT).unlink(missing_ok=True)  # it vouches for what no longer holds
            raise


def review_without_lock(root: Root, run: Run) -> Review:
    """For a page that is read again and again, and must never make a build find its run held."""
    was_running = root.is_held(run)
    try:
        return _gather(root, run, was_running)
    except NeedsInspection:
        if was_running or root.is_held(run):
            raise Busy(f"{run.name} is running, and changed while it was read. Try again.") from None
        raise


def _steps(run: Run) -> list[StepNode]:
    checkpoint = run.checkpoint
    cells = views.cells_of(run)
    tasks = {cell_step(cell.id): cell.task for cell in cells}
    names = step_names(cell.id for cell in cells)
    current = checkpoint.phase if checkpoint.phase in names else Phase.CHECKS
    at = names.index(current)
    steps = []
    for index, name in enumerate(names):
        # A later step's receipt may be left from before the manifest changed.
        if checkpoint.completion or (index <= at and run.records.exists(layout.receipt(name))):
            is_skipped = any(cell_step(cell.id) == name and views.was_skipped(run, cell) for cell in cells)
            state = "skipped" if is_skipped else "done"
        elif index == at:
            state = checkpoint.status
        else:
            state = "pending"
        steps.append(StepNode(name, state, tasks.get(name, "")))
    return steps


def _verdict(run: Run, tree: str) -> Verdict | None:
    records = run.records
    if run.checkpoint.completion:
        return views.final_verdict(run)
    jobs = []
    for cell in views.cells_of(run):
        jobs += views.jobs_of(run, cell)
    for job in reversed(jobs):
        for attempt in history.attempts_of(records, job):
            if attempt.verdict and attempt.verdict.tree == tree:
                return attempt.verdict
    return None


def _fails_now(run: Run, tree: str) -> Finding | None:
    vouched = run.completion().links
    later = [name for name in run.records.names(layout.VERIFY_VERDICTS.pattern) if name not in vouched]
    if not later:
        return None
    verdict = run.records.read(later[-1], Verdict)
    if verdict.tree != tree or verdict.passed:
        return None
    return verdict.failures[0]


def _checks_and_gates(
    acceptance: Acceptance, verdict: Verdict | None
) -> tuple[list[CheckRow], list[Finding]]:
    """A row for each check, and the findings that belong to no check."""
    before = {finding.id: finding for finding in acceptance.before}
    after = {}
    if verdict:
        after = {finding.id: finding for finding in (*verdict.findings, *verdict.regressions)}
    rows = []
    for check in acceptance.checks:
        rows.append(CheckRow(check, before.get(check.id), after.pop(check.id, None)))
    return rows, list(after.values())


def _gather(root: Root, run: Run, is_running: bool) -> Review:
    completion = validation.validate_chain(root, run)
    checkpoint = run.checkpoint
    records = run.records
    steps = _steps(run)
    done = {step.name for step in steps if step.state == "done"}
    _, tree = views.candidate(run)
    if Phase.CHECKS in done:
        acceptance = records.read(ACCEPTANCE, Acceptance)
        verdict = _verdict(run, tree)
    else:
        acceptance = Acceptance(checkpoint.goal.all_checks, ())
        verdict = None
    checks, gates = _checks_and_gates(acceptance, verdict)
    chain = run_chain(run)
    dependents = [root.run(name) for name in root.dependents.get(run.name, ())]
    children = [
        each for each in dependents if each.checkpoint.parent and each.checkpoint.parent.name == run.name
    ]
    return Review(
        result=views.result_of(root, run),
        checkpoint=checkpoint,
        is_running=is_running,
        is_outdated=is_outdated(root, run),
        diffs=highlighting.diffs(views.whole_change(root, run)),
        checks=checks,
        gates=gates,
        discarded=acceptance.discarded,
        baseline=records.read(BASELINE, Baseline) if Phase.BASELINE in done else None,
        verdict=verdict,
        fails_now=_fails_now(run, tree) if completion else None,
        strength=saved_strength.saved(run),
        steps=steps,
        timeline=entries(records),
        chain=[revision.checkpoint for revision in chain],
        children=[child.checkpoint for child in children],
        needed_by=[each.name for each in dependents if each not in children],
        applied={each.name for each in (*chain, *children) if is_applied(root, each)},
    )
