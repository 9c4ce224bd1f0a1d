"""What coverage gives the ranking."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Trace:
    """What one test ran."""

    covered_by: str
    passed: bool
    ran: dict[str, list[int]]
    """Lines, by path."""
    given: dict[str, list[tuple[int, str, str]]] = field(default_factory=dict)
    """By path: a function's first line, a parameter, and a kind of value that it got, such as `empty list`."""
    ran_last: dict[str, list[int]] | None = None
    """What a failing test ran after its last assertion that held. None where that is not known."""
