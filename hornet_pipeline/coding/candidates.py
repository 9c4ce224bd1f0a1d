"""A source tree that is offered as a cell's result: it is tidied, recorded, and then judged."""

from contextlib import suppress
from dataclasses import replace

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.coding import formatting
from hornet_pipeline.coding.attempts import Attempt, Outcome
from hornet_pipeline.coding.job import Job
from hornet_pipeline.events import Note
from hornet_pipeline.manifest.intent import Intent, Kept
from hornet_pipeline.source.store import EXECUTABLE, LINK, Content
from hornet_pipeline.source.text import Unstorable, shown, stored
from hornet_pipeline.source.tree import Tree


def add_candidate(checker: Checker, job: Job, outcome: Outcome) -> None:
    """One that was seen before shares the first one's verdict."""
    assignment, start = job.assignment, job.start
    written = start.at(outcome.tree)
    label = f"{job.folder.outcomes.at(outcome.id)}:format"
    tree = formatting.formatted(checker, assignment.scope, start, written, label)
    if tree != written:
        outcome = replace(outcome, formatted=tree.changed_from(written))
        checker.report(Note(f"Formatted: {', '.join(outcome.formatted)}"))

    kept = _with_form_kept(start, tree, assignment.criteria.intent)
    tried = job.candidate_with(kept.id)
    if not (tried and tried.failures):  # else the checks may want the other mode or line ends
        tree = kept

    outcome = replace(outcome, tree=tree.id)
    if twin := job.candidate_with(tree.id):
        checker.report(Note("The same candidate as before; not checked again."))
        job.add(replace(outcome, kind="duplicate", verification=twin.outcome.verification), twin.verdict)
    else:
        job.add(replace(outcome, kind="candidate", verification=job.folder.verdicts.at(outcome.id)))


def judge_candidate(checker: Checker, job: Job, attempt: Attempt) -> None:
    name, tree = attempt.outcome.verification, job.tree_of(attempt)
    assert name
    # Since the cell began, the model may have said that a planned file is not needed.
    criteria = replace(job.assignment.criteria_for(tree), deliverables=checker.deliverables())
    job.add_verdict(name, checker.judge(tree, criteria, name, with_concerns=True, cached=True))


def _with_form_kept(start: Tree, tree: Tree, intent: Intent) -> Tree:
    """`tree`, with the modes and line ends of `start`, unless the intent allows a change or nothing else changes."""
    renames = tree.renames_from(start)
    kept: dict[str, Content | None] = {}
    for path in tree.changed_from(start):
        old, new = start.content(renames.get(path, path)), tree.content(path)
        if not old or not new or LINK in (old.mode, new.mode):
            continue
        mode, data = new.mode, new.data
        if old.mode == EXECUTABLE and not intent.allows(Kept.FILE_MODE, path):
            mode = EXECUTABLE
        if _line_ends(old.data) != _line_ends(data) and not intent.allows(Kept.LINE_ENDS, path):
            data = _with_line_ends_of(old.data, path, data)
        if (mode, data) != (new.mode, new.data):
            kept[path] = Content(mode, data)
    restored = tree.with_contents(kept)
    return tree if restored == start else restored


def _line_ends(data: bytes) -> tuple[bool, bool]:
    """Whether it has CRLF, and whether it has LF alone."""
    crlf = data.count(b"\r\n")
    return crlf > 0, data.count(b"\n") > crlf


def _with_line_ends_of(old: bytes, path: str, new: bytes) -> bytes:
    text = shown(path, new)
    if text is None or shown(path, old) is None or b"\n" not in old:
        return new
    with suppress(Unstorable):
        restored = stored(path, old, text)
        if restored.splitlines() == new.splitlines():  # not if the encoding has changed too
            return restored
    return new
