"""The two facts that Hornet needs from a GGUF file. `gguf.GGUFReader` takes seconds, on the vocabulary."""

import struct
from pathlib import Path
from typing import BinaryIO

from hornet_pipeline.errors import BadInput

_STRING, _ARRAY = 8, 9
_SIZES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}


def trained_window(path: Path) -> int | None:
    return int.from_bytes(_value(path, b"context_length"), "little") or None


def chat_template(path: Path) -> str:
    return _value(path, b"chat_template").decode(errors="replace")


def _value(path: Path, name: bytes) -> bytes:
    try:
        with path.open("rb") as file:
            magic, _version, _tensors, entries = struct.unpack("<4sIQQ", file.read(24))
            if magic != b"GGUF":
                raise ValueError
            for _ in range(entries):
                key = file.read(min(_number(file, "<Q"), 65535))
                kind = _number(file, "<I")
                if key.partition(b".")[2] == name:
                    return file.read(min(_number(file, "<Q"), 2**20) if kind == _STRING else _SIZES[kind])
                _skip(file, kind)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Pass --model a GGUF file.") from None
    except (ValueError, KeyError, OverflowError, RecursionError, struct.error):
        raise BadInput(f"{path} is not a GGUF model, or is damaged. Pass --model a GGUF file.") from None
    return b""


def _number(file: BinaryIO, layout: str) -> int:
    return int(struct.unpack(layout, file.read(struct.calcsize(layout)))[0])


def _skip(file: BinaryIO, kind: int) -> None:
    if kind == _ARRAY:
        kind, count = _number(file, "<I"), _number(file, "<Q")
        if kind in _SIZES:
            file.seek(count * _SIZES[kind], 1)
        else:
            for _ in range(count):
                _skip(file, kind)
    else:
        file.seek(_number(file, "<Q") if kind == _STRING else _SIZES[kind], 1)
