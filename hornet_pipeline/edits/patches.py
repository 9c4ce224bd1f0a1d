"""A diff as it was written, before its hunks are found in a file."""

from dataclasses import dataclass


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
