"""A reply that leaves something out of a file has not asked to remove it.

If that shows the reply to be unfinished, it is refused. Otherwise it is only in doubt, since real changes
leave things out too. What a reply removes on purpose is for the judge.
"""

import re
from collections import Counter
from collections.abc import Sequence

from hornet_pipeline.edits.actions import Delete, Edit, EditContext, Replace, Write
from hornet_pipeline.edits.omissions import is_evidently_unneeded, is_still_used, uses
from hornet_pipeline.edits.recorded import DroppedLines
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.losses import FileChange, Loss, named_losses
from hornet_pipeline.languages.passages import gaps_in, lost_passages, slips
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import last_line, lines_of, split_lines

_MOST_NAMED = 6
_LONG_QUOTATION = 3
_REWORK = 3
"""From this many new or changed items, a file has been worked over and not merely copied."""


def refuse_losses(
    changes: list[FileChange], overall: list[FileChange], edits: Sequence[Edit], context: EditContext
) -> None:
    """`overall` starts from the files as they were before any reply."""
    short = [change.narrowed for change in changes]
    if short != changes and not _losses(short, edits):
        return
    unasked = []
    for loss in _losses(changes, edits):
        if not loss.is_permitted(context.intent) and not _reply_asks_for(loss, changes, edits):
            unasked.append(loss)
    if not unasked:
        return
    # A repair may take back what an earlier attempt added.
    if overall != changes:
        real = {(loss.path, loss.label) for loss in _losses(overall, edits)}
        unasked = [loss for loss in unasked if (loss.path, loss.label) in real]
    for change in changes:
        losses = [loss for loss in unasked if loss.path == change.path]
        if not losses:
            continue
        if context.note_dropped is None:
            raise _refusal(losses)
        dropped = _dropped_lines(losses, change)
        if not _may_be_meant(dropped, change):
            raise _refusal(losses)
        for each in dropped:
            context.note_dropped(each)


def _refusal(losses: list[Loss]) -> Refused:
    first = losses[0]
    labels = [loss.label for loss in losses if loss.how == first.how]
    return Refused(
        "lost",
        path=first.path,
        how=first.how,
        names=labels[:_MOST_NAMED],
        more=len(labels[_MOST_NAMED:]),
        is_definition=first.item.is_definition,
    )


def _may_be_meant(dropped: list[DroppedLines], change: FileChange) -> bool:
    """Whether the file only lacks lines, and does not look like a part of itself.

    A part stops early, or shows a change and lacks over a quarter of the text around it.
    """
    old_end, new_end = last_line(change.old), last_line(change.new)
    stops_early = new_end != old_end and new_end in change.old
    if stops_early or not all(each.lines for each in dropped):
        return False
    lost = {line for each in dropped for line, _ in each.lines}
    shows_a_change = not lines_of(change.new) <= lines_of(change.old)
    return not shows_a_change or 4 * sum(map(len, lost)) <= len(change.old)


def _dropped_lines(losses: list[Loss], change: FileChange) -> list[DroppedLines]:
    """A loss has none where more is wrong than that: a definition is gone, or a stub or a comment stands in."""
    had = Counter(map(str.strip, split_lines(change.old)))
    gaps = [gap.lost for gap in gaps_in(change)]
    dropped = []
    for loss in losses:
        item = loss.item
        first, lines = item.first, []
        if loss.how == "lines" and item.first:
            lines = split_lines(item.text)
        elif loss.how == "gone" and not item.is_definition:
            lost = _lines_that_held(item, gaps)
            first, lines = min(lost, default=0) + 1, list(lost.values())
        dropped.append(
            DroppedLines(loss.path, first, tuple((line, had[line]) for line in dict.fromkeys(lines)))
        )
    return dropped


def _lines_that_held(item: Item, gaps: list[dict[int, str]]) -> dict[int, str]:
    """By their words, since a parser of data tells no lines."""
    name, words = _letters(item.name), _letters(f"{item.full_name} {item.text} {item.body}")
    found: dict[int, str] = {}
    for gap in gaps:
        if name <= _letters(" ".join(gap.values())):
            found |= {at: line for at, line in gap.items() if _letters(line) <= words}
    return found


def _letters(text: str) -> set[str]:
    return set(re.findall("[a-z]+", text.lower()))


def _losses(changes: list[FileChange], edits: Sequence[Edit]) -> list[Loss]:
    losses = named_losses(changes)
    blocks = {edit.path: edit.body for edit in edits if isinstance(edit, Write)}
    for change in changes:
        if change.path in blocks and change.old:
            others = [other for other in changes if other is not change]
            passages = list(lost_passages(change, blocks[change.path], others))
            losses += passages or slips(change, others)
    return losses


def _reply_asks_for(loss: Loss, changes: list[FileChange], edits: Sequence[Edit]) -> bool:
    item, change = loss.item, _change_of(loss, changes)
    edits = [edit for edit in edits if edit.path == loss.path]
    deleted = [edit.name for edit in edits if isinstance(edit, Delete)]
    if (None in deleted and not change.new) or any(
        f".{name}." in f".{item.full_name}." for name in deleted if name
    ):
        return True
    searches = [edit.search for edit in edits if isinstance(edit, Replace)]
    is_rewritten = any(isinstance(edit, Write) for edit in edits)
    if loss.how == "gone" and is_evidently_unneeded(item, changes):
        return True
    if loss.how == "gone" and item.is_public and _is_reworked(change):
        return True
    if not searches:
        return False
    # With searches alone, a name that has no lines of its own cannot go without being quoted.
    if not is_rewritten and item.kind in ("export", "entry") and not item.first:
        return True
    return _is_quoted(item, searches) or (not is_rewritten and _is_renamed(loss, change, changes))


def _is_renamed(loss: Loss, change: FileChange, changes: list[FileChange]) -> bool:
    """A search need quote only the head of a definition to rename it, if its uses and exports follow."""
    item = loss.item
    if loss.how != "gone" or not item.is_definition or not item.body:
        return False
    if uses(item, change.old) < 2 or is_still_used(item, changes):
        return False
    # It may call itself.
    return any(other.body in (item.body, item.body.replace(item.name, other.name)) for other in change.added)


def _is_quoted(item: Item, searches: list[str]) -> bool:
    """All of it or, of a long definition, its head and most of the rest: a diff reuses lines that look alike."""
    quoted = "".join("".join(searches).split())
    lines = [line for line in item.text.split("\n") if line.strip(" \t{}()[];,")]
    found = ["".join(line.split()) in quoted for line in lines]
    if all(found):
        return True
    if item.kind == "section":  # What a search does not quote of it stays, under another heading.
        return found[0] and sum(found) >= _LONG_QUOTATION
    return item.is_definition and found[0] and sum(found) >= max(_LONG_QUOTATION, len(found) / 2)


def _is_reworked(change: FileChange) -> bool:
    """A few names that go among many changes were more likely chosen than forgotten. They remain a concern."""
    had = {(item.full_name, item.body) for item in change.old_items}
    owners = {item.owner for item in change.new_items}
    fresh = 0
    for item in change.new_items:
        if item.full_name not in owners and (item.full_name, item.body) not in had:
            fresh += 1
    return fresh >= _REWORK and 4 * len(change.missing) <= len(change.old_items) and not is_test(change.path)


def _change_of(loss: Loss, changes: list[FileChange]) -> FileChange:
    return next(change for change in changes if change.path == loss.path)
