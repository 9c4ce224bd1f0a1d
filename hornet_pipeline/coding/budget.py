"""What may still be spent. It is counted from the records, so it holds over all resumes."""

from hornet_pipeline.coding.history import jobs_of, tool_calls
from hornet_pipeline.coding.session import Session
from hornet_pipeline.evidence import layout
from hornet_pipeline.manifest.goal import Cell


class Budget:
    """Each answer is None while there is room, and otherwise the flag that would make some."""

    def __init__(self, session: Session, cell: Cell | None = None) -> None:
        self._session, self._cell = session, cell

    def no_turn(self) -> str | None:
        session, records = self._session, self._session.records
        spent = {
            cell.id: sum(len(records.names(f"{job}/attempts/*.json")) for job in jobs)
            for cell, jobs in self._jobs()
        }
        total = len(records.names(layout.role_exchanges("*", session.topic).pattern)) + sum(spent.values())
        return self._short("turns", total, spent, 1)

    def no_tools(self, wanted: int = 1) -> str | None:
        spent = {
            cell.id: sum(tool_calls(self._session.records, job) for job in jobs)
            for cell, jobs in self._jobs()
        }
        return self._short("tools", sum(spent.values()), spent, wanted)

    def _jobs(self) -> list[tuple[Cell, list[str]]]:
        session = self._session
        cells = session.cells if self._cell else ()
        return [(cell, jobs_of(session.records, cell, session.wording(cell), cells)) for cell in cells]

    def _short(self, unit: str, total: int, spent: dict[str, int], wanted: int) -> str | None:
        limits = {f"--max-{unit}": (total, getattr(self._session.limits, f"max_{unit}"))}
        if self._cell:
            allowed = self._session.settings.cell_limits(self._cell)[unit == "tools"]
            limits[f"--cell-{unit}"] = spent[self._cell.id], allowed
        flags = [
            f"{flag} {used + max(10, wanted)}"
            for flag, (used, limit) in limits.items()
            if used + wanted > limit
        ]
        return " ".join(flags) or None
