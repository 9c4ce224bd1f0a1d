"""The controller's record of each worker operation, written before the operation is sent."""

from dataclasses import dataclass

from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.records import Records


@dataclass(frozen=True)
class Operation:
    id: str
    command: str
    tree: str
    worker: str
    workspace: str


@dataclass(frozen=True)
class Settlement:
    """Kept only for operations that are not safe to repeat."""

    outcome: str
    again: bool
    """The same command may be sent again, as a new operation."""


class Operations:
    """An id starts with `op-` when repeating is harmless, and with `once-` when it may not be."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def begin(self, key: str, once: bool, command: str, tree: str, worker: str, workspace: str) -> str:
        """The same key gives the same id, so that the worker's receipt can stand in for a lost reply."""
        name = first = f"{'once' if once else 'op'}-{key[:12]}"
        generation = 1
        while (settled := self._settlement(name)) and settled.again:
            generation += 1
            name = f"{first}-{generation}"
        if not self._records.exists(layout.operation(name)):
            self._records.add(layout.operation(name), Operation(name, command, tree, worker, workspace))
        return name

    def settle(self, name: str, outcome: str, *, again: bool) -> None:
        if not self._settlement(name):
            self._records.add(layout.settlement(name), Settlement(outcome, again))

    def unsettled(self) -> list[Operation]:
        """Those that are not safe to repeat, and whose end was never seen."""
        names = self._records.names(layout.operation("once-*"))
        operations = [self._records.read(name, Operation) for name in names]
        return [each for each in operations if not self._records.exists(layout.settlement(each.id))]

    def _settlement(self, name: str) -> Settlement | None:
        return self._records.find(layout.settlement(name), Settlement)
