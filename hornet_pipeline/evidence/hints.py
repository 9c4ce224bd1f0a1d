"""The user's advice for the model. No receipt depends on it, so it makes no step stale."""

from dataclasses import dataclass

from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.inbox import Inbox
from hornet_pipeline.evidence.records import Records


@dataclass(frozen=True)
class PostedHint:
    text: str


@dataclass(frozen=True)
class Hint:
    """One that the run has taken in."""

    number: int
    text: str
    message: str
    """Its name in the inbox, where a kill may have left it too."""
    wording: str
    """A fingerprint of the goal's words at the time."""
    earlier_requests: tuple[str, ...]
    """The records of all the requests that were made before it."""
    renews_budget: bool
    """If so, those requests no longer count against the limits."""


class Hints:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._inbox = Inbox(records, layout.POSTED_HINTS, PostedHint)

    def post(self, text: str) -> None:
        self._inbox.post(PostedHint(text))

    def taken(self) -> list[Hint]:
        """Oldest first."""
        return [self._records.read(name, Hint) for name in self._records.names(layout.HINTS.pattern)]

    def taken_and_posted(self) -> tuple[list[Hint], list[PostedHint]]:
        """Each hint once, even while the run's holder moves it."""
        posted = self._inbox.messages()
        taken = self.taken()
        for hint in taken:
            posted.pop(hint.message, None)
        return taken, list(posted.values())

    def are_waiting(self) -> bool:
        return bool(self._records.names(layout.POSTED_HINTS))

    def take_from_inbox(self, wording: str, requests: tuple[str, ...], renews_budget: bool) -> list[Hint]:
        """Records the posted hints, and returns them. The caller holds the run."""
        known = {hint.message for hint in self.taken()}
        new = []
        for message, posted in self._inbox.messages().items():
            if message not in known:
                name = self._records.next_name(layout.HINTS)
                number = layout.HINTS.number_of(name)
                hint = Hint(number, posted.text, message, wording, requests, renews_budget)
                self._records.add(name, hint)
                new.append(hint)
            self._inbox.remove(message)
        return new
