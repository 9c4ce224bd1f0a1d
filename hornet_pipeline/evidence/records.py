"""JSON records in a run's folder.

Each ends with a seal: the SHA-256 of its own name and bytes. A record that was edited, cut short or
put in another's place therefore fails on reading, before any link to it is followed.
"""

import glob
import json
import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hornet_pipeline import durable
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.evidence import layout, migration
from hornet_pipeline.evidence.layout import Series
from hornet_pipeline.hashing import sha256

FORMAT_VERSION = 2
_MALFORMED = (ValueError, LookupError, TypeError, RecursionError)
T = TypeVar("T")
_SEAL_START, _SEAL_END = b',\n "seal": "', b'"\n}\n'


def _seal(name: str, body: bytes) -> bytes:
    return body + _SEAL_START + sha256(name.encode() + b"\0" + body).encode() + _SEAL_END


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def exists(self, name: str) -> bool:
        return os.path.isfile(os.path.join(self.folder, name))

    def names(self, pattern: str) -> list[str]:
        """Hidden files, such as drafts, are no records."""
        found = glob.glob(pattern, root_dir=self.folder, recursive=True)
        return sorted(name.replace(os.sep, "/") for name in found if self.exists(name))

    def next_name(self, series: Series) -> str:
        """The first name that is free. It stays the same until that record is written."""
        number = 1
        while self.exists(series.at(number)):
            number += 1
        return series.at(number)

    def raw(self, name: str) -> bytes:
        try:
            return durable.patiently((self.folder / name).read_bytes)
        except (FileNotFoundError, IsADirectoryError):
            raise self.mismatch(name, "is missing") from None

    def digest(self, name: str) -> str:
        return sha256(self.raw(name))

    def require(self, links: dict[str, str]) -> None:
        for name, digest in links.items():
            if self.digest(name) != digest:
                raise self.mismatch(name, "does not match its recorded hash")

    def mismatch(self, name: str, what: str) -> NeedsInspection:
        return NeedsInspection(
            f"{self.folder / name} {what}. Restore it from a copy, "
            f"or start the run afresh: hornet clean --force {self.folder.name}"
        )

    def read(self, name: str, kind: type[T]) -> T:
        """The record in the present format's shape, whichever format it was stored in."""
        fields = self.stored(name)
        try:
            return msgspec.convert(migration.upgrade(name, fields, self.stored), kind)
        except _MALFORMED:
            raise self._changed(name) from None

    def stored(self, name: str) -> dict[str, Any]:
        """The record's fields as they are on disk, once its version and its seal have been checked."""
        data = self.raw(name)
        try:
            fields: dict[str, Any] = json.loads(data)
            version = fields["format_version"]
            if version > FORMAT_VERSION:
                raise BadInput(
                    f"{self.folder / name} has format version {version}, and this Hornet knows "
                    f"{FORMAT_VERSION}. Upgrade Hornet."
                )
        except _MALFORMED:
            raise self._changed(name) from None
        if data != _seal(name, data.rpartition(_SEAL_START)[0]):
            raise self._changed(name)
        return fields

    def _changed(self, name: str) -> NeedsInspection:
        return self.mismatch(name, "was changed, or is not the record that belongs there")

    def find(self, name: str, kind: type[T]) -> T | None:
        return self.read(name, kind) if self.exists(name) else None

    def add(self, name: str, record: Any) -> None:
        """Write a record that is never overwritten."""
        if self.exists(name):
            raise self.mismatch(name, "exists already, though the record before it is missing")
        self.replace(name, record, keep_old=False)

    def replace(self, name: str, record: Any, *, keep_old: bool = True) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, **msgspec.to_builtins(record)}, indent=1)
        self.replace_bytes(name, _seal(name, text.encode().removesuffix(b"\n}")), keep_old=keep_old)

    def replace_bytes(self, name: str, data: bytes, *, keep_old: bool = True) -> None:
        if self.exists(name) and self.raw(name) == data:
            return
        if keep_old:
            self.supersede(name)
        durable.write(self.folder / name, data)

    def supersede(self, name: str) -> None:
        """Move a record out of force. Its bytes are kept."""
        if self.exists(name):
            kept = self.folder / layout.superseded(name, self.digest(name))
            kept.parent.mkdir(parents=True, exist_ok=True)
            durable.move(self.folder / name, kept)
