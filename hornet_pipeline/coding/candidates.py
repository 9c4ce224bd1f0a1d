"""A source tree that is offered as a cell's result: it is tidied, recorded, and then judged."""

from contextlib import suppress
from dataclasses import replace

from hornet_pipeline.checks.checker import Checker, MoreCalls
from hornet_pipeline.checks.commands import CommandRunner, script_environment
from hornet_pipeline.checks.environment.locks import is_made_by_a_tool
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.losses import Losses, described
from hornet_pipeline.coding.attempts import Attempt, Outcome
from hornet_pipeline.coding.job import Job
from hornet_pipeline.events import Note
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.intent import Form, Intent
from hornet_pipeline.source.kinds import lists_dependencies
from hornet_pipeline.source.scope import Scope, matches
from hornet_pipeline.source.store import EXECUTABLE, LINK, Content
from hornet_pipeline.source.text import Unstorable, shown, stored
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult


def add_candidate(checker: Checker, job: Job, outcome: Outcome) -> None:
    """One that was seen before shares the first one's verdict."""
    assignment, start = job.assignment, job.start
    written = start.at(outcome.tree)
    label = f"{job.folder.outcomes.at(outcome.id)}:format"
    tree = formatted(checker, assignment.scope, start, written, label)
    if tree != written:
        outcome = replace(outcome, formatted=tree.changed_from(written))
        checker.report(Note(f"Formatted: {', '.join(outcome.formatted)}"))

    tree = _with_locks(checker, assignment.scope, tree)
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


def judge_candidate(
    checker: Checker, job: Job, attempt: Attempt, more_calls: MoreCalls | None = None
) -> None:
    name, tree = attempt.outcome.verification, job.tree_of(attempt)
    assert name
    # Since the cell began, the model may have said that a planned file is not needed.
    criteria = replace(job.assignment.criteria_for(tree), deliverables=checker.deliverables())
    verdict = checker.judge(tree, criteria, name, with_concerns=True, cached=True, more_calls=more_calls)
    job.add_verdict(name, verdict)


def _with_locks(checker: Checker, scope: Scope, tree: Tree) -> Tree:
    """Locks follow their lists: also back, when a later attempt takes a change of the list back."""
    snapshot = checker.snapshot
    changed = tree.changed_from(snapshot)
    if not any(map(lists_dependencies, changed)):
        return tree
    not_the_models = [
        path for path in changed if is_made_by_a_tool(snapshot, path) and not scope.allows(path, tree)
    ]
    updated = checker.environments.with_locks(
        tree.with_contents({path: snapshot.content(path) for path in not_the_models})
    )
    left = [path for path in updated.changed_from(tree) if matches(scope.barred, path)]
    return updated.with_contents({path: snapshot.content(path) for path in left})


def _with_form_kept(start: Tree, tree: Tree, intent: Intent) -> Tree:
    """`tree`, with the modes and line ends of `start`, unless the intent allows a change or nothing else changes."""
    renames = tree.renames_from(start)
    kept: dict[str, Content | None] = {}
    for path in tree.changed_from(start):
        old, new = start.content(renames.get(path, path)), tree.content(path)
        if not old or not new or LINK in (old.mode, new.mode):
            continue
        mode, data = new.mode, new.data
        if old.mode == EXECUTABLE and not intent.allows(Form.FILE_MODE, path):
            mode = EXECUTABLE
        if _line_ends(old.data) != _line_ends(data) and not intent.allows(Form.LINE_ENDS, path):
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


def formatted(checker: Checker, scope: Scope, start: Tree, candidate: Tree, label: str) -> Tree:
    """The candidate, with what the commands make of the files in which it differs from `start`.

    The `format` commands only ever tidy a candidate, so their failure is never the model's.
    """
    if not checker.goal.format or candidate == start:
        return candidate
    own = [path for path in candidate.changed_from(start) if candidate.entry(path)]
    commands = checker.commands(label, cached=True)
    tree = candidate
    for line in checker.goal.format:
        result = commands.run_for_changes(tree, line, script_environment(), services=False)
        if not result.succeeded:
            checker.report(Note(f"Not formatted: {failure_of(commands, line, result)}"))
            continue
        tidied = _with_changes(tree, result, own, scope)
        if deeds := [deed for _, deed in described(Losses(tree, tidied).unasked(Intent()))]:
            checker.report(Note(f"Not formatted: `{line}` {deeds[0]}."))
        else:
            tree = tidied
    # A candidate that formatting takes back is judged as what the model wrote.
    return candidate if tree == start else tree


def _with_changes(tree: Tree, result: CommandResult, paths: list[str], scope: Scope) -> Tree:
    contents = result.contents(tree)
    for path in paths:
        changed = contents.get(path)
        if changed is None:
            continue
        text = shown(path, changed.data)
        if text is None or language_of(path).broken_by(path, tree.text(path) or "", text):
            continue
        tidied = tree.with_files({path: changed.data})
        # A test file that may only be added to must keep its old lines.
        if scope.allows(path, tidied):
            tree = tidied
    return tree


def failure_of(commands: CommandRunner, line: str, result: CommandResult) -> str:
    how = commands.why_stopped(result) or f"exited with {result.exit}"
    return f"`{line}` {how}.\n{summarize(result.output, 300)}".rstrip()
