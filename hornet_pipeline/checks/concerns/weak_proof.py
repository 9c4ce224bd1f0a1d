"""Goals whose checks cannot show that they are met, whatever the change."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind


def unmeasured_speed(change: PassedChange) -> Iterator[Concern]:
    failed = change.criteria.acceptance.proving
    if change.intent.asks_for_speed and not any(check.kind == "measure" for check in failed):
        text = (
            "The goal asks for speed, and no check measures a gain. "
            "Add one, such as `{measure: python bench.py, falls_by: 50%}`."
        )
        yield Concern(ConcernKind.NO_PROOF, text)


def one_model_written_line(change: PassedChange) -> Iterator[Concern]:
    """Code that is to behave as it did is proven by comparing it. A reproduced bug has failed as reported."""
    failed = change.criteria.acceptance.proving
    if len(failed) != 1 or change.intent.behaviour == "same":
        return
    if failed[0].is_hidden and not failed[0].source:
        text = (
            f"The only check that failed on the untouched source is one line that the model wrote: "
            f"`{failed[0].label[:200]}`. Add one of your own that fails today."
        )
        yield Concern(ConcernKind.NO_PROOF, text)
