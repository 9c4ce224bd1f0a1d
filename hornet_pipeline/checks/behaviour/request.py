"""What the worker is told about a change to the files of one language."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal

FILE_STEP = 1_000_000
"""A line is known by its number plus its file's `start`, which is a multiple of this."""


@dataclass
class File:
    path: str
    module: str
    start: int
    watched: list[tuple[int, int]] = field(default_factory=list)
    """The first and last lines of the changed functions, and of those that lead to them."""
    changed: list[int] = field(default_factory=list)


@dataclass
class Version:
    files: list[File] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    """For each `module:Name` that only the other version has there, its module in this one."""


@dataclass(frozen=True)
class Target:
    """Something that has changed. It is compared once a compared call has run any of its lines."""

    path: str
    line: int
    version: Literal["old", "new"]
    lines: tuple[int, ...]
    first: int = 0
    """The first line of its function."""
    value: str = ""
    """`module:name` of what no line here reads. Its value is compared instead."""


@dataclass
class CodeChange:
    """What the syntax trees do not settle."""

    old: Version = field(default_factory=Version)
    new: Version = field(default_factory=Version)
    targets: list[Target] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    """The watched functions that both versions have, as `module:name`, the nearest to the change first."""
    stubs: list[int] = field(default_factory=list)
    """Old lines of functions that had no code yet. A call that runs one has nothing to be compared with."""
    imports: list[str] = field(default_factory=list)
    """Modules that both versions have."""
    folders: list[str] = field(default_factory=list)
    """To import them from."""
    near_constants: list[tuple[str, object, tuple[()]]] = field(default_factory=list)
    """Of the changed lines, as the worker's `Value`s."""
    far_constants: list[tuple[str, object, tuple[()]]] = field(default_factory=list)
    """Of the watched functions."""


def kept_places(keys: Sequence[object], others: Sequence[object]) -> set[int]:
    """The indexes of the keys that the others have too, in the same order."""
    blocks = SequenceMatcher(None, keys, others, autojunk=False).get_matching_blocks()
    return {at for block in blocks for at in range(block.a, block.a + block.size)}


def constants(literals: list[object]) -> list[tuple[str, object, tuple[()]]]:
    found = []
    for literal in literals:
        kind = "none" if literal is None else type(literal).__name__
        data = literal.decode("latin-1") if isinstance(literal, bytes) else literal
        if (
            kind in ("none", "int", "float", "str", "bytes")
            and len(ascii(data)[:400]) < 400
            and data != float("inf")
        ):
            found.append((kind, data, ()))
    return list(dict.fromkeys(found))[:150]
