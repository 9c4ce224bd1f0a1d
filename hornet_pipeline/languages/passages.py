"""What a block leaves out that has no name: the end of the file or of a function, a passage, or a line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.data_formats import DataFormat
from hornet_pipeline.languages.elision import is_comment, may_stand_for_code
from hornet_pipeline.languages.file_types import is_document
from hornet_pipeline.languages.losses import FileChange, Loss
from hornet_pipeline.source.text import last_line, lines_of, matching_lines, split_lines, words_of

_LONG_RUN = 3
"""From this many lines, or `_LONG_TEXT` characters, a gap in a text is a loss."""
_LONG_TEXT = 200
_RESULT = re.compile(r"\s*(?:return|raise|yield)\b")
_ENTRY = re.compile(r"[\w.*/]\S*")
"""A line of a list, such as one of requirements."""
_LINK_TARGET = re.compile(r"(\[[^]]+\]): |\.\. _(.+?): ")
_NUMBER = re.compile(r"\d+")
_MOST_GAPS = 3
"""With old lines changed in more places than this, the file has been worked over."""
_IMPORT = re.compile(
    r"(?:import [^'\"]|from \S+ import|use |using |#include)|.*\brequire\(.*|\w+(?: as \w+)?,$"
)
_TABLE = re.compile(r"\[[\w.-]+\]")
_NO_CODE = re.compile(
    r"""(?:pass|(?:return )?(?:TODO\(.*\)|-?[01]|[Nn]one|null|nil|[Tt]rue|[Ff]alse|""|''|\[\]|\{\}))(?:, nil)?;?"""
)


@dataclass(frozen=True)
class _Gap:
    """Its lines are stripped. Those without a word, such as closing brackets, do not count."""

    lost: dict[int, str]
    """By their place in the old text, counted from 0."""
    replacement: list[str]
    """The new lines that stand in their place."""

    @property
    def end(self) -> int:
        return max(self.lost) + 1


def _has_words(line: str) -> bool:
    return bool(re.search(r"\w", line))


def gaps_in(change: FileChange) -> Iterator[_Gap]:
    old = [(at, line.strip()) for at, line in enumerate(split_lines(change.old)) if _has_words(line)]
    new = [line.strip() for line in split_lines(change.new) if _has_words(line)]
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
            yield _Gap(dict(old[start:there]), [new[at] for at in sorted(places)])
        start = there + 1


def loss_of(path: str, lines: list[str]) -> Loss:
    return Loss(path, "lines", Item(lines[0], "section", "\n".join(lines)))


def _omission_of(change: FileChange, gap: _Gap, lines: list[str]) -> Loss:
    """Lines that are simply left out. Only such a loss says where its lines stood."""
    first = next(at for at, line in gap.lost.items() if line == lines[0]) + 1
    return Loss(change.path, "lines", Item(lines[0], "section", "\n".join(lines), first=first))


def lost_passages(change: FileChange, block: str, others: Sequence[FileChange]) -> Iterator[Loss]:
    compared = change.language.compared_lines
    if compared == "none" or any(not item.first and item.kind == "key" for item in change.missing):
        return
    if not change.old_items:
        compared = "all"
    cuts = list(_cut_functions(change, block))
    yield from cuts
    yield from _shrunken_values(change)
    texts = [other.new for other in others] + [cut.item.text for cut in cuts]
    elsewhere = lines_of("\n".join(texts))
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
            is_accounted_for = at in named or line in elsewhere or is_unused_link(line, change)
            if not is_remark and not is_accounted_for:
                lost.append(line)
        # Code that goes on to close its brackets has not just stopped.
        is_tail = not any(map(_has_words if compared == "all" else str.strip, old[gap.end :]))
        if (is_tail or compared == "all") and _is_loss(lost, gap.replacement, is_tail=is_tail):
            yield _omission_of(change, gap, lost)


def is_unused_link(line: str, change: FileChange) -> bool:
    target = _LINK_TARGET.match(line)
    return target is not None and (target[1] or target[2]).lower() not in change.new.lower()


def _is_elided(path: str, gap: _Gap) -> bool:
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
        opening, *old = filter(_has_words, item.text.split("\n"))
        new_opening, *new = filter(_has_words, given[item.full_name].text.split("\n"))
        kept_words = words_of(given[item.full_name].text)
        lost = [line.strip() for line in old if not words_of(line) <= kept_words]
        if opening == new_opening and len(new) < len(old) < 2 * len(lost):
            yield loss_of(change.path, lost)


def _cut_functions(change: FileChange, block: str) -> Iterator[Loss]:
    """A block that stops in the middle of a function, in a language where that still parses."""
    end = last_line(block)
    before = {item.full_name: item for item in change.old_items if item.kind == "function"}
    unchanged = {item.text for item in change.old_items}
    for item in change.new_items:
        if item.kind != "function" or item.full_name not in before or item.text in unchanged or item.is_stub:
            continue
        old, new = split_lines(before[item.full_name].text), split_lines(item.text)
        if new[-1].strip() != end or not _has_words(end) or old[-1] in new:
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
        if has_lost_its_result or _likeness(old[at], new[-1]) >= 0.5:
            return at
    return len(old)


def slips(change: FileChange, others: Sequence[FileChange]) -> Iterator[Loss]:
    """A line or two that go missing while a file is retyped for the sake of a small change elsewhere.

    Such lines are taken as chosen when they are all that the reply changes, when it works the file over, or when
    something ties them to the rest of the change.
    """
    gaps = list(gaps_in(change))
    if len(gaps) > _MOST_GAPS or change.language.compared_lines == "none":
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
        if _is_in_an_edited_function(change, gap, dropped):
            continue
        if any(map(_NO_CODE.fullmatch, gap.replacement)):  # a body has become a stub
            yield loss_of(change.path, lines)
        else:
            yield _omission_of(change, gap, lines)


def _added_lines(changes: Sequence[FileChange]) -> list[str]:
    added = []
    for change in changes:
        old = lines_of(change.old)
        added += [line for line in map(str.strip, split_lines(change.new)) if line not in old]
    return list(filter(_has_words, added))


def _is_shortened_end(gap: _Gap, change: FileChange) -> bool:
    """Whether the new text stops inside the old one's last line."""
    old, new = last_line(change.old), last_line(change.new)
    return old == gap.lost[gap.end - 1] and gap.replacement[-1:] == [new] and old.startswith(new)


def _is_cut_within_a_word(gap: _Gap, change: FileChange, added: list[str]) -> bool:
    if not _is_shortened_end(gap, change) or len(added) < 2:
        return False
    old, new = gap.lost[gap.end - 1], gap.replacement[-1]
    stump = re.search(r"[^\W\d]\w*$", new)
    if stump is None or not _has_words(old[len(new) :][:1]):
        return False
    return stump[0] not in words_of(" ".join([change.old, *(line for line in added if line != new)]))


def _dropped(gap: _Gap, change: FileChange) -> dict[int, str]:
    """The lost lines for which nothing stands. None are, if the replacement holds anything really new."""
    dropped = dict(gap.lost)
    replacement = gap.replacement[:-1] if _is_shortened_end(gap, change) else gap.replacement
    if len(replacement) > len(dropped) or len(dropped) > 20:
        return {}
    for line in replacement:
        likeness = {
            at: _likeness(_NUMBER.sub("0", old), _NUMBER.sub("0", line)) for at, old in dropped.items()
        }
        nearest = max(likeness, key=likeness.__getitem__)
        if _NO_CODE.fullmatch(line) and (len(gap.lost) > 1 or "TODO" in line):
            continue
        if likeness[nearest] >= 0.6:
            del dropped[nearest]
        elif not is_comment(change.path, line):
            return {}
    return dropped


def _likeness(old: str, new: str) -> float:
    return SequenceMatcher(None, old.strip()[:200], new.strip()[:200]).ratio()


def _matters(line: str, change: FileChange, added: list[str]) -> bool:
    """False for what models and formatters tidy away, and for a line whose words are now in others."""
    is_import = not is_document(change.path) and _IMPORT.match(line)
    if is_import or is_comment(change.path, line) or _NO_CODE.fullmatch(line) or is_unused_link(line, change):
        return False
    has_all_keys = isinstance(change.language, DataFormat) and change.old_items and not change.missing
    if has_all_keys and _TABLE.fullmatch(line):  # They are written under another header.
        return False
    uncut = [other for other in added if not line.startswith(other)]
    return not words_of(line) <= words_of(" ".join(uncut))


def _is_in_an_edited_function(change: FileChange, gap: _Gap, dropped: dict[int, str]) -> bool:
    """A function that is being changed may lose lines. A table that gains a row has no reason to."""
    holders = (item for item in change.old_items if item.kind in ("function", "value"))
    holder = next((item for item in holders if min(dropped) in item.places), None)
    if holder is None or holder.kind != "function":
        return False
    old = lines_of(holder.text) - set(dropped.values())
    is_in_part = len(dropped) < len(gap.lost)
    for item in change.new_items:
        if item.full_name == holder.full_name:
            new = lines_of(item.text) - set(gap.replacement)
            if not is_in_part and not any(map(_has_words, old ^ new)):
                return False
    return True
