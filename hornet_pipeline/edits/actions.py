"""What a reply can ask for, whichever protocol carried it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from hornet_pipeline.manifest.intent import Intent


@dataclass(frozen=True)
class Write:
    """A whole file or, for Python, some of its definitions."""

    path: str
    body: str


@dataclass(frozen=True)
class Replace:
    path: str
    search: str
    replacement: str


@dataclass(frozen=True)
class Delete:
    path: str
    name: str | None = None


@dataclass(frozen=True)
class ToolUse:
    tool: Literal["READ", "FIND", "LIST", "RUN", "ASK", "REQUEST"]
    argument: str


Edit = Write | Replace | Delete
Action = Edit | ToolUse


@dataclass(frozen=True)
class DroppedLines:
    """A few lines from the middle of a file, which a retyped form of it lacks."""

    path: str
    first: int
    """Where they stood, counted from 1."""
    lines: tuple[tuple[str, int], ...]
    """Each is stripped, and comes with how often the file had it."""


@dataclass(frozen=True)
class EditContext:
    """The files that a reply is read against."""

    read: Callable[[str], bytes | None]
    """A regular file's bytes, or None where there is none."""
    permits: Callable[[str], bool]
    """Whether this normalised, relative path may be written or deleted."""
    offered: tuple[str, ...]
    """The permitted files that the prompt named. With just one, a reply may leave its path out."""
    excerpted: frozenset[str] = frozenset()
    """Files that the model saw only in part, and so cannot have rewritten whole."""
    intent: Intent = field(default_factory=Intent)
    read_original: Callable[[str], bytes | None] | None = None
    """Like `read`, before any reply changed the files. A repair may resend a section, or take one back."""
    note_dropped: Callable[[DroppedLines], None] | None = None
    """Given this, such lines are passed to it, and do not refuse the reply."""
