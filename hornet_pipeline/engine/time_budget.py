"""`--for`: a time budget, and waiting within it for a model server that has gone away."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.building import Built
from hornet_pipeline.errors import BadInput, OutOfTime, ServerAway
from hornet_pipeline.events import Note
from hornet_pipeline.sharing import Shared

_UNITS = {"s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,20})?)\s*([smh])\s*"
_LONGEST_SECONDS = 365 * 24 * 3600
_LONGEST_WAIT = 15


def seconds_in(duration: str | float) -> float:
    """From `90s`, `8h` or `1h30m`; a number is in seconds."""
    if isinstance(duration, str):
        text = duration.strip().lower()
        if not re.fullmatch(f"(?:{_PART})+", text):
            raise BadInput(f"--for {duration} is not a duration. Write one as 90s, 45m, 8h or 1h30m.")
        seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    else:
        seconds = duration
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise BadInput(f"--for {duration} must be more than nothing, and at most a year.")
    return seconds


def with_deadline(shared: Shared, seconds: float) -> Shared:
    # The wall clock, as 8h at night means the morning, even if the machine sleeps in between.
    deadline = time.time() + seconds

    def check() -> None:
        if time.time() >= deadline:
            raise OutOfTime("The time ran out; nothing is lost. To go on: hornet resume")

    return replace(shared, deadline=deadline, cancellation=shared.cancellation.child(check))


def wait_for_server(request: BuildRequest, failures: int) -> None:
    """Longer after each failure in a row. At the deadline it returns, and the next step stops."""
    if failures == 1:
        request.report(Note("The model server is away. Hornet waits for it until the time runs out."))
    with suppress(OutOfTime):
        request.shared.cancellation.sleep(min(failures, _LONGEST_WAIT))


def build_patiently(request: BuildRequest, build: Callable[[BuildRequest], Built]) -> Built:
    """One goal on its own."""
    built = build(request)
    failures = 0
    while request.shared.deadline and isinstance(built.stop, ServerAway):
        failures += 1
        wait_for_server(request, failures)
        if time.time() >= request.shared.deadline:
            break
        built = build(replace(request, force=(), retry=()))
    return built
