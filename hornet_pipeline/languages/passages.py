"""What a block leaves out that has no name: the end of the file or of a function, or a passage."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.elision import is_comment, may_stand_for_code
from hornet_pipeline.languages.losses import FileChange, Loss
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import matching_lines, split_lines, words_of

_LONG_RUN = 3
"""From this many lines, or `_LONG_TEXT` characters, a gap in a text is a loss."""
_LONG_TEXT = 200
_RESULT = re.compile(r"\s*(?:return|raise|yield)\b")
_ENTRY = re.compile(r"[\w.*/]\S*")
"""A line of a list, such as one of requirements."""
_LINK_TARGET = re.compile(r"(\[[^]]+\]): |\.\. _(.+?): ")
_FEW_LINES = 8


@dataclass(frozen=True)
class Gap:
    """Its lines are stripped. Those without a word, such as closing brackets, do not count."""

    lost: dict[int, str]
    """By their place in the old text, counted from 0."""
    replacement: list[str]
    """The new lines that stand in their place."""

    @property
    def end(self) -> int:
        return max(self.lost) + 1


def has_words(line: str) -> bool:
    return bool(re.search(r"\w", line))


def gaps_in(change: FileChange) -> Iterator[Gap]:
    old = [(at, line.strip()) for at, line in enumerate(split_lines(change.old)) if has_words(line)]
    new = [line.strip() for line in split_lines(change.new) if has_words(line)]
    origins = matching_lines([line for _, line in old], new)
    kept = {there: here for here, there in origins.items()}
    start = 0
    for there in [*sorted(kept), len(old)]:
        if there > start:
            # The lines around the gap may have moved apart, so new lines are sought beside each.
            below = kept[start - 1] + 1 if start else 0
            above = kept.get(there, len(new)) - 1
            places = set()
            while below < len(new) and below not in origins:
                places.add(below)
                below += 1
            while above >= 0 and above not in origins:
                places.add(above)
                above -= 1
            yield Gap(dict(old[start:there]), [new[at] for at in sorted(places)])
        start = there + 1


def loss_of(path: str, lines: list[str]) -> Loss:
    return Loss(path, "lines", Item(lines[0], "section", "\n".join(lines)))


def omission_of(change: FileChange, gap: Gap, lines: list[str]) -> Loss:
    """It is certain where the file just stops, or where much goes."""
    old = split_lines(change.old)
    is_small = len(lines) <= _FEW_LINES and 4 * len(lines) <= len(old)
    is_doubtful = is_small and any(map(has_words, old[gap.end :]))
    first = next(at for at, line in gap.lost.items() if line == lines[0]) + 1
    item = Item(lines[0], "section", "\n".join(lines), first=first)
    return Loss(change.path, "lines", item, is_doubtful=is_doubtful)


def lost_passages(change: FileChange, block: str, others: Sequence[FileChange]) -> Iterator[Loss]:
    compared = language_of(change.path).compared_lines
    if compared == "none" or any(not item.first and item.kind == "key" for item in change.missing):
        return
    if not change.old_items:
        compared = "all"
    cuts = list(_cut_functions(change, block))
    yield from cuts
    yield from _shrunken_values(change)
    elsewhere = {line.strip() for other in others for line in split_lines(other.new)}
    for cut in cuts:
        elsewhere.update(line.strip() for line in split_lines(cut.item.text))
    functions = [item for item in change.old_items if item.kind == "function"]
    named = {at for item in (*change.missing, *functions) for at in item.places}
    old = split_lines(change.old)
    for gap in gaps_in(change):
        if _is_elided(change.path, gap):
            yield loss_of(change.path, list(gap.lost.values()))
            continue
        lost = []
        for at, line in gap.lost.items():
            is_remark = compared == "tail" and is_comment(change.path, line)
            if (
                at not in named
                and line not in elsewhere
                and not is_remark
                and not is_unused_link(line, change)
            ):
                lost.append(line)
        # Code that goes on to close its brackets has not just stopped.
        is_tail = not any(map(has_words if compared == "all" else str.strip, old[gap.end :]))
        if (is_tail or compared == "all") and _is_loss(lost, gap.replacement, is_tail=is_tail):
            yield omission_of(change, gap, lost)


def is_unused_link(line: str, change: FileChange) -> bool:
    target = _LINK_TARGET.match(line)
    return target is not None and (target[1] or target[2]).lower() not in change.new.lower()


def _is_elided(path: str, gap: Gap) -> bool:
    """Whether a new comment such as "(same setup)" stands where code was."""
    old_comments = [line for line in gap.lost.values() if is_comment(path, line)]
    new_comments = [line for line in gap.replacement if is_comment(path, line)]
    has_less_code = len(gap.replacement) - len(new_comments) < len(gap.lost) - len(old_comments)
    if not has_less_code or any(map(may_stand_for_code, old_comments)):
        return False
    return any(map(may_stand_for_code, new_comments))


def _is_loss(lost: list[str], replacement: list[str], *, is_tail: bool) -> bool:
    old, new = " ".join(lost), " ".join(replacement)
    if len(lost) <= len(replacement):
        return False
    if not replacement:
        return is_tail or bool(_ENTRY.fullmatch(lost[0])) or len(lost) >= _LONG_RUN or len(old) >= _LONG_TEXT
    if is_tail and lost[0].startswith(new):
        return True
    if len(lost) > _LONG_RUN and len(old) > 3 * len(new):
        return True
    # Fewer lines that say something else have pushed the old ones out, and are not a new wording of them.
    return is_tail and len(old) > len(new) and 3 * len(words_of(old) & words_of(new)) < len(words_of(old))


def _shrunken_values(change: FileChange) -> Iterator[Loss]:
    """A table or a record that comes back with only the rows that were to change."""
    unchanged = {item.text for item in change.old_items} & {item.text for item in change.new_items}
    values = [item for item in change.new_items if item.kind == "value" and item.text not in unchanged]
    given = {item.full_name: item for item in values}
    for item in change.old_items:
        if item.kind != "value" or item.full_name not in given or item.text in unchanged:
            continue
        opening, *old = filter(has_words, item.text.split("\n"))
        new_opening, *new = filter(has_words, given[item.full_name].text.split("\n"))
        kept_words = words_of(given[item.full_name].text)
        lost = [line.strip() for line in old if not words_of(line) <= kept_words]
        if opening == new_opening and len(new) < len(old) < 2 * len(lost):
            yield loss_of(change.path, lost)


def _cut_functions(change: FileChange, block: str) -> Iterator[Loss]:
    """A block that stops in the middle of a function, in a language where that still parses."""
    last_line = block.rstrip().rpartition("\n")[2].strip()
    before = {item.full_name: item for item in change.old_items if item.kind == "function"}
    unchanged = {item.text for item in change.old_items}
    for item in change.new_items:
        if item.kind != "function" or item.full_name not in before or item.text in unchanged or item.is_stub:
            continue
        old, new = split_lines(before[item.full_name].text), split_lines(item.text)
        if new[-1].strip() != last_line or not has_words(last_line) or old[-1] in new:
            continue
        kept = {line.strip() for line in new}
        lost = [line for line in old[_stop(old, new) + 1 :] if line.strip() not in kept]
        if lost and old[-1].strip() not in kept:
            yield Loss(change.path, "cut", replace(item, text="\n".join(lost)))


def _stop(old: list[str], new: list[str]) -> int:
    """The old line at which a function's new text stops, which may itself have been changed."""
    for at in reversed(range(len(old) - 1)):
        if old[at].startswith(new[-1]):
            return at
    at = len(new) - 1
    if at < len(old) and not _RESULT.match(new[-1]):
        has_lost_its_result = _RESULT.match(old[-1]) and not any(map(_RESULT.match, new))
        likeness = SequenceMatcher(None, old[at].strip()[:200], new[-1].strip()[:200]).ratio()
        if has_lost_its_result or likeness >= 0.5:
            return at
    return len(old)
