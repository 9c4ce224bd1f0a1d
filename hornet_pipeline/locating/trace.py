"""What coverage gives the ranking."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trace:
    """What one test ran."""

    covered_by: str
    passed: bool
    ran: dict[str, list[int]]
    """Lines, by path."""
