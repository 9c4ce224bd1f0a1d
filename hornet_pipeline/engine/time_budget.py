"""`--for`: a time budget, sharing it among goals, and waiting within it for a model server that has gone away."""

import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from heapq import heappop, heappush

from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import best
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.building import Built
from hornet_pipeline.errors import BadInput, HornetError, OutOfTime, ServerAway
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.phases import cell_step
from hornet_pipeline.report import views
from hornet_pipeline.sharing import Shared

_UNITS = {"s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,20})?)\s*([smh])\s*"
_LONGEST_SECONDS = 365 * 24 * 3600
_LONGEST_WAIT = 15
MOST_TURNS = 16
"""In one round. Each round costs a start of the worker, and the server's cache."""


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


@dataclass(frozen=True)
class _Standing:
    """How far a goal has come in the cell that it stopped at."""

    requests: int = 0
    share_passing: float = 0
    """Of the cell's checks, in its best attempt."""

    @property
    def turns(self) -> int:
        return min(max(1, 2 * self.requests), MOST_TURNS)

    @property
    def rank(self) -> tuple[bool, float, int]:
        """The lowest goes first: the untried, then the nearest to passing, then the one that has had least."""
        return self.requests > 0, -self.share_passing, self.requests


def _standing_of(root: Root, goal: Goal) -> _Standing:
    run = root.run(goal.name)
    with suppress(HornetError):  # its build will say what is wrong
        is_unfinished = run.exists and not run.checkpoint.completion
        if is_unfinished and run.checkpoint.goal.requirements == goal.requirements:
            return _in_current_cell(run)
    return _Standing()


def _in_current_cell(run: Run) -> _Standing:
    for cell in views.cells_of(run):
        jobs = views.jobs_of(run, cell)
        if cell_step(cell.id) != run.checkpoint.phase or not jobs:
            continue
        requests = history.requests_made(run.records, jobs)
        checks = run.records.read(jobs[-1].record, history.JobRecord).checks
        leader = best(history.attempts_of(run.records, jobs[-1]))
        if not checks or not leader or not leader.verdict:
            return _Standing(requests)
        passing = [finding for finding in leader.verdict.findings if finding.passed and finding.id in checks]
        return _Standing(requests, len(passing) / len(checks))
    return _Standing()


class Rounds:
    """A queue of goals. Without a time budget there is one round, in the order given.

    A goal that is set aside goes on later exactly where it stopped, so `auto` reaches its deeper
    strategies, and the fallback model, in the later rounds.
    """

    def __init__(self, root: Root, is_timed: bool, order: Sequence[str]) -> None:
        self._root = root
        self._is_timed = is_timed
        self._places = {name: place for place, name in enumerate(order)}
        self._untried: list[tuple[int, Goal]] = []
        """A heap."""
        self._this_round: deque[tuple[Goal, int | None]] = deque()
        self._next_round: list[tuple[Goal, _Standing]] = []

    def __bool__(self) -> bool:
        return bool(self._untried or self._this_round or self._next_round)

    def add(self, goal: Goal) -> None:
        """One that was tried on an earlier night waits until the others have had their first try."""
        standing = _standing_of(self._root, goal) if self._is_timed else _Standing()
        if standing.requests:
            self._next_round.append((goal, standing))
        else:
            heappush(self._untried, (self._places[goal.name], goal))

    def set_aside(self, goal: Goal) -> None:
        self._next_round.append((goal, _standing_of(self._root, goal)))

    def take(self) -> tuple[Goal, int | None]:
        """The next goal, and the requests that each of its cells may make."""
        if self._untried:
            return heappop(self._untried)[1], _Standing().turns if self._is_timed else None
        if not self._this_round:
            self._next_round.sort(key=lambda entry: entry[1].rank)
            self._this_round.extend((goal, standing.turns) for goal, standing in self._next_round)
            self._next_round.clear()
        return self._this_round.popleft()
