"""Public names that only the model chose to remove."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.losses import FileChange, Loss, named_losses
from hornet_pipeline.languages.tags import is_document
from hornet_pipeline.languages.wording import asks_for, asks_to_move
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import words_of

_MOST_NAMED = 6


def find(change: PassedChange) -> Iterator[Concern]:
    files = [FileChange(text.path, text.old, text.new) for text in change.texts]
    concerns = list(removals(files, change.criteria.goal, partial(_is_unneeded_dependency, change)))
    yield from concerns
    for file in files:
        is_reported = any(concern.path == file.path for concern in concerns)
        if not is_reported and not change.tree.entry(file.path) and _is_deleted_unasked(file, change):
            yield _concern(f"deletes {file.path}", file.path)


def _is_deleted_unasked(file: FileChange, change: PassedChange) -> bool:
    """For a file whose contents have no names that could be missed."""
    goal = change.criteria.goal
    if file.old_items or asks_to_move(goal, file.path):
        return False
    if asks_for(goal, Loss(file.path, "gone", Item(file.path, "section", file.old))):
        return False
    words = words_of(file.old)
    return not any(2 * len(words & words_of(text.new)) > len(words) for text in change.texts if not text.old)


def _is_unneeded_dependency(change: PassedChange, loss: Loss) -> bool:
    """Whether the change also takes away the last use of it. A project offers its dependencies to no one."""
    name = loss.item.name
    if loss.item.kind != "key" or not loss.item.owner.lower().endswith("dependencies"):
        return False
    word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    if sum(len(word.findall(text.old)) for text in change.texts if not is_document(text.path)) < 2:
        return False
    holders = change.tree.store.grep(change.tree.id, "-l", "-F", "-e", name)
    paths = [path for path in map(os.fsdecode, holders) if not is_document(path)]
    return not any(word.search(change.tree.text(path) or "") for path in paths)


def removals(
    files: Sequence[FileChange], goal: str, is_unneeded: Callable[[Loss], bool] = lambda loss: False
) -> Iterator[Concern]:
    labels = defaultdict(list)
    for loss in named_losses(files):
        if not loss.item.is_public or is_test(loss.path):
            continue
        if not asks_for(goal, loss) and not is_unneeded(loss):
            labels[loss.path, loss.how].append(f"`{loss.label}`")
    for (path, how), found in labels.items():
        names = ", ".join(found[:_MOST_NAMED])
        if len(found) > _MOST_NAMED:
            names += f" and {len(found) - _MOST_NAMED} more"
        verb = "empties" if how == "stub" else "removes"
        yield _concern(f"{verb} {names} in {path}", path)


def _concern(deed: str, path: str) -> Concern:
    text = (
        f"The change {deed}, which the goal did not ask for. "
        "Check that nothing needs what went, or say in the goal that it should go."
    )
    return Concern(ConcernKind.REMOVED, text, path)
