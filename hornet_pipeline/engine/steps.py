"""What the files in tasks/ declare to the runner."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """What a file in tasks/ declares."""

    name: str
    after: tuple[str, ...]
    inputs: Callable[[], Mapping[str, object]]
    """All that the step depends on, by names that `--dry-run` can show."""
    targets: tuple[str, ...]
    action: Callable[[], Iterable[str] | None]
    """Writes the targets, and may return further records for the receipt to cover."""


class RedoEarlierStep(Exception):
    """A step found that an earlier one's result does not stand."""
