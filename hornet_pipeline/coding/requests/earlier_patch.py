"""What the model made of a goal or a task before the user reworded it."""

from dataclasses import dataclass

from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import best
from hornet_pipeline.coding.history import JobRecord
from hornet_pipeline.coding.job import Job
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class EarlierPatch:
    before: Tree
    after: Tree
    is_verified: bool
    """Otherwise it is the best attempt of a build that did not complete."""


@dataclass(frozen=True)
class _Changes:
    """The part of a finished job's changes.json that says which trees they lie between."""

    start: str
    tree: str


def earlier_patch(job: Job) -> EarlierPatch | None:
    """The same for as long as the job lasts: only the jobs before it count."""
    run, goal = job.session.run, job.session.goal
    older = [folder for folder in history.all_jobs(job.records) if folder.number < job.folder.number]
    if not older or _has_moved_on(job, older):
        return None
    # A manifest's cells keep their ids from one wording to the next. A plan's do not.
    present: set[str] = set()
    for cell in goal.cells:
        present |= history.wordings_of(run, cell.task)
    own = [folder for folder in older if folder.cell == job.cell.id and folder.wording not in present]
    if goal.cells and own:
        return _last_finished(job, own) or _best_attempt(job, own)
    return _of_whole_goal(job, older)


def is_in_the_code(job: Job, patch: EarlierPatch) -> bool:
    """The user may have applied it before rewording."""
    checkpoint = job.session.run.checkpoint
    if patch.is_verified and checkpoint.applied and checkpoint.applied.wordings:
        applied = job.start.at(checkpoint.applied.after)
        if _has(applied, patch):
            return True
    return _has(job.start, patch)


def _has(tree: Tree, patch: EarlierPatch) -> bool:
    return all(tree.entry(change.path) == change.after for change in patch.after.changes_from(patch.before))


def _has_moved_on(job: Job, older: list[JobFolder]) -> bool:
    """These very words have had a result already, or --force has asked for a clean start on them."""
    same_words = history.wordings_of(job.session.run, job.cell.task)
    for folder in older:
        if folder.wording not in same_words:
            continue
        if folder.wording != job.folder.wording or job.records.exists(folder.changes):
            return True
    return False


def _of_whole_goal(job: Job, older: list[JobFolder]) -> EarlierPatch | None:
    run = job.session.run
    verified = run.checkpoint.verified
    if verified:
        if verified.wording[0] == words(job.session.goal.text):
            return None
        return EarlierPatch(job.start.at(verified.snapshot), job.start.at(verified.tree), is_verified=True)
    reworded = []
    for folder in older:
        if folder.wording not in history.wordings_of(run, job.records.read(folder.record, JobRecord).task):
            reworded.append(folder)
    patch = _best_attempt(job, reworded)
    if patch is None:
        return None
    start = patch.before.id
    for folder in reversed(reworded):  # the cells before it belong to the same attempt
        changes = job.records.find(folder.changes, _Changes)
        if changes and changes.tree == start:
            start = changes.start
    return EarlierPatch(job.start.at(start), patch.after, is_verified=False)


def _last_finished(job: Job, folders: list[JobFolder]) -> EarlierPatch | None:
    for folder in reversed(folders):
        changes = job.records.find(folder.changes, _Changes)
        if changes and changes.tree != changes.start:
            return EarlierPatch(job.start.at(changes.start), job.start.at(changes.tree), is_verified=True)
    return None


def _best_attempt(job: Job, folders: list[JobFolder]) -> EarlierPatch | None:
    """Of the latest job that changed anything."""
    for folder in reversed(folders):
        start = job.records.read(folder.record, JobRecord).start
        leader = best(history.attempts_of(job.records, folder))
        if leader and leader.outcome.tree != start:
            return EarlierPatch(job.start.at(start), job.start.at(leader.outcome.tree), is_verified=False)
    return None
