"""What the library tells a reporter. Only the command line turns these into output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class StepStarted:
    name: str


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Progress:
    """A long job, such as a download. It is over when `done` reaches `total`."""

    label: str
    done: int
    total: int


@dataclass(frozen=True)
class Asking:
    role: str
    attempt: int
    purpose: str


@dataclass(frozen=True)
class Token:
    text: str


@dataclass(frozen=True)
class Answered:
    input_tokens: int
    output_tokens: int
    seconds: float
    cached_tokens: int = 0


@dataclass(frozen=True)
class Checked:
    label: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Stopped:
    """Work on the goal has ended, at least for now."""

    status: str
    reason: str | None


@dataclass(frozen=True)
class About:
    """An event of one goal among several."""

    name: str
    event: "Event"


@dataclass(frozen=True)
class Tally:
    """One goal of several has ended, and this is where they stand."""

    name: str
    status: str
    done: int
    waiting: int
    failed: int
    paused: int
    left: int
    seconds_left: float | None


Event = StepStarted | Note | Progress | Asking | Token | Answered | Checked | Stopped | About | Tally


class Reporter(Protocol):
    def __call__(self, event: Event, /) -> None: ...


def with_progress(report: Reporter, label: str, items: Sequence[T]) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        report(Progress(label, done, len(items)))


def silent(event: Event) -> None:
    """A reporter that shows nothing."""
