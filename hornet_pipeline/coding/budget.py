"""What may still be spent. It is counted from the records, so it holds over all resumes.

A hint to a run that has stopped renews it: the requests before that hint no longer count.
"""

import sys
from collections.abc import Callable, Set
from dataclasses import dataclass, replace

from hornet_pipeline.coding import history
from hornet_pipeline.coding.session import Session
from hornet_pipeline.errors import BudgetExhausted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.manifest.goal import STRATEGY_LIMITS, Cell, Limits

_SUGGESTED_RAISE = 10
_GIVE_WAY_TO_A_DEADLINE = {"max_turns", "cell_turns", "max_tools", "cell_tools"}


@dataclass(frozen=True)
class Shortage:
    raised_limits: dict[str, int]
    """Each limit that is used up, by its name in `Limits`, with a value that would make room."""

    @property
    def flags(self) -> str:
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in self.raised_limits.items())

    def error(self, message: str) -> BudgetExhausted:
        return BudgetExhausted(message, tuple(self.raised_limits))


class Budget:
    """The goal's limits and, given a cell, that cell's too. Each answer is None while there is room."""

    def __init__(self, session: Session, limits: Limits, cell: Cell | None = None) -> None:
        self.limits = limits
        self._session = session
        self._cell = cell

    @property
    def _allowed(self) -> Limits:
        if not self._session.shared.deadline:
            return self.limits
        unset = _GIVE_WAY_TO_A_DEADLINE - self._session.settings.set_limits
        return replace(self.limits, **dict.fromkeys(unset, sys.maxsize))

    def requests_made(self) -> int:
        """For the goal as it is worded now, since the latest hint."""
        hints = self._session.run.hints.taken()
        excused = frozenset(hints[-1].earlier_requests if hints else ())
        return self._requests_of_roles(excused) + sum(self._by_cell(history.requests_made, excused).values())

    def lacks_turn(self) -> Shortage | None:
        session = self._session
        excused = self._before_renewal()
        spent = self._by_cell(history.requests_made, excused)
        total = self._requests_of_roles(excused) + sum(spent.values())
        limits = {"max_turns": (total, self._allowed.max_turns)}
        if self._cell:
            turns, _ = session.settings.cell_limits(self._cell, self._allowed)
            limits["cell_turns"] = spent[self._cell.id], turns
        return _shortage(limits, 1)

    def lacks_tools(self, wanted: int = 1) -> Shortage | None:
        session = self._session
        spent = self._by_cell(history.tool_calls, self._before_renewal())
        limits = {"max_tools": (sum(spent.values()), self._allowed.max_tools)}
        if self._cell:
            _, tools = session.settings.cell_limits(self._cell, self._allowed)
            limits["cell_tools"] = spent[self._cell.id], tools
        return _shortage(limits, wanted)

    def _before_renewal(self) -> frozenset[str]:
        for hint in reversed(self._session.run.hints.taken()):
            if hint.renews_budget:
                return frozenset(hint.earlier_requests)
        return frozenset()

    def _requests_of_roles(self, excused: Set[str]) -> int:
        session = self._session
        return len(
            set(session.records.names(layout.role_exchanges("*", session.goal.topic).pattern)) - excused
        )

    def _by_cell(
        self, count: Callable[[Records, list[JobFolder], Set[str]], int], excused: Set[str]
    ) -> dict[str, int]:
        if self._cell is None:  # the planner or the verifier is asking, and the cells may not be known
            return {}
        run, cells = self._session.run, self._session.cells
        return {cell.id: count(run.records, history.jobs_of(run, cell, cells), excused) for cell in cells}


class CellBudget(Budget):
    """Where the user has set no limit, it has the default of the strategy that is at work."""

    def __init__(self, session: Session, cell: Cell) -> None:
        self.strategy = session.settings.strategy
        if self.strategy == "auto":
            self.strategy = history.strategy_used(session.run, session.cells)
        super().__init__(session, session.settings.limits_for(self.strategy), cell)

    def use_limits_of(self, strategy: str) -> None:
        """One with no defaults of its own leaves those that are in force."""
        if strategy in STRATEGY_LIMITS:
            self.strategy = strategy
            self.limits = self._session.settings.limits_for(strategy)


def _shortage(limits: dict[str, tuple[int, int]], wanted: int) -> Shortage | None:
    """`limits` holds, for each, what is used and what is allowed."""
    raised = {}
    for name, (used, allowed) in limits.items():
        if used + wanted > allowed:
            raised[name] = used + max(_SUGGESTED_RAISE, wanted)
    return Shortage(raised) if raised else None
