"""Public names that only the model chose to remove."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.losses import FileChange, named_losses
from hornet_pipeline.languages.wording import asks_for
from hornet_pipeline.source.kinds import is_test

_MOST_NAMED = 6


def find(change: PassedChange) -> Iterator[Concern]:
    files = [FileChange(text.path, text.old, text.new) for text in change.texts]
    yield from removals(files, change.criteria.goal)


def removals(files: Sequence[FileChange], goal: str) -> Iterator[Concern]:
    labels = defaultdict(list)
    for loss in named_losses(files):
        if loss.item.is_public and not is_test(loss.path) and not asks_for(goal, loss):
            labels[loss.path, loss.how].append(f"`{loss.label}`")
    for (path, how), found in labels.items():
        names = ", ".join(found[:_MOST_NAMED])
        if len(found) > _MOST_NAMED:
            names += f" and {len(found) - _MOST_NAMED} more"
        verb = "empties" if how == "stub" else "removes"
        text = (
            f"The change {verb} {names} in {path}, which the goal did not ask for. "
            "Check that nothing needs what went, or say in the goal that it should go."
        )
        yield Concern(ConcernKind.REMOVED, text, path)
