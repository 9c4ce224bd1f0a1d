"""Building a batch's goals so that their results go together. One that does not fit is built on those that it meets."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Lock

from hornet_pipeline.delivery.integration import Integration, Misfit
from hornet_pipeline.delivery.merged_checks import DeliveryRequest
from hornet_pipeline.delivery.order import Integrated
from hornet_pipeline.engine import building
from hornet_pipeline.engine.batches.schedule import NewNeeds
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.building import Built
from hornet_pipeline.errors import HornetError
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.ancestry import BaseChanged
from hornet_pipeline.evidence.run import NeedCause, Run
from hornet_pipeline.manifest.goal import Goal


class Integrator:
    def __init__(self, request: BuildRequest) -> None:
        self._root = request.root
        self._is_alone = len(request.prerequisites) < 2
        self._memory = Integrated.load(request.root)
        self._by_source: dict[str, Integration] = {}
        self._lock = Lock()
        self._tried: set[tuple[str, str, NeedCause]] = set()
        """Each run with a result that it has been built on here. To do that again would not help."""
        self._has_tried_to_settle = False
        self.has_news = False
        """A new result has come since all were last checked together."""

    def in_order(self, names: Sequence[str]) -> list[str]:
        """Results that fitted before come first, so that it is a newcomer which gives way."""
        wanted = set(names)
        known = [name for name in self._memory.results if name in wanted]
        return list(dict.fromkeys([*known, *names]))

    def build(self, request: BuildRequest, goal: Goal) -> Built:
        while True:
            built = building.build(request, goal)
            if built.stop or self._is_alone:
                return built
            try:
                misfit = self._add(request, self._root.run(goal.name))
            except BaseChanged as change:  # of an ancestor that is no part of this batch
                misfit = Misfit((), "clash", str(change))
            except HornetError as stop:
                return Built(built.run, stop)
            needs = self._new_needs(request, goal.name, misfit) if misfit else {}
            if not needs:
                return built
            request = replace(request, force=(), found_needs={**request.found_needs, **needs})

    @property
    def is_settled(self) -> bool:
        return self._has_tried_to_settle or all(each.is_settled for each in self._by_source.values())

    def settle(self, request: BuildRequest) -> NewNeeds:
        """Checks all results together. No goal may be running."""
        self._has_tried_to_settle, self.has_news = True, False
        delivery = _for_delivery(request)
        to_rebuild = {}
        for integration in self._by_source.values():
            if integration.is_settled:
                continue
            with delivery.turn():
                misfits = integration.settle(delivery)
            self._has_tried_to_settle &= not misfits  # the rest have yet to be tried without those
            for name, misfit in misfits.items():
                if name in request.prerequisites and (needs := self._new_needs(request, name, misfit)):
                    to_rebuild[name] = needs
        return to_rebuild

    def remove(self, names: Sequence[str]) -> None:
        for integration in self._by_source.values():
            integration.remove(names)

    def _add(self, request: BuildRequest, run: Run) -> Misfit | None:
        delivery, source = _for_delivery(request), run.checkpoint.goal.source
        with self._lock, delivery.turn():
            if source not in self._by_source:
                self._by_source[source] = Integration(delivery, run, self._memory, request.manifests)
            self.has_news |= self._memory.results.get(run.name) != run.checkpoint.completion
            self._has_tried_to_settle = False
            return self._by_source[source].add(delivery, run)

    def _new_needs(self, request: BuildRequest, name: str, misfit: Misfit) -> dict[str, NeedCause]:
        links = {(name, need, misfit.cause) for need in misfit.needs}
        if links <= self._tried:
            request.report(Note(f"{name} cannot be delivered with the others. {misfit.reason}"))
            return {}
        self._tried |= links
        request.report(Note(f"Building {name} again, on top of {', '.join(misfit.needs)}. {misfit.reason}"))
        return dict.fromkeys(misfit.needs, misfit.cause)


def _for_delivery(request: BuildRequest) -> DeliveryRequest:
    return DeliveryRequest(request.root, request.choices, request.report, shared=request.shared)
