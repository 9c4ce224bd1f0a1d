"""Reading a run's jobs and attempts back from its records."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace

from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.coding.attempts import Attempt, Exchange, Outcome, SavedReply
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.run import Run, Usage
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Cell, words


@dataclass(frozen=True)
class JobRecord:
    cell: str
    task: str
    start: str
    checks: tuple[str, ...]


def wording(run: Run, cell: Cell) -> str:
    """What the model was asked to do. Saved work and spent budget belong to a wording."""
    checkpoint = run.checkpoint
    return _wording(checkpoint.goal.text, cell.task, checkpoint.forced.get(cell.id, 0))


def wordings_of(run: Run, task: str) -> set[str]:
    """All that this task has had under the goal's present words: each --force makes another."""
    checkpoint = run.checkpoint
    most_forced = max(checkpoint.times_forced.values(), default=0)
    return {_wording(checkpoint.goal.text, task, forced) for forced in range(most_forced + 1)}


def _wording(goal: str, task: str, times_forced: int) -> str:
    return fingerprint(words(goal), words(task), times_forced)[:8]


def all_jobs(records: Records, wording: str = "*") -> list[JobFolder]:
    """Oldest first."""
    names = records.names(JobFolder.any(wording).record)
    return sorted((JobFolder(posixpath.dirname(name)) for name in names), key=lambda job: job.number)


def jobs_of(run: Run, cell: Cell, cells: Sequence[Cell]) -> list[JobFolder]:
    """Oldest first. A cell keeps its work when it is renamed or moved, as that work goes by its wording."""
    twins = {other.id for other in cells if other.id != cell.id and other.task == cell.task}
    return [job for job in all_jobs(run.records, wording(run, cell)) if job.cell not in twins]


def attempts_of(records: Records, job: JobFolder) -> list[Attempt]:
    attempts = []
    for number in range(1, len(records.names(job.outcomes.pattern)) + 1):
        outcome = records.read(job.outcomes.at(number), Outcome)
        verdict = records.find(outcome.verification, Verdict) if outcome.verification else None
        attempts.append(Attempt(outcome, verdict))
    return attempts


def all_attempts(run: Run, cells: Sequence[Cell]) -> Iterator[Attempt]:
    """Those at the goal as it is worded now."""
    for cell in cells:
        for job in jobs_of(run, cell, cells):
            yield from attempts_of(run.records, job)


def replies_of(records: Records, job: JobFolder) -> list[SavedReply]:
    """Every reply that was bought for the job, oldest first."""
    replies = []
    for name in records.names(job.exchanges.pattern):
        samples = records.read(name, Exchange).reply.samples
        replies += [SavedReply(name, sample) for sample in range(len(samples))]
    return replies


def strategy_used(run: Run, cells: Sequence[Cell]) -> str:
    """The last one besides `direct` that has worked on the goal as it is worded now, if any has."""
    used = "direct"
    for cell in cells:
        for job in jobs_of(run, cell, cells):
            for name in run.records.names(job.outcomes.pattern)[-1:]:
                strategy = run.records.read(name, Outcome).strategy
                if strategy != "direct":
                    used = strategy
    return used


def exchange_names(records: Records) -> list[str]:
    """Every request of the run, superseded ones too."""
    of_roles = records.names(layout.role_exchanges("*", "*").pattern)
    return of_roles + records.names(JobFolder.any().exchanges.pattern)


def requests_made(records: Records, jobs: Iterable[JobFolder], excused: Set[str] = frozenset()) -> int:
    """`excused` are the records of requests that do not count."""
    return sum(len(set(records.names(job.exchanges.pattern)) - excused) for job in jobs)


def tool_calls(records: Records, jobs: Iterable[JobFolder], excused: Set[str] = frozenset()) -> int:
    names = [name for job in jobs for name in records.names(job.outcomes.pattern)]
    outcomes = [records.read(name, Outcome) for name in names]
    return sum(outcome.tool_calls for outcome in outcomes if outcome.origin not in excused)


def hints_and_whether_seen(run: Run) -> list[tuple[str, bool]]:
    """Oldest first. A hint has been seen once a coding request after it has had its reply."""
    taken, posted = run.hints.taken_and_posted()
    found = []
    for hint in taken:
        later = requests_made(run.records, [JobFolder.any()], frozenset(hint.earlier_requests))
        found.append((hint.text, later > 0))
    return found + [(hint.text, False) for hint in posted]


def usage(records: Records) -> Usage:
    in_force = replace(
        usage_of(records, exchange_names(records)), tool_calls=tool_calls(records, [JobFolder.any()])
    )
    parts = [in_force, *(records.read(name, Usage) for name in records.names(layout.rewound("*")))]
    return Usage(
        requests=sum(part.requests for part in parts),
        tool_calls=sum(part.tool_calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        peak_input_tokens=max(part.peak_input_tokens for part in parts),
    )


def usage_of(records: Records, exchanges: Sequence[str]) -> Usage:
    replies = [records.read(name, Exchange).reply for name in exchanges]
    return Usage(
        requests=len(replies),
        input_tokens=sum(reply.input_tokens for reply in replies),
        output_tokens=sum(reply.output_tokens for reply in replies),
        peak_input_tokens=max((reply.input_tokens for reply in replies), default=0),
    )
