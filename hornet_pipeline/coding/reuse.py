"""Paid-for work is never bought twice: a new job first tries what earlier jobs of its wording got."""

from collections.abc import Iterator

from hornet_pipeline.coding.history import Exchange, JobRecord, Outcome, attempts_of
from hornet_pipeline.coding.job import Job
from hornet_pipeline.edits.actions import ToolUse
from hornet_pipeline.languages.python.merge import merge_definitions
from hornet_pipeline.source.merge import merge
from hornet_pipeline.source.tree import Tree

_IN_SOURCE = "(already applied)"


def reusable_work(job: Job, rejected: frozenset[str]) -> Iterator[Outcome]:
    """Lazily, so that nothing more is tried once one has passed. `rejected` trees failed the final check."""
    applied = job.session.run.checkpoint.applied
    done = {attempt.outcome.origin for attempt in job.attempts}
    if applied and job.session.wording(job.cell) in applied.wordings and _IN_SOURCE not in done:
        outcome = Outcome("candidate", _IN_SOURCE, carried=True)
        if not job.criteria.final or job.start.id not in (job.session.snapshot.id, *rejected):
            yield job.tried(outcome, job.start)
    for origin, base, work in _saved(job):
        if origin in done:
            continue
        done.add(origin)
        outcome = Outcome("candidate", origin, carried=True)
        if isinstance(work, tuple):
            # A command may not be harmless to repeat, and its old output may no longer be true.
            if uses := tuple(use for use in work if use.tool != "RUN"):
                yield job.looked(outcome, uses, job.start)
            continue
        tree = merge(base, work, job.start, merge_definitions)
        if (
            not isinstance(tree, Tree)
            or tree.id in rejected
            or any(a.outcome.tree == tree.id for a in job.attempts)
        ):
            continue
        # The user may have made one cell's change by hand. A goal as a whole must still change something.
        is_empty = work == base or (job.criteria.final and tree == job.session.snapshot)
        if tree == job.start and is_empty and not job.is_planned:
            continue
        if all(map(job.scope.permits, tree.changed_from(job.start))):
            job.session.note("Trying a saved change again, with no request.")
            yield job.tried(outcome, tree)


def _saved(job: Job) -> list[tuple[str, Tree, Tree | tuple[ToolUse, ...]]]:
    """Each reply's origin, the tree that its job began with, and what it came to. Those that passed come first."""
    passed: list[tuple[str, Tree, Tree | tuple[ToolUse, ...]]] = []
    others = passed.copy()
    for folder in job.earlier:
        base = job.start.at(job.records.read(f"{folder}/job.json", JobRecord).start)
        attempts = attempts_of(job.records, folder)
        settled = set()
        for attempt in attempts:
            outcome, verdict = attempt.outcome, attempt.verdict
            if outcome.origin == _IN_SOURCE:
                continue
            if verdict and verdict.passed:
                passed.insert(
                    len(passed) if verdict.matches_inputs else 0,
                    (outcome.origin, base, base.at(verdict.tree)),
                )
            elif outcome.kind == "candidate" and outcome.tree:
                others.append((outcome.origin, base, base.at(outcome.tree)))
            elif outcome.looks:
                others.append((outcome.origin, base, tuple(look.use for look in outcome.looks)))
            if outcome.kind != "refused":
                settled.add(outcome.origin)
        # A reply that a kill left unread, or that was refused under a narrower `files`.
        for name in job.records.names(f"{folder}/attempts/*.json"):
            work = None if name in settled else job.read(job.records.read(name, Exchange))[0]
            if isinstance(work, Tree) or (isinstance(work, tuple) and int(name[-9:-5]) > len(attempts)):
                others.append((name, base, work))
    # Of a reply that was carried before, the newest form is nearest to the present tree.
    return passed + list({origin: (origin, base, work) for origin, base, work in others}.values())
