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
    """The goal's limits and a cell's. Each answer is None while there is room.

    Where the user has set no limit, it has the default of the strategy that is at work.
    """

    def __init__(self, session: Session, cell: Cell) -> None:
        self._session = session
        self._cell = cell
        self.strategy = session.settings.strategy
        if self.strategy == "auto":
            self.strategy = history.strategy_used(session.run, session.cells)
        self.limits = session.settings.limits_for(self.strategy)

    def use_limits_of(self, strategy: str) -> None:
        """One with no defaults of its own leaves those that are in force."""
        if strategy in STRATEGY_LIMITS:
            self.strategy = strategy
            self.limits = self._session.settings.limits_for(strategy)

    def requests_made(self) -> int:
        """For the goal as it is worded now, since the latest hint."""
        hints = self._session.run.hints.taken()
        excused = frozenset(hints[-1].earlier_requests if hints else ())
        spent = self._by_cell(history.requests_made, excused)
        return _requests_of_roles(self._session, excused) + sum(spent.values())

    def lacks_turn(self) -> Shortage | None:
        session = self._session
        allowed, excused = _allowed(session, self.limits), _before_renewal(session)
        turns, _ = session.settings.cell_limits(self._cell, allowed)
        spent = self._by_cell(history.requests_made, excused)
        total = _requests_of_roles(session, excused) + sum(spent.values())
        return _shortage(1, max_turns=(total, allowed.max_turns), cell_turns=(spent[self._cell.id], turns))

    def lacks_tools(self, wanted: int = 1) -> Shortage | None:
        session = self._session
        allowed = _allowed(session, self.limits)
        _, tools = session.settings.cell_limits(self._cell, allowed)
        spent = self._by_cell(history.tool_calls, _before_renewal(session))
        total = sum(spent.values())
        return _shortage(
            wanted, max_tools=(total, allowed.max_tools), cell_tools=(spent[self._cell.id], tools)
        )

    def _by_cell(
        self, count: Callable[[Records, list[JobFolder], Set[str]], int], excused: Set[str]
    ) -> dict[str, int]:
        run, cells = self._session.run, self._session.cells
        return {cell.id: count(run.records, history.jobs_of(run, cell, cells), excused) for cell in cells}


def roles_lack_turn(session: Session, limits: Limits) -> Shortage | None:
    """The cells' requests are left out: when the planner or the verifier asks, the cells may not be known."""
    used = _requests_of_roles(session, _before_renewal(session))
    return _shortage(1, max_turns=(used, _allowed(session, limits).max_turns))


def _allowed(session: Session, limits: Limits) -> Limits:
    if not session.shared.deadline:
        return limits
    unset = _GIVE_WAY_TO_A_DEADLINE - session.settings.set_limits
    return replace(limits, **dict.fromkeys(unset, sys.maxsize))


def _before_renewal(session: Session) -> frozenset[str]:
    for hint in reversed(session.run.hints.taken()):
        if hint.renews_budget:
            return frozenset(hint.earlier_requests)
    return frozenset()


def _requests_of_roles(session: Session, excused: Set[str]) -> int:
    return len(set(session.records.names(layout.role_exchanges("*", session.goal.topic).pattern)) - excused)


def _shortage(wanted: int, **limits: tuple[int, int]) -> Shortage | None:
    """`limits` holds, for each, what is used and what is allowed."""
    raised = {}
    for name, (used, allowed) in limits.items():
        if used + wanted > allowed:
            raised[name] = used + max(_SUGGESTED_RAISE, wanted)
    return Shortage(raised) if raised else None
