"""Messages for a run, which any process can leave without the run's lock. Its holder takes them in."""

import secrets
import time
from typing import Generic, TypeVar

from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.evidence.records import Records

Message = TypeVar("Message")


class Inbox(Generic[Message]):
    """Each message is a file of its own, written whole, so senders cannot get in each other's way."""

    def __init__(self, records: Records, pattern: str, kind: type[Message]) -> None:
        """`pattern` matches the files of this kind of message."""
        self._records = records
        self._pattern = pattern
        self._kind = kind

    def post(self, message: Message) -> None:
        self._records.add(self._pattern.replace("*", f"{time.time_ns()}-{secrets.token_hex(4)}"), message)

    def messages(self) -> dict[str, Message]:
        """By the name of its file, oldest first."""
        found = {}
        for name in self._records.names(self._pattern):
            try:
                found[name] = self._records.read(name, self._kind)
            except NeedsInspection:
                if self._records.exists(name):  # else the holder has just taken it
                    raise
        return found

    def remove(self, name: str) -> None:
        (self._records.folder / name).unlink()
