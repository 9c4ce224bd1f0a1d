"""Whose turn it is, when goals share a time budget.

A goal that is set aside goes on later exactly where it stopped, so `auto` reaches its deeper
strategies, and the fallback model, in the later rounds.
"""

from collections import deque
from dataclasses import dataclass

from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import best
from hornet_pipeline.errors import HornetError
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.phases import cell_step
from hornet_pipeline.report import views

MOST_TURNS = 16
"""In one round. Each round costs a start of the worker, and the server's cache."""


@dataclass(frozen=True)
class Standing:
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


def standing_of(root: Root, goal: Goal) -> Standing:
    run = root.run(goal.name)
    try:
        if (
            not run.exists
            or run.checkpoint.completion
            or run.checkpoint.goal.requirements != goal.requirements
        ):
            return Standing()
        return _in_current_cell(run)
    except HornetError:  # its build will say what is wrong
        return Standing()


def _in_current_cell(run: Run) -> Standing:
    for cell in views.cells_of(run):
        jobs = views.jobs_of(run, cell)
        if cell_step(cell.id) != run.checkpoint.phase or not jobs:
            continue
        requests = history.requests_made(run.records, jobs)
        checks = run.records.read(jobs[-1].record, history.JobRecord).checks
        leader = best(history.attempts_of(run.records, jobs[-1]))
        if not checks or not leader or not leader.verdict:
            return Standing(requests)
        passing = [finding for finding in leader.verdict.findings if finding.passed and finding.id in checks]
        return Standing(requests, len(passing) / len(checks))
    return Standing()


class Rounds:
    """A queue of goals. Without a time budget there is one round, in the order given."""

    def __init__(self, root: Root, is_timed: bool) -> None:
        self._root = root
        self._is_timed = is_timed
        self._this_round: deque[tuple[Goal, int | None]] = deque()
        self._next_round: list[tuple[Goal, Standing]] = []

    def __bool__(self) -> bool:
        return bool(self._this_round or self._next_round)

    def add(self, goal: Goal) -> None:
        """One that was tried on an earlier night waits until the others have had their first try."""
        if not self._is_timed:
            self._this_round.append((goal, None))
            return
        standing = standing_of(self._root, goal)
        if standing.requests:
            self._next_round.append((goal, standing))
        else:
            self._this_round.append((goal, standing.turns))

    def set_aside(self, goal: Goal) -> None:
        self._next_round.append((goal, standing_of(self._root, goal)))

    def take(self) -> tuple[Goal, int | None]:
        """The next goal, and the requests that each of its cells may make."""
        if not self._this_round:
            self._next_round.sort(key=lambda entry: entry[1].rank)
            self._this_round.extend((goal, standing.turns) for goal, standing in self._next_round)
            self._next_round.clear()
        return self._this_round.popleft()
