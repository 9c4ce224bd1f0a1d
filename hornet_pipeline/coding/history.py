"""What a cell has tried, read back from its records.

A job is one cell's work from one starting tree against one set of checks. Each reply in `attempts/`
gets an outcome in `outcomes/`; work carried over from an earlier job has an outcome only.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.edits.actions import ToolUse
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.run import Run, Usage
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Cell, words
from hornet_pipeline.model.exchange import Reply, Request
from hornet_pipeline.refusals import Refusal


@dataclass(frozen=True)
class Framing:
    """What a request showed, which its reply must be read against."""

    base: str
    protocol: str
    fresh: bool
    offered: tuple[str, ...]
    whole: tuple[str, ...]
    """The files that the model saw in full. It cannot have rewritten any other."""


@dataclass(frozen=True)
class Exchange:
    role: str
    purpose: str
    at: str
    request: Request
    reply: Reply
    framing: Framing | None = None


@dataclass(frozen=True)
class ToolResult:
    use: ToolUse
    result: str


@dataclass(frozen=True)
class Outcome:
    kind: Literal["candidate", "duplicate", "refused", "looked", "thought"]
    origin: str
    """The record of the reply behind it."""
    fresh: bool = False
    carried: bool = False
    tree: str | None = None
    verification: str | None = None
    refusal: Refusal | None = None
    looks: tuple[ToolResult, ...] = ()
    tool_calls: int = 0


@dataclass(frozen=True)
class Attempt:
    number: int
    outcome: Outcome
    verdict: Verdict | None


@dataclass(frozen=True)
class JobRecord:
    cell: str
    task: str
    start: str
    checks: tuple[str, ...]


def attempt(records: Records, number: int, outcome: Outcome) -> Attempt:
    return Attempt(
        number, outcome, records.read(outcome.verification, Verdict) if outcome.verification else None
    )


def attempts_of(records: Records, job: str) -> list[Attempt]:
    numbers = range(1, len(records.names(f"{job}/outcomes/*.json")) + 1)
    return [attempt(records, n, records.read(f"{job}/outcomes/{n:04}.json", Outcome)) for n in numbers]


def jobs_of(records: Records, cell: Cell, wording: str, cells: Sequence[Cell]) -> list[str]:
    """Oldest first. A cell keeps its work when it is renamed or moved, as that work goes by its wording."""
    twins = {other.id for other in cells if other.id != cell.id and other.task == cell.task}
    jobs = [name.removesuffix("/job.json") for name in records.names(f"cells/*/jobs/*-{wording}-*/job.json")]
    return sorted((job for job in jobs if job.split("/")[1] not in twins), key=lambda job: job.split("/")[-1])


def best(attempts: Sequence[Attempt]) -> Attempt | None:
    """The candidate that got furthest; of equals, the latest."""

    def progress(attempt: Attempt) -> tuple[bool, int, int]:
        assert attempt.verdict
        return (
            attempt.verdict.passed,
            sum(finding.passed for finding in attempt.verdict.findings),
            attempt.number,
        )

    return max((attempt for attempt in attempts if attempt.verdict), key=progress, default=None)


def exchange_names(records: Records) -> list[str]:
    """Every request of the run, superseded ones too."""
    return [
        *records.names(layout.role_exchanges("*", "*").pattern),
        *records.names("cells/*/jobs/*/attempts/*.json"),
    ]


def tool_calls(records: Records, job: str) -> int:
    return sum(records.read(name, Outcome).tool_calls for name in records.names(f"{job}/outcomes/*.json"))


def usage(records: Records) -> Usage:
    replies = [records.read(name, Exchange).reply for name in exchange_names(records)]
    inputs = [reply.input_tokens for reply in replies]
    outputs = sum(reply.output_tokens for reply in replies)
    return Usage(
        len(replies), tool_calls(records, "cells/*/jobs/*"), sum(inputs), outputs, max(inputs, default=0)
    )


def wording(run: Run, cell: Cell) -> str:
    """What the model was asked to do. Saved work and spent budget belong to a wording."""
    checkpoint = run.checkpoint
    return fingerprint(words(checkpoint.goal.text), words(cell.task), checkpoint.forced.get(cell.id, 0))[:8]
