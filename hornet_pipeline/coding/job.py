"""A job is the record of the attempts at one assignment. All that it holds can be read back from the run."""

from dataclasses import replace

from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.coding import history
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import (
    Attempt,
    AttemptTree,
    Exchange,
    Outcome,
    OutcomeKind,
    PromptContext,
    SavedReply,
)
from hornet_pipeline.concerns import Concern
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.source.tree import Tree


class Job:
    def __init__(
        self, records: Records, folder: JobFolder, assignment: Assignment, earlier: list[JobFolder]
    ) -> None:
        """`earlier` are the cell's other jobs, from when it had other checks or another starting tree."""
        self.records = records
        self.folder = folder
        self.assignment = assignment
        self.start = assignment.start
        self.earlier = earlier
        self.attempts = history.attempts_of(records, folder)
        self._replies = history.replies_of(records, folder)
        self._exchanges: dict[str, Exchange] = {}

    @property
    def attempt_tree(self) -> AttemptTree:
        applied = {attempt.outcome.reply for attempt in self.attempts}
        unapplied = [reply for reply in self._replies if reply not in applied]
        return AttemptTree(tuple(self.attempts), tuple(unapplied))

    @property
    def next_id(self) -> int:
        return len(self.attempts) + 1

    @property
    def next_exchange(self) -> str:
        """The record for the next reply. It has the number of the attempt that it will most likely become."""
        exchanges, number = self.folder.exchanges, self.next_id
        if self._replies:
            number = max(number, exchanges.number_of(self._replies[-1].origin) + 1)
        return exchanges.at(number)

    def attempt(self, attempt_id: int | None) -> Attempt | None:
        return self.attempts[attempt_id - 1] if attempt_id else None

    def tree_of(self, attempt: Attempt | None) -> Tree:
        """The source tree that it leaves. With no attempt, the starting tree."""
        return self.start.at(attempt.outcome.tree) if attempt else self.start

    def candidate_with(self, tree: str) -> Attempt | None:
        for attempt in self.attempts:
            if attempt.outcome.verification and attempt.outcome.tree == tree:
                return attempt
        return None

    def exchange(self, name: str) -> Exchange:
        if name not in self._exchanges:
            self._exchanges[name] = self.records.read(name, Exchange)
        return self._exchanges[name]

    def context_of(self, reply: SavedReply) -> PromptContext:
        context = self.exchange(reply.origin).context
        assert context, "only the planner, the verifier and the reviewer have none"
        return context

    def outcome_of(self, reply: SavedReply, kind: OutcomeKind, strategy: str) -> Outcome:
        """The next one, as it is before the reply has changed anything."""
        shown = self.context_of(reply)
        return Outcome(
            self.next_id, shown.parent, kind, shown.base, reply.origin, reply.sample, strategy=strategy
        )

    def first_exchange(self) -> Exchange:
        """The first that was bought for this job, and not carried over from an earlier one."""
        first = next(attempt for attempt in self.attempts if not attempt.outcome.carried)
        return self.exchange(first.outcome.origin)

    def add_replies(self, name: str, exchange: Exchange) -> None:
        """Those of an exchange that has just been saved as `name`."""
        self._replies += [SavedReply(name, sample) for sample in range(len(exchange.reply.samples))]

    def add(self, outcome: Outcome, verdict: Verdict | None = None) -> None:
        self.records.add(self.folder.outcomes.at(outcome.id), outcome)
        self.attempts.append(Attempt(outcome, verdict))

    def add_verdict(self, name: str, verdict: Verdict) -> None:
        """One that has just been saved as `name`. A candidate's duplicates share it."""
        for index, attempt in enumerate(self.attempts):
            if attempt.outcome.verification == name:
                self.attempts[index] = replace(attempt, verdict=verdict)

    def add_concern(self, tree: str, concern: Concern) -> None:
        """One that is kept outside the verdict's record."""
        for index, attempt in enumerate(self.attempts):
            if attempt.verdict and attempt.outcome.tree == tree and concern not in attempt.concerns:
                verdict = replace(attempt.verdict, concerns=(*attempt.concerns, concern))
                self.attempts[index] = replace(attempt, verdict=verdict)


def open_job(run: Run, assignment: Assignment, inputs: str) -> Job:
    """The cell's job for this fingerprint of its inputs. It is made if there is none."""
    cell, start, records = assignment.cell, assignment.start, run.records
    jobs = history.jobs_of(run, cell, assignment.cells)
    folder = next((job for job in jobs if job.cell == cell.id and job.inputs == inputs), None)
    if folder is None:
        number = len(history.all_jobs(records)) + 1
        folder = JobFolder.named(cell.id, number, history.wording(run, cell), inputs)
        checks = tuple(check.id for check in assignment.criteria.checks)
        records.add(folder.record, history.JobRecord(cell.id, cell.task, start.id, checks))
    return Job(records, folder, assignment, earlier=[job for job in jobs if job != folder])
