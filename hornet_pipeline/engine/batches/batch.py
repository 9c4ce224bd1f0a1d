"""Many goals in one command. Each is built as it would be alone, and none's end stops another."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from graphlib import TopologicalSorter
from queue import Empty, SimpleQueue
from threading import Thread

from hornet_pipeline.cluster.connection import Cluster
from hornet_pipeline.cluster.lease import Lease, Moved
from hornet_pipeline.engine import building, preloading
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.building import Built
from hornet_pipeline.engine.time_budget import Rounds, wait_for_server
from hornet_pipeline.errors import (
    EXIT_CODES,
    HornetError,
    Interrupted,
    OutOfTime,
    Paused,
    ServerAway,
    SetAside,
    Waiting,
    from_os_error,
    status_after,
)
from hornet_pipeline.events import About, Answered, Event, StepStarted, Tally
from hornet_pipeline.evidence.ancestry import goal_chain
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.report import status_cache, views
from hornet_pipeline.report.result import Result
from hornet_pipeline.sharing import Memo

_WORST_FIRST = (4, 5, 1, 3, 0)
_GRACE_SECONDS = 2
"""After Ctrl-C, for goals to record why they stopped. One that takes longer is left as a kill leaves it."""
_INTERRUPTED = "Interrupted; nothing is lost. To go on, repeat the command."
_OUT_OF_TIME = "The time ran out; nothing is lost. To go on, repeat the command."


@dataclass(frozen=True)
class BatchResult:
    runs: list[Result]
    is_interrupted: bool

    @property
    def worst(self) -> Result:
        return min(self.runs, key=lambda run: _WORST_FIRST.index(EXIT_CODES[run.status]))

    @property
    def exit_code(self) -> int:
        return Interrupted.exit_code if self.is_interrupted else EXIT_CODES[self.worst.status]


@dataclass(frozen=True)
class _Ended:
    """What a goal's thread sends last."""

    goal: Goal
    result: Result
    stop: HornetError | None
    seconds: float | None
    """None for a goal that had no step to run, and so says nothing of how long others take."""


def build_all(
    request: BuildRequest, goals: Sequence[Goal], jobs: int, cluster: Cluster | None
) -> BatchResult:
    from hornet_pipeline.model.embedded.server import ServerHost

    preloading.load_now()
    host = ServerHost(min(jobs, len(goals)))
    shared = replace(request.shared, memo=Memo(), host=host, cancellation=request.shared.cancellation.child())
    batch = _Batch(replace(request, shared=shared), goals, jobs, cluster)
    try:
        batch.run()
    except (KeyboardInterrupt, Interrupted):
        batch.is_interrupted = True
    finally:
        shared.cancellation.cancel()
        batch.wait_briefly()
        host.close()  # unless it is still in use: then it ends with this process
    return BatchResult([batch.outcome(goal) for goal in goals], batch.is_interrupted)


class _Batch:
    """Goals run in threads. Only the calling thread reports."""

    def __init__(
        self, request: BuildRequest, goals: Sequence[Goal], jobs: int, cluster: Cluster | None
    ) -> None:
        self.request = request
        self.jobs = jobs
        self.cluster = cluster
        self.goals = {goal.name: goal for goal in goals}
        self.queue = Rounds(request.root, is_timed=bool(request.shared.deadline))
        self.started: set[str] = set()
        self.ended: dict[str, Result] = {}
        self.running = 0
        self.is_interrupted = False
        self.server_failures = 0
        """In a row."""
        self.from_threads: SimpleQueue[About | _Ended | BaseException] = SimpleQueue()
        self.exit_codes: Counter[int] = Counter()
        self.durations: list[float] = []
        self.chains = {goal.name: [each.name for each in goal_chain(request.root, goal)] for goal in goals}
        self.ancestors = {
            name: [each for each in chain[1:] if each in self.goals] for name, chain in self.chains.items()
        }
        self.existing = {run.name for run in request.root.runs()}
        """The runs that have been there at some time during this batch."""

    def run(self) -> None:
        graph = TopologicalSorter(self.ancestors)
        graph.prepare()
        while graph.is_active() and (self.running or self.has_time()):
            for name in graph.get_ready():
                self.queue.add(self.goals[name])
            while self.has_time() and self.queue and self.running < self.jobs:
                self.start(*self.queue.take())
            with suppress(Empty):  # Windows does not interrupt an endless wait
                if ended := self.take(self.from_threads.get(timeout=1)):
                    graph.done(ended)

    def has_time(self) -> bool:
        """Raises if the batch was cancelled."""
        try:
            self.request.shared.cancellation.check()
        except OutOfTime:
            return False
        return True

    def start(self, goal: Goal, turns: int | None) -> None:
        request = replace(self.request, shared=replace(self.request.shared, turns_a_cell=turns))
        if goal.name in self.started:
            request = replace(request, force=())
        self.started.add(goal.name)
        self.running += 1
        Thread(target=self.work, args=(goal, request, self.server_failures), daemon=True).start()

    def wait_briefly(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.running and (left := deadline - time.monotonic()) > 0:
            with suppress(Empty, KeyboardInterrupt):  # a second Ctrl-C changes nothing
                self.take(self.from_threads.get(timeout=left))

    def take(self, item: About | _Ended | BaseException) -> str | None:
        """The name of the goal that has ended, if one has."""
        if isinstance(item, About):
            if isinstance(item.event, Answered):
                self.server_failures = 0
            self.request.report(item)
            return None
        self.running -= 1
        if isinstance(item, BaseException):
            raise item
        self.existing.update(
            name for name in self.chains[item.goal.name] if self.request.root.run(name).exists
        )
        if isinstance(item.stop, Interrupted | OutOfTime):
            return None
        if self.request.shared.deadline and isinstance(item.stop, SetAside | ServerAway):
            # Not at once: it may be this goal's request that the server fails on.
            self.server_failures += isinstance(item.stop, ServerAway)
            self.queue.set_aside(item.goal)
            return None
        name, status = item.goal.name, item.result.status
        self.ended[name] = item.result
        self.exit_codes[EXIT_CODES[status]] += 1
        if item.seconds is not None:
            self.durations.append(item.seconds)
        self.request.report(self.tally(name, status))
        return name

    def tally(self, name: str, status: str) -> Tally:
        done = self.exit_codes[0]
        waiting = self.exit_codes[Waiting.exit_code]
        paused = self.exit_codes[Paused.exit_code]
        failed = len(self.ended) - done - waiting - paused
        left = len(self.goals) - len(self.ended)
        seconds_left = None
        if left and self.request.shared.deadline:
            seconds_left = max(0, self.request.shared.deadline - time.time())
        elif left and self.durations:
            seconds_left = sum(self.durations) / len(self.durations) * math.ceil(left / self.jobs)
        return Tally(name, status, done, waiting, failed, paused, left, seconds_left)

    def work(self, goal: Goal, request: BuildRequest, server_failures: int) -> None:
        started, has_worked = time.monotonic(), False

        def report(event: Event) -> None:
            nonlocal has_worked
            has_worked |= isinstance(event, StepStarted)
            self.from_threads.put(About(goal.name, event))

        try:
            result, stop = self.build(goal, replace(request, report=report), server_failures)
            self.from_threads.put(
                _Ended(goal, result, stop, time.monotonic() - started if has_worked else None)
            )
        except BaseException as error:
            self.from_threads.put(error)

    def build(
        self, goal: Goal, request: BuildRequest, server_failures: int
    ) -> tuple[Result, HornetError | None]:
        for name in reversed(self.ancestors[goal.name]):
            status = self.ended[name].status
            if status != "completed":
                reason = f"Not started: it builds on {name}, which is not completed."
                return self.stopped(goal, status, reason), None
        result = None
        try:
            if server_failures:
                wait_for_server(request, server_failures)
            for name in self.chains[goal.name]:
                if name in self.existing and not request.root.run(name).exists:
                    raise Paused(f"Not built: {name} was discarded meanwhile.")
            built = build_on_cluster(self.cluster, request, partial(building.build, goal=goal))
            result = views.result_or_damage(request.root, built.run)
            status_cache.remember(request.root, built.run)
            if built.stop is None:
                return result, None
            stop = built.stop
        except HornetError as error:
            stop = error
        except OSError as error:
            stop = from_os_error(error)
        return self.stopped(goal, status_after(stop), str(stop), result), stop

    def outcome(self, goal: Goal) -> Result:
        if goal.name in self.ended:
            return self.ended[goal.name]
        if self.is_interrupted:
            return self.stopped(goal, Paused.status, _INTERRUPTED)
        result = None
        run = self.request.root.run(goal.name)
        with suppress(HornetError):
            if run.exists and not run.checkpoint.completion:
                result = views.result_of(self.request.root, run)
        reason = _OUT_OF_TIME
        if self.server_failures:
            reason = f"The model server was away. {reason}"
        return self.stopped(goal, Paused.status, reason, result)

    def stopped(self, goal: Goal, status: str, reason: str, so_far: Result | None = None) -> Result:
        if so_far:
            return replace(so_far, status=status, reason=reason)
        return views.brief_result(self.request.root, self.request.root.run(goal.name), status, reason)


def build_on_cluster(
    cluster: Cluster | None, request: BuildRequest, build: Callable[[BuildRequest], Built]
) -> Built:
    """A lost worker costs what a kill does: the goal goes on from its evidence. Dask limits how often."""
    if cluster is None:
        return build(request)
    with closing(Lease(cluster, request.report, request.shared.cancellation)) as lease:
        request = replace(request, shared=replace(request.shared, lease=lease))
        while isinstance((built := build(request)).stop, Moved):
            request = replace(request, force=(), retry=())
            if not request.choices.over(built.run.checkpoint.choices).setup_network:
                with request.root.hold(built.run):
                    for operation in built.run.operations.unsettled():
                        built.run.operations.settle(operation.id, "lost with its sandbox", again=True)
        return built
