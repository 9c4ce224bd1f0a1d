"""Messages for a run, which any process can leave without the run's lock. Its holder takes them in."""

import secrets
import time
from dataclasses import dataclass

from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.records import Records


@dataclass(frozen=True)
class PostedAnswer:
    question: str
    text: str


class Inbox:
    """Each message is a file of its own, written whole, so senders cannot get in each other's way."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def post(self, message: PostedAnswer) -> None:
        self._records.add(layout.inbox_message(f"{time.time_ns()}-{secrets.token_hex(4)}"), message)

    def messages(self) -> dict[str, PostedAnswer]:
        """By the name of its file, oldest first."""
        found = {}
        for name in self._records.names(layout.INBOX):
            try:
                found[name] = self._records.read(name, PostedAnswer)
            except NeedsInspection:
                if self._records.exists(name):  # else the holder has just taken it
                    raise
        return found

    def remove(self, name: str) -> None:
        (self._records.folder / name).unlink()
