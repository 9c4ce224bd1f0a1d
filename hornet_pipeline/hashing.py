"""SHA-256 of bytes, and of values that JSON can hold."""

import dataclasses
import hashlib
import json
from typing import Any

ADDED_LATER = {"added_later": True}
"""Metadata for a new field of a stored dataclass. At its default, the field leaves old fingerprints as they were."""


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fingerprint(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True, default=_fields).encode())


def _fields(value: Any) -> dict[str, object]:
    found = {}
    for field in dataclasses.fields(value):
        if field.metadata != ADDED_LATER or getattr(value, field.name) != field.default:
            found[field.name] = getattr(value, field.name)
    return found
