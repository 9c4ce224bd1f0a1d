"""Code that gives the checks' answers without computing them."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.python.matching import matches_inputs


def find(change: PassedChange) -> Iterator[Concern]:
    criteria = change.criteria
    if matches_inputs(
        change.tree, change.snapshot, criteria.checks, criteria.acceptance.failed_before, criteria.goal
    ):
        text = "The code answers the examples by matching their inputs, so it may not work for others."
        yield Concern(ConcernKind.HARD_CODED, text)
