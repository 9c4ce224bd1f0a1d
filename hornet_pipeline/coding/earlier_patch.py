"""What the model made of a goal or a task before the user reworded it."""

from dataclasses import dataclass

from hornet_pipeline.coding import history
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import best
from hornet_pipeline.coding.history import JobRecord
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.run import Run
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


def earlier_patch(run: Run, assignment: Assignment, job: JobFolder) -> EarlierPatch | None:
    """The same for as long as the job lasts: only the jobs before it count."""
    records, goal, cell, tree = run.records, assignment.goal, assignment.cell, assignment.start
    older = [folder for folder in history.all_jobs(records) if folder.number < job.number]
    if not older or _has_moved_on(run, cell.task, job, older):
        return None
    # A manifest's cells keep their ids from one wording to the next. A plan's do not.
    present: set[str] = set()
    for each in goal.cells:
        present |= history.wordings_of(run, each.task)
    own = [folder for folder in older if folder.cell == cell.id and folder.wording not in present]
    if goal.cells and own:
        return _last_finished(records, tree, own) or _best_attempt(records, tree, own)
    return _of_whole_goal(run, tree, older)


def is_in_the_code(run: Run, start: Tree, patch: EarlierPatch) -> bool:
    """The user may have applied it before rewording."""
    checkpoint = run.checkpoint
    if patch.is_verified and checkpoint.applied and checkpoint.applied.wordings:
        applied = start.at(checkpoint.applied.after)
        if _has(applied, patch):
            return True
    return _has(start, patch)


def _has(tree: Tree, patch: EarlierPatch) -> bool:
    return all(tree.entry(change.path) == change.after for change in patch.after.changes_from(patch.before))


def _has_moved_on(run: Run, task: str, job: JobFolder, older: list[JobFolder]) -> bool:
    """These very words have had a result already, or --force has asked for a clean start on them."""
    same_words = history.wordings_of(run, task)
    for folder in older:
        if folder.wording not in same_words:
            continue
        if folder.wording != job.wording or run.records.exists(folder.changes):
            return True
    return False


def _of_whole_goal(run: Run, tree: Tree, older: list[JobFolder]) -> EarlierPatch | None:
    records = run.records
    verified = run.checkpoint.verified
    if verified:
        if verified.wording[0] == words(run.checkpoint.goal.text):
            return None
        return EarlierPatch(tree.at(verified.snapshot), tree.at(verified.tree), is_verified=True)
    reworded = []
    for folder in older:
        if folder.wording not in history.wordings_of(run, records.read(folder.record, JobRecord).task):
            reworded.append(folder)
    patch = _best_attempt(records, tree, reworded)
    if patch is None:
        return None
    start = patch.before.id
    for folder in reversed(reworded):  # the cells before it belong to the same attempt
        changes = records.find(folder.changes, _Changes)
        if changes and changes.tree == start:
            start = changes.start
    return EarlierPatch(tree.at(start), patch.after, is_verified=False)


def _last_finished(records: Records, tree: Tree, folders: list[JobFolder]) -> EarlierPatch | None:
    for folder in reversed(folders):
        changes = records.find(folder.changes, _Changes)
        if changes and changes.tree != changes.start:
            return EarlierPatch(tree.at(changes.start), tree.at(changes.tree), is_verified=True)
    return None


def _best_attempt(records: Records, tree: Tree, folders: list[JobFolder]) -> EarlierPatch | None:
    """Of the latest job that changed anything."""
    for folder in reversed(folders):
        start = records.read(folder.record, JobRecord).start
        leader = best(history.attempts_of(records, folder))
        if leader and leader.outcome.tree != start:
            return EarlierPatch(tree.at(start), tree.at(leader.outcome.tree), is_verified=False)
    return None
