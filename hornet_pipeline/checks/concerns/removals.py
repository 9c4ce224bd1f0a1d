"""What went, though the goal did not ask for that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hornet_pipeline.checks.concerns.change import Change
from hornet_pipeline.checks.losses import Losses
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.losses import Loss

_MOST_NAMED = 6
_DEEDS = {
    "gone": "removes {names} in {path}",
    "stub": "empties {names} in {path}",
    "cut": "cuts off the end of {names} in {path}",
    "lines": "removes lines of {path}, from {names} on",
    "deleted": "deletes {path}",
    "emptied": "empties {path}",
    "replaced": "replaces all that {path} held",
}


def find(change: Change) -> Iterator[Concern]:
    for path, deed in described(Losses(change.before, change.after).unasked(change.intent)):
        text = (
            f"The change {deed}, which the goal did not ask for. "
            "Check that nothing needs what went, or list it under `may_remove`."
        )
        yield Concern(ConcernKind.REMOVED, text, path)


def described(losses: Iterable[Loss]) -> Iterator[tuple[str, str]]:
    """Each file's path, with what is done to it."""
    labels = defaultdict(list)
    for loss in losses:
        labels[loss.path, loss.how].append(f"`{loss.label[:200]}`")
    for (path, how), listed in labels.items():
        found = list(dict.fromkeys(listed))
        names = ", ".join(found[:_MOST_NAMED])
        if len(found) > _MOST_NAMED:
            names += f" and {len(found) - _MOST_NAMED} more"
        yield path, _DEEDS[how].format(names=names, path=path)
