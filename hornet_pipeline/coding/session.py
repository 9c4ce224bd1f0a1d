"""What the steps of a build have at hand: the run, its checker and its model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.coding import history
from hornet_pipeline.coding.history import wording
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Cell, Goal, Limits
from hornet_pipeline.model.exchange import Model, Profile
from hornet_pipeline.model.tokens import too_small, window_for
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
        self._said: set[str] = set()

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

    def profile(self, role: str = "coder") -> Profile:
        return self.model.profile(self.settings.model_for(role))

    def is_capable(self, role: str = "coder") -> bool:
        """Whether the role's model gets tools and room. One that lacks only the window is named, once."""
        if not self.profile(role).is_capable:
            return False
        shortfall = self.window_shortfall(role)
        if shortfall and shortfall not in self._said:
            self._said.add(shortfall)
            self.note(f"{shortfall} Until then, the model gets small requests and no tools.")
        return not shortfall

    def window_shortfall(self, role: str = "coder") -> str:
        """For the user, if the window cannot hold a conversation. Otherwise empty."""
        roomy = self.settings.limits_for("agent")
        self.model.ask_for_window(window_for(roomy.context_chars, roomy.max_tokens))
        if "context_chars" in self.settings.set_limits:
            return ""  # The user has chosen the room.
        return too_small(self.model.window(self.settings.model_for(role)), self.profile(role).window_setting)

    def limits_for_role(self, role: str) -> Limits:
        """For a request outside any cell. Turns are counted as ever."""
        if not self.is_capable(role):
            return self.limits
        roomy = self.settings.limits_for("agent")
        return replace(self.limits, context_chars=roomy.context_chars, max_tokens=roomy.max_tokens)

    def can_start_replies(self) -> bool:
        """Thinking that the user has asked for comes first, and so rules that out."""
        can = self.profile().can
        wants_thought = self.settings.chosen.thinking not in (None, "off") and can.thinks
        return can.continues and not wants_thought

    def can_dictate(self) -> bool:
        return self.can_start_replies() and self.profile().can.gives_alternatives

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
