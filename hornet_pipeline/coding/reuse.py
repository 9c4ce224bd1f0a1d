"""Paid-for work is never bought twice: a new job first tries what earlier jobs of its wording got."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from hornet_pipeline.checks.environment.locks import without_locks
from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import Attempt, Outcome, SavedReply
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.candidates import add_candidate
from hornet_pipeline.coding.direct_replies import DirectReplies
from hornet_pipeline.coding.history import JobRecord
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.reading import read_saved_reply
from hornet_pipeline.coding.session import Session
from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.edits.recorded import DroppedLines, ToolUse
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.source.tree import Tree

_IN_SOURCE = SavedReply("(already applied)")
"""Stands for a cell's change that the user has applied."""
_UPGRADED = SavedReply("(raised by Hornet)")
"""Stands for the new versions with no further change, which may be all that a cell of an upgrade needs."""
_WORKING_COPY = SavedReply("(working copy)")
"""Stands for what an agent had done and not finished."""


@dataclass(frozen=True)
class _SavedWork:
    reply: SavedReply
    base: Tree
    """The tree that its job began with."""
    tree: Tree
    uses: tuple[ToolUse, ...] = ()
    dropped: tuple[DroppedLines, ...] = ()
    """Those that no earlier outcome records."""


class Reuse:
    """Hands a job the saved work one piece at a time, so that nothing more is tried once one has passed."""

    def __init__(self, session: Session, job: Job, budget: Budget) -> None:
        self._session = session
        self._assignment = job.assignment
        self._job = job
        self._replies = DirectReplies(session, job, budget)

    def add_next(self) -> bool:
        """Adds one attempt to the job. False when there is nothing left to add."""
        session, job = self._session, self._job
        done = {attempt.outcome.reply for attempt in job.attempts}
        if _IN_SOURCE not in done and self._may_be_in_source():
            add_candidate(session.checker, job, self._outcome(_IN_SOURCE, job.start))
            return True
        if _UPGRADED not in done and session.goal.upgrade:
            add_candidate(session.checker, job, self._outcome(_UPGRADED, self._upgraded()))
            return True
        for work in self._untried:
            if work.reply in done:
                continue
            # A command may not be harmless to repeat, and its old output may no longer be true.
            uses = tuple(use for use in work.uses if use.tool != "RUN")
            if uses:
                self._replies.use_tools(self._outcome(work.reply, job.start), job.start, uses)
                return True
            tree = None if work.uses else self._moved_to_start(work)
            if tree:
                session.note("Trying a saved change again, with no request.")
                outcome = replace(self._outcome(work.reply, tree), dropped=work.dropped)
                add_candidate(session.checker, job, outcome)
                return True
        if _WORKING_COPY not in done and self._working_copy and not job.attempt_tree.agent_turns():
            session.note("The agent goes on with its earlier work.")
            job.add(
                replace(self._outcome(_WORKING_COPY, self._working_copy), kind="worked", strategy="agent")
            )
            return True
        return False

    def _upgraded(self) -> Tree:
        from hornet_pipeline.checks.environment.raising import raise_versions

        session = self._session
        return raise_versions(self._job.start, session.checker.environments.lists, session.goal.upgrade)[0]

    @cached_property
    def _working_copy(self) -> Tree | None:
        """It is not judged, since checks cannot tell that work is unfinished."""
        job = self._job
        for folder in reversed(job.earlier):
            base = job.start.at(job.records.read(folder.record, JobRecord).start)
            for attempt in reversed(history.attempts_of(job.records, folder)):
                if attempt.outcome.by_agent:
                    tree = merge_trees(base, base.at(attempt.outcome.tree), job.start)
                    if isinstance(tree, Conflict):
                        return None
                    kept = [path for path in tree.changed_from(job.start) if self._is_in_scope(path, tree)]
                    contents = {path: tree.content(path) for path in kept}
                    return job.start.with_contents(contents) if kept else None
        return None

    def _is_in_scope(self, path: str, tree: Tree) -> bool:
        assignment = self._assignment
        return assignment.scope.allows(path, tree) and not assignment.is_private(assignment.start, path)

    def _outcome(self, reply: SavedReply, tree: Tree) -> Outcome:
        return Outcome(
            self._job.next_id, None, "candidate", tree.id, reply.origin, reply.sample, carried=True
        )

    def _may_be_in_source(self) -> bool:
        session, assignment = self._session, self._assignment
        applied = session.run.checkpoint.applied
        if applied is None or session.wording(assignment.cell) not in applied.wordings:
            return False
        known_to_fail = (assignment.snapshot.id, *assignment.rejected)
        return not assignment.criteria.final or assignment.start.id not in known_to_fail

    def _moved_to_start(self, work: _SavedWork) -> Tree | None:
        """The saved change on this job's starting tree, if it is worth judging there."""
        assignment, job = self._assignment, self._job
        tree = merge_trees(work.base, work.tree, job.start, is_a_draft=True)
        if isinstance(tree, Conflict) or tree.id in assignment.rejected or job.candidate_with(tree.id):
            return None
        # The user may have made one cell's change by hand. A goal as a whole must still change something.
        is_empty = work.tree == work.base or (assignment.criteria.final and tree == assignment.snapshot)
        if tree == job.start and is_empty and not assignment.is_planned:
            return None
        if not all(
            self._is_in_scope(path, tree) for path in without_locks(job.start, tree.changed_from(job.start))
        ):
            return None
        return tree

    @cached_property
    def _untried(self) -> Iterator[_SavedWork]:
        """What passed comes first, the newest at the front."""
        job = self._job
        passed: list[_SavedWork] = []
        # Of a reply that was carried before, the newest form is nearest to the present tree.
        others: dict[SavedReply, _SavedWork] = {}
        for folder in job.earlier:
            base = job.start.at(job.records.read(folder.record, JobRecord).start)
            attempts = history.attempts_of(job.records, folder)
            for attempt in attempts:
                outcome = attempt.outcome
                if outcome.reply == _IN_SOURCE:
                    continue
                uses = tuple(result.use for result in outcome.tool_results if outcome.kind == "looked")
                work = _SavedWork(outcome.reply, base, base.at(outcome.tree), uses)
                if attempt.passed:
                    passed.insert(len(passed) if attempt.is_hard_coded else 0, work)
                elif outcome.kind == "candidate" or uses:
                    others[work.reply] = work
            for work in self._unused_replies(folder, base, attempts):
                others[work.reply] = work
        first_forms: dict[SavedReply, _SavedWork] = {}
        for work in (*passed, *others.values()):
            first_forms.setdefault(work.reply, work)
        return iter(first_forms.values())

    def _unused_replies(self, folder: JobFolder, base: Tree, attempts: list[Attempt]) -> Iterator[_SavedWork]:
        """Those that a kill left unread, and edits that were refused under a narrower `files`."""
        job = self._job
        kinds = {attempt.outcome.reply: attempt.outcome.kind for attempt in attempts}
        for reply in history.replies_of(job.records, folder):
            if kinds.get(reply, "refused") != "refused":
                continue
            exchange = job.exchange(reply.origin)
            if exchange.context is None or exchange.context.conversation:
                continue
            reading = read_saved_reply(exchange, reply.sample, self._assignment)
            uses = reading.uses if reading.tree.id == exchange.context.base else ()
            if reading.refusal is None and not (uses and reply in kinds):
                yield _SavedWork(reply, base, reading.tree, uses, reading.dropped)
