"""A line or two that go missing while a file is retyped for the sake of a small change elsewhere.

Such lines are taken as chosen when they are all that the reply changes, when it works the file over, or when
something ties them to the rest of the change.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.data_formats import DataFormat
from hornet_pipeline.languages.elision import is_comment
from hornet_pipeline.languages.file_types import is_document
from hornet_pipeline.languages.gaps import Gap, gaps_in, has_words, loss_of, omission_of
from hornet_pipeline.languages.losses import FileChange, Loss
from hornet_pipeline.languages.passages import is_unused_link
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import split_lines, words_of

_MOST_GAPS = 3
"""With old lines changed in more places than this, the file has been worked over."""
_IMPORT = re.compile(
    r"(?:import [^'\"]|from \S+ import|use |using |#include)|.*\brequire\(.*|\w+(?: as \w+)?,$"
)
_TABLE = re.compile(r"\[[\w.-]+\]")
_NO_CODE = re.compile(
    r"""(?:pass|(?:return )?(?:TODO\(.*\)|-?[01]|[Nn]one|null|nil|[Tt]rue|[Ff]alse|""|''|\[\]|\{\}))(?:, nil)?;?"""
)


def slips(change: FileChange, others: Sequence[FileChange]) -> Iterator[Loss]:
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
