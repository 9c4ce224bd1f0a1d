"""What the user has said about a goal besides its manifest, as a request shows it.

That is the goals which it revises, its patch from before a rewording, and hints. A paragraph's text depends
only on its subject and on `room`, so a kept conversation can tell which it holds already. When hints
need the room, whole paragraphs give way.
"""

from dataclasses import dataclass
from functools import lru_cache

from hornet_pipeline.checks.environment.locks import without_locks
from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import best
from hornet_pipeline.coding.history import JobRecord
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.session import Session, goal_wording
from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.rendering import render
from hornet_pipeline.source.tree import Tree

_LATEST_FEEDBACK = 3
"""Of a long chain, so many revisions are shown besides the goal that it began with."""
_LEAST_DIFF = 200
_MOST_FILES = 20
_LEAST_SHARE = 200
"""Fewer characters of a file's diff say nothing."""


def guidance(session: Session, job: Job, room: int) -> list[str]:
    """Paragraphs, oldest first, of about `room` characters in all."""
    for_diffs = room // 2
    for_rewording = for_diffs // 2 if session.run.checkpoint.revises else for_diffs
    reworded = _reworded(session.run, job, for_rewording)
    revised = _revised(session, room // 6, for_diffs - _size(reworded))
    return _with_hints(session, [*revised, *reworded], room)


def guidance_for_roles(session: Session, room: int) -> list[str]:
    """For the planner and the verifier, whose work must not lean on an earlier patch for the same goal."""
    return _with_hints(session, _revised(session, room // 6, room // 2), room)


def _size(paragraphs: list[str]) -> int:
    return sum(map(len, paragraphs))


def _revised(session: Session, for_goals: int, for_diffs: int) -> list[str]:
    """Each revised goal, and its diff. The nearest has the first claim on the room for diffs."""
    chain = session.run.checkpoint.revises
    shown = [*chain[:1], *chain[1:][-_LATEST_FEEDBACK:]]
    paragraphs: list[str] = []
    for revised in reversed(shown):
        most = for_goals // len(shown)
        own = [render("prompts/guidance/revised_goal.j2", revised=revised, most=most)]
        if for_diffs >= _LEAST_DIFF:
            before, after = session.snapshot.at(revised.before), session.snapshot.at(revised.after)
            patch = _show_patch(before, after, for_diffs)
            own.append(render("prompts/guidance/revised_diff.j2", revised=revised, patch=patch))
            for_diffs -= len(own[-1])
        paragraphs = own + paragraphs
    return paragraphs


def _reworded(run: Run, job: Job, room: int) -> list[str]:
    if room < _LEAST_DIFF:
        return []
    if outdated := _on_older_code(job):
        patch = _show_patch(outdated.before, outdated.after, room)
        return [render("prompts/guidance/outdated_patch.j2", patch=patch)]
    earlier = _earlier_patch(run, job)
    if earlier is None:
        return []
    paragraph = render(
        "prompts/guidance/earlier_patch.j2",
        patch=_show_patch(earlier.before, earlier.after, room),
        is_verified=earlier.is_verified,
        is_in_the_code=_is_in_the_code(run, job.start, earlier),
    )
    return [paragraph]


def _with_hints(session: Session, background: list[str], room: int) -> list[str]:
    hints = _hints(session, room)
    kept = list(background)
    while hints and kept and _size(kept) + _size(hints) > room:
        kept.remove(max(kept, key=len))
    return kept + hints


def _hints(session: Session, room: int) -> list[str]:
    """The newest that fit, and at least one. All stay within reach of READ."""
    wording = goal_wording(session.goal)
    paragraphs: list[str] = []
    for hint in reversed(session.run.hints.taken()):
        is_current = hint.wording == wording
        paragraph = render("prompts/guidance/hint.j2", hint=hint, is_current=is_current, most=room)
        if paragraphs and _size(paragraphs) + len(paragraph) > room:
            return [render("prompts/guidance/older_hints.j2"), *paragraphs]
        paragraphs.insert(0, paragraph)
    return paragraphs


@dataclass(frozen=True)
class _EarlierPatch:
    """What the model made of a goal or a task before the user reworded it, or the code moved on."""

    before: Tree
    after: Tree
    is_verified: bool
    """Otherwise it is the best attempt of a build that did not complete."""


@dataclass(frozen=True)
class _Changes:
    """The part of a finished job's changes.json that says which trees they lie between."""

    start: str
    tree: str


def _on_older_code(job: Job) -> _EarlierPatch | None:
    """The cell's last result, if it no longer merges. One that does is tried as it is."""
    patch = _last_finished(job.records, job.start, job.earlier)
    if patch and isinstance(merge_trees(patch.before, patch.after, job.start, is_a_draft=True), Conflict):
        return patch
    return None


def _earlier_patch(run: Run, job: Job) -> _EarlierPatch | None:
    """The same for as long as the job lasts: only the jobs before it count."""
    records, goal, cell, tree = run.records, job.assignment.goal, job.assignment.cell, job.start
    older = [folder for folder in history.all_jobs(records) if folder.number < job.folder.number]
    if not older or _has_moved_on(run, cell.task, job.folder, older):
        return None
    # A manifest's cells keep their ids from one wording to the next. A plan's do not.
    present: set[str] = set()
    for each in goal.cells:
        present |= history.wordings_of(run, each.task)
    own = [folder for folder in older if folder.cell == cell.id and folder.wording not in present]
    if goal.cells and own:
        return _last_finished(records, tree, own) or _best_attempt(records, tree, own)
    return _of_whole_goal(run, tree, older)


def _is_in_the_code(run: Run, start: Tree, patch: _EarlierPatch) -> bool:
    """The user may have applied it before rewording."""
    checkpoint = run.checkpoint
    if patch.is_verified and checkpoint.applied and checkpoint.applied.wordings:
        applied = start.at(checkpoint.applied.after)
        if _has(applied, patch):
            return True
    return _has(start, patch)


def _has(tree: Tree, patch: _EarlierPatch) -> bool:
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


def _of_whole_goal(run: Run, tree: Tree, older: list[JobFolder]) -> _EarlierPatch | None:
    records = run.records
    verified = run.checkpoint.verified
    if verified:
        if verified.wording[0] == words(run.checkpoint.goal.text):
            return None
        return _EarlierPatch(tree.at(verified.snapshot), tree.at(verified.tree), is_verified=True)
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
    return _EarlierPatch(tree.at(start), patch.after, is_verified=False)


def _last_finished(records: Records, tree: Tree, folders: list[JobFolder]) -> _EarlierPatch | None:
    for folder in reversed(folders):
        changes = records.find(folder.changes, _Changes)
        if changes and changes.tree != changes.start:
            return _EarlierPatch(tree.at(changes.start), tree.at(changes.tree), is_verified=True)
    return None


def _best_attempt(records: Records, tree: Tree, folders: list[JobFolder]) -> _EarlierPatch | None:
    """Of the latest job that changed anything."""
    for folder in reversed(folders):
        start = records.read(folder.record, JobRecord).start
        leader = best(history.attempts_of(records, folder))
        if leader and leader.outcome.tree != start:
            return _EarlierPatch(tree.at(start), tree.at(leader.outcome.tree), is_verified=False)
    return None


@dataclass(frozen=True)
class _ShownPatch:
    diff: Block
    incomplete: tuple[str, ...]
    """The changed files that the diff shows in part, or not at all."""


@lru_cache(maxsize=32)  # a prompt is drafted at several sizes
def _show_patch(before: Tree, after: Tree, room: int) -> _ShownPatch:
    """Each file gets an even share, so one generated file cannot crowd out the rest."""
    changed = without_locks(before, after.changed_from(before))
    whole = {}
    for path in changed[: max(1, min(_MOST_FILES, room // _LEAST_SHARE))]:
        if _is_text(before, path) and _is_text(after, path):
            whole[path] = _diff(before, after, path)
    shown = {}
    # Small diffs first, so that what they leave goes to the large ones.
    for index, path in enumerate(sorted(whole, key=lambda path: len(whole[path]))):
        shown[path] = _first_lines(whole[path], room // (len(whole) - index))
        room -= len(shown[path])
    text = "".join(shown[path] for path in whole)
    incomplete = [path for path in changed if not shown.get(path) or shown[path] != whole[path]]
    return _ShownPatch(Block("", text.removesuffix("\n")), tuple(incomplete))


def _is_text(tree: Tree, path: str) -> bool:
    return tree.entry(path) is None or tree.text(path) is not None


def _diff(before: Tree, after: Tree, path: str) -> str:
    """Without git's lines of modes and hashes."""
    patch = after.store.patch(before.id, after.id, path).decode(errors="replace")
    _, start, rest = patch.replace("\r\n", "\n").partition("\n--- ")
    return start.lstrip("\n") + rest


def _first_lines(diff: str, room: int) -> str:
    if len(diff) <= room:
        return diff
    kept = diff[: diff.rfind("\n", 0, max(room, 0)) + 1]
    body = kept.partition("\n@@")[2]
    has_a_change = "\n+" in body or "\n-" in body
    return kept if has_a_change else ""
