"""What a reply can ask for, whichever protocol carried it, and a diff as it was written."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hornet_pipeline.edits.recorded import DroppedLines, ToolUse
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.text import shown


@dataclass(frozen=True)
class Write:
    """A whole file or, for code, some of its definitions."""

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


Edit = Write | Replace | Delete
Action = Edit | ToolUse


@dataclass(frozen=True)
class EditContext:
    """The files that a reply is read against."""

    read: Callable[[str], bytes | None]
    """A regular file's bytes, or None where there is none."""
    permits: Callable[[str], bool]
    """Whether this normalised, relative path may be written or deleted."""
    offered: tuple[str, ...]
    """The permitted files that the prompt named. With just one, a reply may leave its path out."""
    is_excerpted: Callable[[str], bool] = lambda path: False
    """Whether the model saw only part of this file, and so cannot have rewritten it whole."""
    intent: Intent = field(default_factory=Intent)
    read_original: Callable[[str], bytes | None] | None = None
    """Like `read`, before any reply changed the files. A repair may resend a section, or take one back."""
    note_dropped: Callable[[DroppedLines], None] | None = None
    """Given this, such lines are passed to it, and do not refuse the reply."""

    def text(self, path: str) -> str:
        """Empty for a file that is missing or binary."""
        return shown(path, self.read(path) or b"") or ""

    def original_text(self, path: str) -> str:
        read = self.read_original or self.read
        return shown(path, read(path) or b"") or ""


@dataclass(frozen=True)
class Hunk:
    lines: tuple[str, ...]
    """Each starts with its sign: a space, `-` or `+`."""
    line: int | None = None
    """Where its header says that it starts, counted from 0. Models often have this wrong."""
    anchors: tuple[str, ...] = ()
    """Lines somewhere above it, the outermost first."""
    at_end: bool = False

    @property
    def old(self) -> list[str]:
        return self.signed(" -")

    @property
    def new(self) -> list[str]:
        return self.signed(" +")

    @property
    def result(self) -> "Hunk":
        """One that matches where this one has been applied."""
        return Hunk(tuple(" " + line for line in self.new))

    def signed(self, signs: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in signs]


@dataclass(frozen=True)
class Patch:
    """One file's part of a diff."""

    source: str | None
    """None for a new file. Empty while the diff has not said."""
    target: str | None
    """None for a file that is deleted."""
    hunks: tuple[Hunk, ...] = ()
    moves: bool = False

    @property
    def path(self) -> str:
        return self.target or self.source or ""


Step = Action | Patch
