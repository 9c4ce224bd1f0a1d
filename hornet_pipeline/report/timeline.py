"""Every request of a run, in order, with what came of it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Attempt, Exchange, best
from hornet_pipeline.concerns import sum_up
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

    @property
    def prompt(self) -> str:
        """Of a conversation, only what has been added since the model last spoke."""
        request = self.exchange.request
        spoken = [at for at, message in enumerate(request.messages) if message.role == "assistant"]
        if not spoken:
            return request.prompt
        return "\n\n".join(message.content for message in request.messages[spoken[-1] + 1 :])


def _result(exchange: Exchange, attempt: Attempt | None) -> tuple[Tone, str, str]:
    if exchange.context is None:
        return "plain", "answered", ""
    if attempt is None or attempt.awaits_verdict:
        return "plain", "not checked yet", ""
    outcome, verdict = attempt.outcome, attempt.verdict
    if outcome.refusal and outcome.by_agent:
        return "warn", "refused", outcome.refusal.kind.replace("_", " ")
    if outcome.refusal:
        return "warn", "refused", reminder(outcome.refusal, exchange.context.protocol)
    if exchange.context.hole and verdict is None:
        return "plain", "no version passed", exchange.context.hole.describe()
    if outcome.calls and verdict is None:
        listed = "\n".join(f"{call.tool} {call.subject}" for call in outcome.calls)
        return ("bad", "gave up", listed) if outcome.kind == "gave_up" else ("plain", "worked", listed)
    if outcome.tool_results and verdict is None:
        uses = [result.use for result in outcome.tool_results]
        listed = "\n".join(f"{use.tool} {use.argument}" for use in uses)
        return "plain", "asked" if uses[0].tool in QUESTION_TOOLS else "looked", listed
    if verdict is None:
        return "warn", "only reasoned", ""
    if not verdict.passed:
        failure = verdict.failures[0]
        word = "failed again" if outcome.kind == "duplicate" else "failed"
        return "bad", word, failure.detail or failure.label
    if verdict.concerns:
        return "warn", "passed, with concerns", sum_up(verdict.concerns) or ""
    return "good", "passed", ""


def entries(records: Records) -> list[Entry]:
    by_request: dict[str, list[Attempt]] = defaultdict(list)
    for job in history.all_jobs(records):
        for attempt in history.attempts_of(records, job):
            if not attempt.outcome.carried:
                by_request[attempt.outcome.origin].append(attempt)
    exchanges = {name: records.read(name, Exchange) for name in history.exchange_names(records)}
    found, offset = [], 0.0
    for name, exchange in sorted(exchanges.items(), key=lambda item: item[1].at):
        began = datetime.fromisoformat(exchange.at) - timedelta(seconds=exchange.reply.seconds)
        attempts = by_request[name]  # one for each sample
        shown = best(attempts) or next(iter(attempts), None)
        found.append(Entry(exchange, began, offset, *_result(exchange, shown)))
        offset += exchange.reply.seconds
    return found
