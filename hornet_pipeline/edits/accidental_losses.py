"""A reply that leaves something out of a file has not asked to remove it, and is refused.

What it removes on purpose is for the judge.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from hornet_pipeline.edits.actions import Delete, DroppedLines, Edit, EditContext, Replace, Write
from hornet_pipeline.edits.omissions import is_evidently_unneeded, is_still_used, uses
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.data_formats import DataFormat
from hornet_pipeline.languages.elision import is_comment
from hornet_pipeline.languages.file_types import is_document
from hornet_pipeline.languages.losses import FileChange, Loss, named_losses
from hornet_pipeline.languages.passages import (
    Gap,
    gaps_in,
    has_words,
    is_unused_link,
    loss_of,
    lost_passages,
    omission_of,
)
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import split_lines, words_of

_MOST_NAMED = 6
_LONG_QUOTATION = 3
_REWORK = 3
"""From this many new or changed items, a file has been worked over and not merely copied."""
_MOST_GAPS = 3
"""With old lines changed in more places than this, the file has been worked over."""
_IMPORT = re.compile(
    r"(?:import [^'\"]|from \S+ import|use |using |#include)|.*\brequire\(.*|\w+(?: as \w+)?,$"
)
_TABLE = re.compile(r"\[[\w.-]+\]")
_NO_CODE = re.compile(
    r"""(?:pass|(?:return )?(?:TODO\(.*\)|-?[01]|[Nn]one|null|nil|[Tt]rue|[Ff]alse|""|''|\[\]|\{\}))(?:, nil)?;?"""
)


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
    if context.note_dropped and all(loss.is_doubtful for loss in unasked):
        for loss in unasked:
            context.note_dropped(_dropped_lines(loss, changes))
    elif unasked:
        first = unasked[0]
        labels = [loss.label for loss in unasked if (loss.path, loss.how) == (first.path, first.how)]
        raise Refused(
            "lost",
            path=first.path,
            how=first.how,
            names=labels[:_MOST_NAMED],
            more=len(labels[_MOST_NAMED:]),
            is_definition=first.item.is_definition,
        )


def _dropped_lines(loss: Loss, changes: list[FileChange]) -> DroppedLines:
    had = Counter(map(str.strip, split_lines(_change_of(loss, changes).old)))
    lines = tuple((line, had[line]) for line in dict.fromkeys(split_lines(loss.item.text)))
    return DroppedLines(loss.path, loss.item.first, lines)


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
    item = loss.item
    searches = []
    is_rewritten = False
    for edit in edits:
        if edit.path != loss.path:
            continue
        if isinstance(edit, Delete):
            is_named = bool(edit.name) and f".{edit.name}." in f".{item.full_name}."
            if is_named or (not edit.name and _is_deleted(loss.path, changes)):
                return True
        elif isinstance(edit, Replace):
            searches.append(edit.search)
        else:
            is_rewritten = True
    if loss.how == "gone" and is_evidently_unneeded(item, changes):
        return True
    if loss.how == "gone" and item.is_public and _is_part_of_a_rework(loss, changes):
        return True
    if not searches:
        return False
    # With searches alone, a name that has no lines of its own cannot go without being quoted.
    if not is_rewritten and item.kind in ("export", "entry") and not item.first:
        return True
    return _is_quoted(item, searches) or (not is_rewritten and _is_renamed(loss, changes))


def _is_renamed(loss: Loss, changes: list[FileChange]) -> bool:
    """A search need quote only the head of a definition to rename it, if its uses and exports follow."""
    item = loss.item
    if loss.how != "gone" or not item.is_definition or not item.body:
        return False
    change = _change_of(loss, changes)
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


def _is_part_of_a_rework(loss: Loss, changes: list[FileChange]) -> bool:
    """A few names that go among many changes were more likely chosen than forgotten. They remain a concern."""
    change = _change_of(loss, changes)
    had = {(item.full_name, item.body) for item in change.old_items}
    owners = {item.owner for item in change.new_items}
    fresh = 0
    for item in change.new_items:
        if item.full_name not in owners and (item.full_name, item.body) not in had:
            fresh += 1
    return fresh >= _REWORK and 4 * len(change.missing) <= len(change.old_items) and not is_test(loss.path)


def _change_of(loss: Loss, changes: list[FileChange]) -> FileChange:
    return next(change for change in changes if change.path == loss.path)


def _is_deleted(path: str, changes: list[FileChange]) -> bool:
    return any(change.path == path and not change.new for change in changes)


def slips(change: FileChange, others: Sequence[FileChange]) -> Iterator[Loss]:
    """A line or two that go missing while a file is retyped for the sake of a small change elsewhere.

    Such lines are taken as chosen when they are all that the reply changes, when it works the file over, or when
    something ties them to the rest of the change.
    """
    gaps = list(gaps_in(change))
    if len(gaps) > _MOST_GAPS or language_of(change.path).compared_lines == "none":
        return
    added = _added_lines([change, *others])
    named = {at for item in change.missing for at in item.places}
    for gap in gaps:
        if _is_cut_within_a_word(gap, change, added):
            yield loss_of(change.path, list(gap.lost.values()))
            continue
        dropped = _dropped(gap, change)
        lines = [line for at, line in dropped.items() if at not in named and _matters(line, change, added)]
        removed_besides = [line for other in gaps for at, line in other.lost.items() if at not in dropped]
        added_besides = [line for line in added if line not in gap.replacement]
        if not lines or not (removed_besides or added_besides):
            continue
        # A word that leaves the file altogether is being weeded out, if another old line has it
        # too, or if it leaves another file.
        weeded_out = words_of(" ".join(lines)) - words_of(change.new)
        reasons = words_of(" ".join(removed_besides))
        for other in others:
            if other.new:
                reasons |= words_of(other.old) - words_of(other.new)
        if any(len(word) > 3 or word.isupper() for word in weeded_out & reasons):
            continue
        holder = _holder(change, min(dropped))
        if holder and _is_edited_too(holder, change, gap, dropped):
            continue
        if any(map(_NO_CODE.fullmatch, gap.replacement)):  # a body has become a stub
            yield loss_of(change.path, lines)
        else:
            yield omission_of(change, gap, lines)


def _added_lines(changes: Sequence[FileChange]) -> list[str]:
    added = []
    for change in changes:
        old = {line.strip() for line in split_lines(change.old)}
        added += [line for line in map(str.strip, split_lines(change.new)) if line not in old]
    return list(filter(has_words, added))


def _is_shortened_end(gap: Gap, change: FileChange) -> bool:
    """Whether the new text stops inside the old one's last line."""
    old, new = (text.rstrip().rpartition("\n")[2].strip() for text in (change.old, change.new))
    return old == gap.lost[gap.end - 1] and gap.replacement[-1:] == [new] and old.startswith(new)


def _is_cut_within_a_word(gap: Gap, change: FileChange, added: list[str]) -> bool:
    if not _is_shortened_end(gap, change) or len(added) < 2:
        return False
    old, new = gap.lost[gap.end - 1], gap.replacement[-1]
    stump = re.search(r"[^\W\d]\w*$", new)
    if stump is None or not has_words(old[len(new) :][:1]):
        return False
    return stump[0] not in words_of(" ".join([change.old, *(line for line in added if line != new)]))


def _dropped(gap: Gap, change: FileChange) -> dict[int, str]:
    """The lost lines for which nothing stands. None are, if the replacement holds anything really new."""
    dropped = dict(gap.lost)
    replacement = gap.replacement[:-1] if _is_shortened_end(gap, change) else gap.replacement
    if len(replacement) > len(dropped) or len(dropped) > 20:
        return {}
    for line in replacement:
        likeness = {at: _likeness(old, line) for at, old in dropped.items()}
        nearest = max(likeness, key=likeness.__getitem__)
        if _NO_CODE.fullmatch(line) and (len(gap.lost) > 1 or "TODO" in line):
            continue
        if likeness[nearest] >= 0.6:
            del dropped[nearest]
        elif not is_comment(change.path, line):
            return {}
    return dropped


def _likeness(old: str, new: str) -> float:
    old, new = (re.sub(r"\d+", "0", line[:200]) for line in (old, new))
    return SequenceMatcher(None, old, new).ratio()


def _matters(line: str, change: FileChange, added: list[str]) -> bool:
    """False for what models and formatters tidy away, and for a line whose words are now in others."""
    is_import = not is_document(change.path) and _IMPORT.match(line)
    if is_import or is_comment(change.path, line) or _NO_CODE.fullmatch(line) or is_unused_link(line, change):
        return False
    has_all_keys = (
        isinstance(language_of(change.path), DataFormat) and change.old_items and not change.missing
    )
    if has_all_keys and _TABLE.fullmatch(line):  # They are written under another header.
        return False
    uncut = [other for other in added if not line.startswith(other)]
    return not words_of(line) <= words_of(" ".join(uncut))


def _holder(change: FileChange, place: int) -> Item | None:
    """The function or the value that a line is part of."""
    for item in change.old_items:
        if item.kind in ("function", "value") and place in item.places:
            return item
    return None


def _is_edited_too(holder: Item, change: FileChange, gap: Gap, dropped: dict[int, str]) -> bool:
    """A function that is being changed may lose lines. A table that gains a row has no reason to."""
    if holder.kind != "function":
        return False
    old = set(map(str.strip, split_lines(holder.text))) - set(dropped.values())
    is_in_part = len(dropped) < len(gap.lost)
    for item in change.new_items:
        if item.full_name == holder.full_name:
            new = set(map(str.strip, split_lines(item.text))) - set(gap.replacement)
            if not is_in_part and not any(map(has_words, old ^ new)):
                return False
    return True
