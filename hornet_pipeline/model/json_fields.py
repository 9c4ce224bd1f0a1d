"""Reading JSON that a server sent: a missing or mistyped part reads as empty."""

import json
from typing import Any

Json = dict[str, Any]


def parsed(data: bytes | str) -> Json | None:
    try:
        value = json.loads(data if isinstance(data, str) else data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def count_at(value: object, *keys: str) -> int:
    found = at(value, *keys)
    return found if type(found) is int and found > 0 else 0


def rows_at(value: object, *keys: str) -> list[Json]:
    found = at(value, *keys)
    return [row for row in found if isinstance(row, dict)] if isinstance(found, list) else []


def texts_at(value: object, *keys: str) -> list[str]:
    found = at(value, *keys)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []
