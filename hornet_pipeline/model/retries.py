"""Waiting out the faults that may pass, and naming the remedy for the rest."""

import time

from hornet_pipeline.errors import Paused, ServerAway
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.faults import Cause, Fault

RETRY_DELAYS = (0.2, 0.5, 1.0)
RATE_LIMIT_DELAYS = (1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0)
"""Most limits count by the minute."""
LOADING_DELAY = 0.5
_MAY_PASS = (Cause.TRANSIENT, Cause.SILENCE, Cause.LOADING, Cause.RATE_LIMIT)
_REMEDIES = {
    Cause.KEY: "Set HORNET_API_KEY to its key.",
    Cause.PATH: "Check --base-url; it usually ends in /v1.",
    Cause.SILENCE: "If it is only slow, raise --timeout.",
    Cause.LOADING: "Wait until it has loaded, or raise --timeout.",
    Cause.TOOLS: "Use --protocol text.",
    Cause.QUOTA: "Add credit to the account, then: hornet resume",
    Cause.RATE_LIMIT: "Wait for its rate limit to pass, or lower --jobs, then: hornet resume",
    Cause.TRANSIENT: "Check that it is running, and that --base-url is right.",
}


class Retries:
    """Those of one request."""

    def __init__(self, connection: HttpConnection, report: Reporter) -> None:
        self._connection = connection
        self._report = report
        self._delays = {Cause.TRANSIENT: iter(RETRY_DELAYS), Cause.RATE_LIMIT: iter(RATE_LIMIT_DELAYS)}
        self._first_seen: dict[Cause, float] = {}

    def wait_or_pause(self, fault: Fault) -> None:
        """Returns when it is time for another try."""
        address = self._connection.address.shown
        said = f"The model server at {address} {self._connection.quotable(fault.message)}".rstrip(".")
        is_first = fault.cause not in self._first_seen
        waited = time.monotonic() - self._first_seen.setdefault(fault.cause, time.monotonic())
        delay = self._delay(fault, self._connection.timeout - waited)
        if delay is None:
            stop = ServerAway if fault.cause in _MAY_PASS else Paused
            raise stop(f"{said}. {_REMEDIES.get(fault.cause, '')}".strip()) from None
        if is_first and fault.cause is Cause.LOADING:
            self._report(Note("The model server is loading its model. Waiting."))
        elif is_first:
            self._report(Note(f"{said}. Trying again."))
        self._connection.wait(delay)

    def _delay(self, fault: Fault, time_left: float) -> float | None:
        if fault.cause is Cause.LOADING:
            return LOADING_DELAY if time_left > 0 else None
        delay = next(self._delays.get(fault.cause, iter(())), None)
        if delay is None:
            return None
        if fault.cause is Cause.RATE_LIMIT:
            return min(max(delay, fault.retry_after), time_left) if time_left > 0 else None
        return max(delay, min(fault.retry_after, self._connection.timeout))
