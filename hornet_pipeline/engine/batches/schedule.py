"""Which of a batch's goals can start: those whose parents and needs have ended."""

from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.engine.base import found_needs
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.time_budget import Rounds
from hornet_pipeline.evidence.run import NeedCause
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.ordering import prerequisites_first
from hornet_pipeline.report.result import Result

NewNeeds = dict[str, dict[str, NeedCause]]
"""Goals that are to be built again, each with the results that it must start from."""


class Schedule:
    def __init__(self, request: BuildRequest, goals: Sequence[Goal], order: Sequence[str]) -> None:
        """Of the goals that can start, the first in this `order` does."""
        self._request = request
        self._goals = {goal.name: goal for goal in goals}
        self.queue = Rounds(request.root, bool(request.shared.deadline), order)
        self.ended: dict[str, Result] = {}
        self._waiting: dict[str, set[str]] = {}
        """Each with those that it waits for."""
        self._new_needs: NewNeeds = {}
        self._started: set[str] = set()
        self._enter(list(self._goals))

    def take(self) -> tuple[Goal, BuildRequest]:
        goal, turns = self.queue.take()
        request = self._request_for(goal.name)
        self._started.add(goal.name)
        return goal, replace(request, shared=replace(request.shared, turns_a_cell=turns))

    def end(self, name: str, result: Result) -> None:
        self.ended[name] = result
        for left in self._waiting.values():
            left.discard(name)
        self._queue_the_ready()

    def repeat(self, new_needs: NewNeeds) -> list[str]:
        """These goals, and all that have ended on top of them. Returns their names."""
        self._new_needs |= new_needs
        prerequisites = {name: self._prerequisites(name) for name in self.ended}
        again = set(new_needs)
        for name in prerequisites_first(prerequisites, lambda name: prerequisites.get(name, ())):
            if not again.isdisjoint(prerequisites.get(name, ())):
                again.add(name)
        names = [name for name in self.ended if name in again]
        for name in names:
            del self.ended[name]
        self._enter(names)
        return names

    def _enter(self, names: list[str]) -> None:
        for name in names:
            self._waiting[name] = {each for each in self._prerequisites(name) if each not in self.ended}
        self._queue_the_ready()

    def _prerequisites(self, name: str) -> list[str]:
        found = found_needs(self._request_for(name), self._request.root.run(name))
        return [*self._request.prerequisites[name], *(each for each in found if each in self._goals)]

    def _queue_the_ready(self) -> None:
        for name in [name for name, left in self._waiting.items() if not left]:
            del self._waiting[name]
            self.queue.add(self._goals[name])

    def _request_for(self, name: str) -> BuildRequest:
        request = replace(
            self._request.for_goal(self._goals[name]), found_needs=self._new_needs.get(name, {})
        )
        return replace(request, force=()) if name in self._started else request
