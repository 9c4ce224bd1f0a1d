"""What reading a file's code shows to be left over or left out. Nothing is imported or run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

PRINT, BREAKPOINT = "print", "breakpoint"
"""The subjects of `Slips.debugging`."""


@dataclass(frozen=True)
class Slip:
    subject: str
    """What it is about. It stays the same when the code moves."""
    line: int


@dataclass(frozen=True)
class Annotation:
    name: str
    type: str
    line: int
    is_any: bool


class Slips:
    """Of one text. The defaults are for a language in which none can be found."""

    parses = True

    def undefined_names(self) -> Iterator[Slip]:
        return iter(())

    def unread_names(self) -> set[str]:
        """Parameters and variables."""
        return set()

    def unreachable(self) -> Iterator[Slip]:
        """The first statement of each stretch."""
        return iter(())

    def has_more_dead_code(self, old: "Slips") -> bool:
        """Whether this text leaves a variable unread, or a statement out of reach, that the old one did not."""
        return bool(self._unread - old._unread) or self._unreachable_count > old._unreachable_count

    # A search holds hundreds of versions against one old text.
    @cached_property
    def _unread(self) -> set[str]:
        return self.unread_names()

    @cached_property
    def _unreachable_count(self) -> int:
        return len(list(self.unreachable()))

    def debugging(self) -> Iterator[Slip]:
        return iter(())

    def annotations(self) -> Iterator[Annotation]:
        """With casts. Not those where a careful programmer has no choice to make, such as `-> None`."""
        return iter(())
