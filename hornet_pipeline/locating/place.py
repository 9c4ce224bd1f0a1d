"""What the ranking gives."""

from dataclasses import dataclass

from hornet_pipeline.languages.mutations import Mutation


@dataclass(frozen=True)
class Place:
    """A function, or a statement outside any that a traceback or git points at."""

    path: str
    name: str
    """With its owners, as in `Class.method`. Empty for a statement that defines nothing."""
    first: int
    last: int
    """Lines count from 1, and take in decorators."""
    score: float
    lines: tuple[int, ...] = ()
    """Its own lines that failing tests ran, most suspicious first. Without coverage, those in the traceback."""
    line_scores: tuple[float, ...] = ()
    """One for each of `lines`."""
    odd_arguments: tuple[str, ...] = ()
    """Those that it got only from failing tests, as in `other: NoneType`."""
    passing_tests: tuple[str, ...] = ()
    """Some of those that ran it."""
    mending_edits: tuple[Mutation, ...] = ()
    """Small ones, each of which makes the failing tests pass and breaks none of those."""
