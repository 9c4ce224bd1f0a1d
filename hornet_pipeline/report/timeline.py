"""Every request of a run, in order, with what came of it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from hornet_pipeline.coding import history
from hornet_pipeline.coding.history import Attempt, Exchange
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.evidence.records import Records

Tone = Literal["good", "warn", "bad", "plain"]


@dataclass(frozen=True)
class Entry:
    exchange: Exchange
    began: datetime
    offset: float
    """The model's seconds before this request. A wait for the user would dwarf them, so it is left out."""
    tone: Tone
    result: str
    detail: str


def _result(exchange: Exchange, attempt: Attempt | None) -> tuple[Tone, str, str]:
    if attempt is None:
        return "plain", "not checked yet" if exchange.framing else "answered", ""
    outcome, verdict = attempt.outcome, attempt.verdict
    if outcome.refusal and exchange.framing:
        return "warn", "refused", reminder(outcome.refusal, exchange.framing.protocol)
    if outcome.looks:
        uses = "\n".join(f"{look.use.tool} {look.use.argument}" for look in outcome.looks)
        return "plain", "asked" if outcome.looks[0].use.tool == "ASK" else "looked", uses
    if verdict is None:
        return "warn", "only reasoned", ""
    if not verdict.passed:
        failure = verdict.failures[0]
        return (
            "bad",
            "failed again" if outcome.kind == "duplicate" else "failed",
            failure.detail or failure.label,
        )
    return ("warn", "matched inputs", "") if verdict.matches_inputs else ("good", "passed", "")


def entries(records: Records) -> list[Entry]:
    jobs = (name.removesuffix("/job.json") for name in records.names("cells/*/jobs/*/job.json"))
    attempts = {
        a.outcome.origin: a
        for job in jobs
        for a in history.attempts_of(records, job)
        if not a.outcome.carried
    }
    exchanges = {name: records.read(name, Exchange) for name in history.exchange_names(records)}
    found, offset = [], 0.0
    for name, exchange in sorted(exchanges.items(), key=lambda item: item[1].at):
        began = datetime.fromisoformat(exchange.at) - timedelta(seconds=exchange.reply.seconds)
        found.append(Entry(exchange, began, offset, *_result(exchange, attempts.get(name))))
        offset += exchange.reply.seconds
    return found
