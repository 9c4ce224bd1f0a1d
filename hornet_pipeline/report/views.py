"""What `status`, `diff` and `goal-files` show. All of it is derived from the evidence."""

import shlex
from contextlib import suppress
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.findings import Baseline, Verdict
from hornet_pipeline.checks.permissions import assumed
from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import best
from hornet_pipeline.concerns import Concern, sum_up
from hornet_pipeline.display import some
from hornet_pipeline.errors import EXIT_CODES, Failed, HornetError, NeedsInspection
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import (
    brought_along,
    concerns_with,
    has_new_base,
    is_outdated,
    run_chain,
)
from hornet_pipeline.evidence.layout import (
    ACCEPTANCE,
    ACCEPTED,
    BASELINE,
    CHECKPOINT,
    COMPLETION,
    FILES_VIEW,
    PLAN,
    STATUS_VIEW,
    JobFolder,
)
from hornet_pipeline.evidence.presence import presence_of
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import (
    Accepted,
    Completion,
    Plan,
    ReturnManifest,
    Run,
    has_failed_force,
    last_verified,
)
from hornet_pipeline.manifest.fields import portable
from hornet_pipeline.manifest.goal import Cell
from hornet_pipeline.phases import Phase, cell_step
from hornet_pipeline.report.result import CellState, ChangedFile, Hint, OnBranch, Question, Result, to_json
from hornet_pipeline.source.lines import Presence
from hornet_pipeline.source.store import Change
from hornet_pipeline.source.tree import Tree


def cells_of(run: Run) -> tuple[Cell, ...]:
    written = run.checkpoint.goal.cells
    if written or not run.records.exists(layout.receipt(Phase.PLAN)):
        return written
    return run.records.read(PLAN, Plan).cells


def jobs_of(run: Run, cell: Cell) -> list[JobFolder]:
    return history.jobs_of(run, cell, cells_of(run))


def was_skipped(run: Run, cell: Cell) -> bool:
    """For a finished cell."""
    result = run.records.find(layout.return_manifest(cell.id), ReturnManifest)
    return not run.checkpoint.goal.cells and result is not None and not result.files


def _cell_states(run: Run) -> list[CellState]:
    checkpoint = run.checkpoint
    cells = cells_of(run)
    steps = [cell_step(cell.id) for cell in cells]
    at = steps.index(checkpoint.phase) if checkpoint.phase in steps else None
    finished = at or 0
    if checkpoint.phase in (Phase.ACCEPT, Phase.EXPORT):
        finished = len(cells)
    states = []
    for index, cell in enumerate(cells):
        is_done = index < finished or (index == at and run.records.exists(layout.receipt(steps[index])))
        if is_done:
            status = "skipped" if was_skipped(run, cell) else "ready_for_review"
        elif index == at:
            status = checkpoint.status
        else:
            status = "pending"
        attempts = history.requests_made(run.records, jobs_of(run, cell))
        states.append(CellState(cell.id, status, attempts))
    return states


def candidate(run: Run) -> tuple[str, str]:
    """The trees before and after: the completed change, or else the best that there is so far."""
    checkpoint = run.checkpoint
    if checkpoint.completion:
        completion = run.records.read(COMPLETION, Completion)
        return completion.snapshot, completion.tree
    tree = checkpoint.snapshot
    for cell in cells_of(run):
        job = _latest_job_from(run, cell, tree)
        if job is None:
            break
        attempts = history.attempts_of(run.records, job)
        leader = best(attempts)
        if attempts and attempts[-1].outcome.by_agent and not (leader and leader.passed):
            return checkpoint.snapshot, attempts[-1].outcome.tree
        if not leader or not leader.verdict:
            break
        tree = leader.verdict.tree
    return checkpoint.snapshot, tree


def whole_change(root: Root, run: Run) -> list[tuple[Tree, Tree, Change]]:
    """`candidate` with all that it brings along. Each file is compared with the tree before its first change."""
    end = candidate(run)[1]
    files = []
    seen: set[str] = set()
    for each in (*brought_along(root, run), run):
        start, its_end = candidate(each)
        before = root.tree(start)
        after, paths = before.at(end), set(before.at(its_end).changed_from(before)) - seen
        seen |= paths
        files += [(before, after, change) for change in after.changes_from(before) if change.path in paths]
    return sorted(files, key=lambda file: file[2].path)


def patch_of(root: Root, run: Run, own: bool) -> bytes:
    """With all that it brings along, unless `own`."""
    if own or not brought_along(root, run):
        return root.store.patch(*candidate(run))
    files = whole_change(root, run)
    return b"".join(root.store.patch(old.id, new.id, change.path) for old, new, change in files)


def verified_patch(root: Root, run: Run) -> bytes:
    verified = last_verified(run)
    if verified is None:
        raise Failed(f"{run.name} has never completed, so it has no verified patch.")
    return root.store.patch(verified.snapshot, verified.tree)


def _latest_job_from(run: Run, cell: Cell, tree: str) -> JobFolder | None:
    latest = None
    for job in jobs_of(run, cell):
        if run.records.read(job.record, history.JobRecord).start == tree:
            latest = job
    return latest


def waited_for(run: Run) -> list[str]:
    """The questions that it has stopped for, and those that it may stop for at its end."""
    gone_on_from = [] if run.checkpoint.completion else [question.id for question in assumed(run)]
    return list(dict.fromkeys([*run.checkpoint.waiting_on, *gone_on_from]))


def questions(run: Run) -> list[Question]:
    """One that the run no longer waits for, as after an edit to the manifest, is left out unless answered."""
    posted, answerable = run.questions.posted_answers(), waited_for(run)
    found = []
    for question in run.questions.all():
        answer = posted.get(question.id) or run.questions.answer(question)
        if answer is None and question.id not in answerable:
            continue
        found.append(Question(question.id, question.text, answer, list(question.choices)))
    return found


def result_of(root: Root, run: Run) -> Result:
    checkpoint = run.checkpoint
    concerns: list[Concern] = []
    brought = brought_along(root, run)
    would_write: set[str] = set()
    removed: list[str] = []
    if checkpoint.completion:
        changed = [file.path for file in run.completion().files]
        concerns = concerns_with(run, brought)
        for each in (*brought, run):
            completion = each.records.read(COMPLETION, Completion)
            would_write.update(file.path for file in completion.files)
            removed += removed_by(root, completion)
    else:
        changed = [change.path for change in root.store.changes(*candidate(run))]
    baseline = run.records.find(BASELINE, Baseline) or Baseline(None)
    acceptance = run.records.find(ACCEPTANCE, Acceptance)
    verdict = final_verdict(run) if checkpoint.completion else None
    result = Result(
        status=checkpoint.status,
        reason=with_way_back(run, checkpoint.reason) if checkpoint.reason else sum_up(concerns),
        name=run.name,
        run_dir=portable(run.folder, root.path),
        manifest=checkpoint.goal.manifest,
        phase=str(checkpoint.phase),
        strategy=history.strategy_used(run, cells_of(run)),
        changed=changed,
        needs=[need.name for need in checkpoint.needs],
        committed=OnBranch(committed.branch, committed.commit) if (committed := run.committed) else None,
        brings=[ancestor.name for ancestor in brought],
        would_write=sorted(would_write),
        removed=list(dict.fromkeys(removed)),
        intent=acceptance.intent if acceptance else None,
        unproven=bool(concerns),
        concerns=concerns,
        has_verified_patch=bool(checkpoint.completion or checkpoint.verified),
        chain=[ancestor.name for ancestor in run_chain(run)],
        cells=_cell_states(run),
        questions=questions(run),
        hints=[Hint(text, seen) for text, seen in history.hints_and_whether_seen(run)],
        already_failing=baseline.already_failing,
        still_failing=verdict.still_failing(baseline) if verdict else [],
        flaky=list((verdict or baseline).flaky),
        measures=[each.measured for each in verdict.findings if each.measured] if verdict else [],
        behaviour=verdict.behaviour if verdict else None,
        usage=history.usage(run.records),
    )
    return with_presence(root, run, result)


def final_verdict(run: Run) -> Verdict:
    """Of a completed run."""
    return run.records.read(run.records.read(ACCEPTED, Accepted).verification, Verdict)


def removed_by(root: Root, completion: Completion) -> tuple[str, ...]:
    if completion.removed is not None:
        return completion.removed
    from hornet_pipeline.checks.losses import Losses

    snapshot = root.tree(completion.snapshot)
    return Losses(snapshot, snapshot.at(completion.tree)).labels()


def with_presence(root: Root, run: Run, result: Result) -> Result:
    """Sets the fields that the user's files decide."""
    presence = presence_of(root, run)
    return replace(result, applied=presence is not Presence.ABSENT, edited_since=presence is Presence.EDITED)


def with_rivals(run: Run, reason: str) -> str:
    """For a run that had completed, and has failed on top of the results that it clashed with."""
    saved = run.checkpoint
    rivals = [need.name for need in saved.needs if need.cause == "clash"]
    if not rivals or not saved.verified or EXIT_CODES[saved.status] != Failed.exit_code:
        return reason
    return (
        f"{reason}\nIts first result does not go with {some(rivals)}. To keep this goal instead, take that one out "
        f"of the build, remove its run (hornet clean --force {shlex.quote(rivals[0])}), and build again."
    )


def with_way_back(run: Run, reason: str) -> str:
    """Why a run stopped, and how to get the result that it had before."""
    checkpoint = run.checkpoint
    if checkpoint.completion or not checkpoint.verified:
        return reason
    reason = with_rivals(run, reason)
    reason += f"\nThe last verified patch is kept. To print it: hornet diff {run.name} --verified"
    if has_failed_force(checkpoint):
        reason += f"\nTo go back to it: hornet build {shlex.quote(checkpoint.goal.manifest)}"
    return reason


def state(root: Root, run: Run) -> Result:
    """The result, and what goes on around the run now."""
    result = result_or_damage(root, run)
    if result.has_evidence:
        outdated = is_outdated(root, run) or (bool(result.needs) and has_new_base(root, run))
        result = result.with_extras(running=root.is_held(run), outdated=outdated)
    if result.is_being_built:
        return replace(result, reason=f"Running, at step {result.phase}.")
    return result


def result_or_damage(root: Root, run: Run) -> Result:
    try:
        return result_of(root, run)
    except NeedsInspection as error:
        return brief_result(root, run, error.status, str(error))


def brief_result(root: Root, run: Run, status: str, reason: str) -> Result:
    """For a run whose evidence cannot say more."""
    return Result(status=status, reason=reason, name=run.name, run_dir=portable(run.folder, root.path))


def file_index(run: Run) -> list[ChangedFile]:
    """Each file that the run or an ancestor changed, with the cell and the revision that last did."""
    files = {}
    for revision in run_chain(run):
        if not revision.checkpoint.completion:
            continue
        for file in revision.completion().files:
            files[file.path] = ChangedFile(file.path, file.sha256, file.cell, revision.name)
    return [files[path] for path in sorted(files)]


def refresh(root: Root, run: Run) -> None:
    """Views are a convenience, so failing to write one stops nothing."""
    with suppress(OSError, HornetError):
        if run.records.exists(CHECKPOINT):
            run.records.replace(STATUS_VIEW, result_or_damage(root, run).as_json(), keep_old=False)
            run.records.replace(FILES_VIEW, {"files": to_json(file_index(run))}, keep_old=False)
