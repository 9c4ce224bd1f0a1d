"""What the steps of a build have at hand: the run, its checker and its model."""

from collections.abc import Callable, Mapping
from pathlib import Path

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.coding import history
from hornet_pipeline.coding.history import wording
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Cell, Goal
from hornet_pipeline.model.exchange import Model
from hornet_pipeline.sharing import Shared


class Session:
    """The model is opened when it is first used."""

    def __init__(
        self,
        checker: Checker,
        open_model: Callable[[], Model],
        outside: Mapping[str, Path],
        shared: Shared,
    ) -> None:
        """`outside` are the declared reads outside the source that the user has allowed."""
        self.checker = checker
        self.run = checker.run
        self.records = checker.records
        self.goal = checker.goal
        self.snapshot = checker.snapshot
        self.settings = checker.settings
        self.limits = checker.settings.limits
        self.report = checker.report
        self.outside = outside
        self.shared = shared
        self._open_model = open_model
        self._model: Model | None = None

    @property
    def model(self) -> Model:
        if self._model is None:
            self._model = self._open_model()
        return self._model

    @property
    def plan(self) -> Plan:
        return self.checker.plan

    @property
    def cells(self) -> tuple[Cell, ...]:
        return self.goal.cells or self.plan.cells

    def takes_tools(self) -> bool:
        """Whether the server says so of the model that codes."""
        return self.model.takes_tools(self.settings.model_for("coder"))

    def is_server_known(self) -> bool:
        return self.model.is_known(self.settings.model_for("coder"))

    def can_dictate(self) -> bool:
        """Thinking that the user has asked for comes first, and so rules that out."""
        name = self.settings.model_for("coder")
        wants_thought = self.settings.chosen.thinking not in (None, "off") and self.model.thinks(name)
        return not wants_thought and self.model.continues(name)

    def has_small_model(self) -> bool:
        return self.model.is_small(self.settings.model_for("coder"))

    def wording(self, cell: Cell) -> str:
        return wording(self.run, cell)

    def note(self, text: str) -> None:
        self.report(Note(text))

    def close(self) -> None:
        if self._model:
            self._model.close()


def goal_wording(goal: Goal) -> str:
    return fingerprint(goal.wording)[:8]


def take_hints(session: Session, *, renews_budget: bool = False) -> bool:
    """Says whether any were waiting. From now on, every request shows them."""
    hints = session.run.hints
    if not hints.are_waiting():
        return False
    requests = tuple(history.exchange_names(session.records))
    taken = hints.take_from_inbox(goal_wording(session.goal), requests, renews_budget)
    for hint in taken:
        session.note(f"Hint {hint.number} goes to the model: {hint.text}")
    if taken and renews_budget and requests:
        session.note("The limits on turns and operations count afresh from here.")
    return bool(taken)
