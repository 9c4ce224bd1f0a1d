"""The few facts that Hornet needs from a GGUF file. `gguf.GGUFReader` takes seconds, on the vocabulary."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hornet_pipeline.errors import BadInput

_STRING, _ARRAY = 8, 9
_SIZES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
_LONGEST_STRING = 2**20
_MOST_LAYERS, _MOST_DIMENSIONS = 1000, 4


@dataclass(frozen=True)
class Header:
    trained_window: int | None
    chat_template: str
    bytes_a_token: int
    """What each token of the window takes in the KV cache, at most."""
    parameters: int


def read_header(path: Path) -> Header:
    values, parameters = _read(path)

    def number(name: str) -> int:
        return int.from_bytes(values.get(name, b"")[:8], "little")

    heads = number("attention.head_count") or 1
    key_size = number("attention.key_length") or number("embedding_length") // heads
    value_size = number("attention.value_length") or key_size
    numbers_a_layer = (number("attention.head_count_kv") or heads) * (key_size + value_size)
    layers = number("block_count") // (number("full_attention_interval") or 1)
    return Header(
        number("context_length") or None,
        values.get("chat_template", b"").decode(errors="replace"),
        max(1, 2 * layers * numbers_a_layer),
        parameters * (number("count") or 1),  # a file that is split holds about its share
    )


def _read(path: Path) -> tuple[dict[str, bytes], int]:
    """The values, and the number of weights. Keys lose their first word. Of a number for each layer, the largest."""
    values: dict[str, bytes] = {}
    try:
        with path.open("rb") as file:
            magic, _version, tensors, entries = struct.unpack("<4sIQQ", file.read(24))
            if magic != b"GGUF":
                raise ValueError
            for _ in range(entries):
                key = file.read(min(_number(file, "<Q"), 65535))
                name = key.partition(b".")[2].decode(errors="replace")
                values.setdefault(name, _value(file, _number(file, "<I")))
            weights = sum(_tensor_size(file) for _ in range(tensors))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Pass --model a GGUF file.") from None
    except (ValueError, KeyError, OverflowError, RecursionError, struct.error):
        raise BadInput(f"{path} is not a GGUF model, or is damaged. Pass --model a GGUF file.") from None
    return values, weights


def _tensor_size(file: BinaryIO) -> int:
    _value(file, _STRING)  # its name
    size = math.prod(_number(file, "<Q") for _ in range(min(_number(file, "<I"), _MOST_DIMENSIONS)))
    file.read(12)  # its type and its offset
    return size


def _number(file: BinaryIO, layout: str) -> int:
    return int(struct.unpack(layout, file.read(struct.calcsize(layout)))[0])


def _value(file: BinaryIO, kind: int) -> bytes:
    if kind == _STRING:
        size = _number(file, "<Q")
        if size > _LONGEST_STRING:
            file.seek(size, 1)
            return b""
        return file.read(size)
    if kind != _ARRAY:
        return file.read(_SIZES[kind])
    kind, count = _number(file, "<I"), _number(file, "<Q")
    if kind not in _SIZES:
        for _ in range(count):
            _value(file, kind)
        return b""
    if count > _MOST_LAYERS:
        file.seek(count * _SIZES[kind], 1)
        return b""
    numbers = [file.read(_SIZES[kind]) for _ in range(count)]
    return max(numbers, key=lambda data: int.from_bytes(data, "little"), default=b"")
