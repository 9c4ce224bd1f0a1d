"""Replacing ranges of a file's bytes, while the others stay."""

import re
from collections.abc import Iterable

from hornet_pipeline.source.text import indent_of

Splice = tuple[int, int, str]
"""The bytes from start up to end, and what takes their place."""

_REMARK = re.compile(rb"[ \t]*(?://|#).*")


def spliced(data: bytes, splices: Iterable[Splice]) -> str:
    result, done = b"", 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        result += data[done:start] + replacement.encode()
        done = max(done, end)
    return (result + data[done:]).decode()


def indent_at(data: bytes, offset: int) -> str:
    return indent_of(data[data.rfind(b"\n", 0, offset) + 1 : offset].decode())


def after_remark(data: bytes, offset: int) -> int:
    """The offset, or the end of a comment that follows it on its line."""
    remark = _REMARK.match(data, offset)
    return remark.end() if remark else offset
