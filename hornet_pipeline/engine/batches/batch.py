"""Many goals in one command. Each starts when those that it builds on have ended, and none's end stops another."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread

from hornet_pipeline.cluster.connection import Cluster
from hornet_pipeline.cluster.lease import Lease, Moved
from hornet_pipeline.engine import preloading
from hornet_pipeline.engine.batches.integrator import Integrator
from hornet_pipeline.engine.batches.schedule import NewNeeds, Schedule
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.building import Built
from hornet_pipeline.engine.time_budget import wait_for_server
from hornet_pipeline.errors import (
    EXIT_CODES,
    Failed,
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
from hornet_pipeline.events import About, Answered, Event, Note, StepStarted, Tally
from hornet_pipeline.evidence.ancestry import goal_chain
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.report import status_cache, views
from hornet_pipeline.report.result import Result
from hornet_pipeline.sharing import Memo

_WORST_FIRST = (4, 5, 1, 3, 0)
_GRACE_SECONDS = 2
"""After Ctrl-C, for goals to record why they stopped. One that takes longer is left as a kill leaves it."""
_BUILDING_PER_SETTLING = 10
"""With a deadline, so many times as long goes on goals as on checking their results together."""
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


@dataclass(frozen=True)
class _Settled:
    """What the thread that checks all results together sends last."""

    new_needs: NewNeeds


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
        self.integrator = Integrator(request)
        self.schedule = Schedule(request, goals, self.integrator.in_order(list(self.goals)))
        self.queue, self.ended = self.schedule.queue, self.schedule.ended
        self.running = 0
        self.is_interrupted = False
        self.server_failures = 0
        """In a row."""
        self.from_threads: SimpleQueue[Event | _Ended | _Settled | BaseException] = SimpleQueue()
        self.durations: list[float] = []
        self.chains = {goal.name: [each.name for each in goal_chain(request.root, goal)] for goal in goals}
        self.existing = {run.name for run in request.root.runs()}
        """The runs that have been there at some time during this batch."""
        self.settling_since: float | None = None
        """When it was decided to check all results together, until that is done."""
        self.next_settling = 0.0

    def run(self) -> None:
        while self.running or (self.has_time() and (self.queue or not self.integrator.is_settled)):
            if self.should_settle():
                if not self.running:
                    self.in_thread(self.settle)
            else:
                while self.has_time() and self.queue and self.running < self.jobs:
                    self.in_thread(partial(self.work, *self.schedule.take(), self.server_failures))
            if self.running:
                with suppress(Empty):  # Windows does not interrupt an endless wait
                    self.take(self.from_threads.get(timeout=1))

    def should_settle(self) -> bool:
        """At the end. With a deadline, which may come first, also now and then. No goal starts meanwhile."""
        is_due = (
            self.request.shared.deadline
            and self.integrator.has_news
            and time.monotonic() >= self.next_settling
        )
        is_at_the_end = not self.queue and not self.running
        if self.settling_since is None and (is_due or is_at_the_end):
            self.settling_since = time.monotonic()
        return self.settling_since is not None

    def has_time(self) -> bool:
        """Raises if the batch was cancelled."""
        try:
            self.request.shared.cancellation.check()
        except OutOfTime:
            return False
        return True

    def in_thread(self, work: Callable[[], _Ended | _Settled]) -> None:
        def send_outcome() -> None:
            try:
                self.from_threads.put(work())
            except BaseException as error:
                self.from_threads.put(error)

        self.running += 1
        Thread(target=send_outcome, daemon=True).start()

    def wait_briefly(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.running and (left := deadline - time.monotonic()) > 0:
            with suppress(Empty, KeyboardInterrupt):  # a second Ctrl-C changes nothing
                self.take(self.from_threads.get(timeout=left))

    def take(self, item: Event | _Ended | _Settled | BaseException) -> None:
        if not isinstance(item, _Ended | _Settled | BaseException):
            if isinstance(item, About) and isinstance(item.event, Answered):
                self.server_failures = 0
            self.request.report(item)
            return
        self.running -= 1
        if isinstance(item, BaseException):
            raise item
        if isinstance(item, _Settled):
            self.take_settled(item)
        else:
            self.take_ended(item)

    def take_ended(self, item: _Ended) -> None:
        self.existing.update(
            name for name in self.chains[item.goal.name] if self.request.root.run(name).exists
        )
        if isinstance(item.stop, Interrupted | OutOfTime):
            return
        if self.request.shared.deadline and isinstance(item.stop, SetAside | ServerAway):
            # Not at once: it may be this goal's request that the server fails on.
            self.server_failures += isinstance(item.stop, ServerAway)
            self.queue.set_aside(item.goal)
            return
        name = item.goal.name
        self.schedule.end(name, item.result)
        if item.seconds is not None:
            self.durations.append(item.seconds)
        self.request.report(self.tally(name, item.result.status))

    def take_settled(self, item: _Settled) -> None:
        assert self.settling_since
        now = time.monotonic()
        self.next_settling = now + _BUILDING_PER_SETTLING * (now - self.settling_since)
        self.settling_since = None
        if item.new_needs:
            self.integrator.remove(self.schedule.repeat(item.new_needs))

    def settle(self) -> _Settled:
        request = replace(self.request, report=self.from_threads.put)
        try:
            with _on(self.cluster, request) as leased:
                return _Settled(self.integrator.settle(leased))
        except (Interrupted, OutOfTime):
            pass
        except (HornetError, OSError) as error:
            request.report(Note(f"The results could not be checked together. Delivery will do that. {error}"))
        return _Settled({})

    def tally(self, name: str, status: str) -> Tally:
        exit_codes = Counter(EXIT_CODES[result.status] for result in self.ended.values())
        done = exit_codes[0]
        waiting = exit_codes[Waiting.exit_code]
        paused = exit_codes[Paused.exit_code]
        failed = len(self.ended) - done - waiting - paused
        left = len(self.goals) - len(self.ended)
        seconds_left = None
        if left and self.request.shared.deadline:
            seconds_left = max(0, self.request.shared.deadline - time.time())
        elif left and self.durations:
            seconds_left = sum(self.durations) / len(self.durations) * math.ceil(left / self.jobs)
        return Tally(name, status, done, waiting, failed, paused, left, seconds_left)

    def work(self, goal: Goal, request: BuildRequest, server_failures: int) -> _Ended:
        started, has_worked = time.monotonic(), False

        def report(event: Event) -> None:
            nonlocal has_worked
            has_worked |= isinstance(event, StepStarted)
            self.from_threads.put(About(goal.name, event))

        result, stop = self.build(goal, replace(request, report=report), server_failures)
        return _Ended(goal, result, stop, time.monotonic() - started if has_worked else None)

    def build(
        self, goal: Goal, request: BuildRequest, server_failures: int
    ) -> tuple[Result, HornetError | None]:
        for name in request.prerequisites[goal.name]:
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
            built = build_on_cluster(self.cluster, request, partial(self.integrator.build, goal=goal))
            result = views.result_or_damage(request.root, built.run)
            status_cache.remember(request.root, built.run)
            if built.stop is None:
                return result, None
            stop = built.stop
            if isinstance(stop, Failed) and result.has_evidence:
                return self.stopped(goal, stop.status, views.with_rivals(built.run, str(stop)), result), stop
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


@contextmanager
def _on(cluster: Cluster | None, request: BuildRequest) -> Iterator[BuildRequest]:
    if cluster is None:
        yield request
        return
    with closing(Lease(cluster, request.report, request.shared.cancellation)) as lease:
        yield replace(request, shared=replace(request.shared, lease=lease))


def build_on_cluster(
    cluster: Cluster | None, request: BuildRequest, build: Callable[[BuildRequest], Built]
) -> Built:
    """A lost worker costs what a kill does: the goal goes on from its evidence. Dask limits how often."""
    with _on(cluster, request) as request:
        while isinstance((built := build(request)).stop, Moved):
            request = replace(request, force=(), retry=())
            if not request.choices.over(built.run.checkpoint.choices).setup_network:
                with request.root.hold(built.run):
                    for operation in built.run.operations.unsettled():
                        built.run.operations.settle(operation.id, "lost with its sandbox", again=True)
        return built
