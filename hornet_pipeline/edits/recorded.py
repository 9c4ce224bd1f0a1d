"""What an attempt's record keeps of a reply, besides the tree that it made."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ToolUse:
    tool: Literal["READ", "FIND", "LIST", "RUN", "ASK", "REQUEST"]
    argument: str


@dataclass(frozen=True)
class DroppedLines:
    """Lines of a file that a retyped form of it lacks."""

    path: str
    first: int
    """Where they stood, counted from 1."""
    lines: tuple[tuple[str, int], ...]
    """Each is stripped, and comes with how often the file had it."""
