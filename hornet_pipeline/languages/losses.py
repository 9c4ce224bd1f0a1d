"""What files held before a change and do not hold after it, in any language."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import matching_lines, split_lines

_LONG_RUN = 3
"""From this many lines, or `_LONG_TEXT` characters, a gap in a text is a loss."""
_LONG_TEXT = 200
_RESULT = re.compile(r"\s*(?:return|raise|yield)\b")
_COMMENT_LINE = re.compile(r"\s*(?:#|//|/?\*)")


@dataclass(frozen=True)
class FileChange:
    path: str
    old: str
    new: str

    @cached_property
    def old_items(self) -> list[Item]:
        return language_of(self.path).contents(self.path, self.old) if self.old else []

    @cached_property
    def new_items(self) -> list[Item]:
        return language_of(self.path).contents(self.path, self.new) if self.new else []

    @cached_property
    def missing(self) -> list[Item]:
        """Old items that have no namesake in the new text."""
        return _unmatched(self.old_items, self.new_items)

    @cached_property
    def added(self) -> list[Item]:
        imports = [item for item in self.new_items if item.kind == "import"]
        return _unmatched(self.new_items, self.old_items) + imports


@dataclass(frozen=True)
class Loss:
    path: str
    how: Literal["gone", "stub", "cut", "lines"]
    item: Item
    """For `cut` and `lines`, its text is only what vanished."""

    @property
    def label(self) -> str:
        item = self.item
        if item.kind == "entry":
            return f"{item.owner}[{item.body[:40]}]"
        return item.name if item.kind == "section" else item.full_name


def named_losses(changes: Sequence[FileChange]) -> list[Loss]:
    """What is gone, and has not merely moved, and what became a stub. A lost owner stands for its members."""
    arrived = defaultdict(list)
    for change in changes:
        for item in change.added:
            arrived[_bare(item)].append(item)
    losses = []
    for change in changes:
        reworded = _reworded(change)
        gone = []
        owners_of_moved = set()
        for item in change.missing:
            if item in reworded or any(_is_same(item, other) for other in arrived[_bare(item)]):
                owners_of_moved.add(item.owner)
            else:
                gone.append(item)
        covered = {item.full_name for item in gone if item.kind != "export"} - owners_of_moved
        defined = {_bare(item) for item in gone if item.is_definition}
        for item in gone:
            is_said = item.kind == "export" and _bare(item) in defined
            if item.owner not in covered and not is_said:
                losses.append(Loss(change.path, "gone", item))
        losses += _stubs(change)
    return losses


def _key(item: Item) -> tuple[str, str]:
    """A function may become a value or an import. Sections may change places."""
    if item.is_definition or item.kind == "import":
        return "definition", item.full_name
    return item.kind, item.name if item.kind == "section" else item.full_name


def _bare(item: Item) -> str:
    return item.name.rpartition(".")[2] if item.is_definition else item.name


def _unmatched(items: list[Item], others: list[Item]) -> list[Item]:
    """Overloads, entries and sections can share a name, so those are counted."""
    counts = Counter(map(_key, others))
    texts = Counter((_key(item), item.body) for item in others)
    groups = defaultdict(list)
    for item in items:
        if item.kind != "import":
            groups[_key(item)].append(item)
    unmatched = []
    for key, group in groups.items():
        changed = []
        for item in group:
            texts[key, item.body] -= 1
            if texts[key, item.body] < 0:
                changed.append(item)
        is_counted = all(item.kind in ("function", "entry", "section") for item in group)
        if not counts[key]:
            unmatched += group
        elif is_counted and len(group) > counts[key]:
            unmatched += changed[counts[key] - len(group) :]
    return unmatched


def _is_same(old: Item, new: Item) -> bool:
    """Whether a namesake that is new somewhere else is this item, moved."""
    if old.is_definition:
        if new.kind == "import":
            return False
        return new.is_definition and (old.is_stub or not new.is_stub) and _is_alike(old, new, 0.3)
    if old.kind == "key":
        return new.kind == "key" and _is_alike(old, new, 0.5)
    return old.kind == new.kind and (old.kind != "entry" or old.body == new.body)


def _is_alike(old: Item, new: Item, share: float) -> bool:
    words = set(re.findall(r"\w+", old.body))
    return len(words & set(re.findall(r"\w+", new.body))) >= share * len(words)


def _reworded(change: FileChange) -> set[Item]:
    """Sections, keys and rules whose name changed above what they hold."""
    added = [item for item in change.added if item.kind in ("section", "key", "rule")][:500]
    if not added:
        return set()
    # Words that many sections share say nothing about which one this is.
    spread: Counter[str] = Counter()
    for item in change.old_items:
        spread.update(set(re.findall(r"\w+", item.body)))
    found = set()
    for item in change.missing[:500]:
        own = " ".join(word for word in re.findall(r"\w+", item.body) if spread[word] == 1)
        for other in added:
            if other.kind != item.kind:
                continue
            if item.kind == "section" and not item.body:
                is_renamed = not other.body or other.first == item.first
            elif item.kind == "section":
                is_renamed = _is_alike(item, other, 0.6) and _is_alike(replace(item, body=own), other, 0.5)
            elif item.kind == "rule" and item.name.endswith("')"):
                is_renamed = _is_alike(item, other, 0.9) and item.name.partition("(")[0] in other.name
            else:
                is_renamed = item.body == other.body and item.owner == other.owner and len(item.body) > 8
            if is_renamed:
                found.add(item)
                added.remove(other)
                break
    return found


def _stubs(change: FileChange) -> Iterator[Loss]:
    were_stubs = Counter(_key(item) for item in change.old_items if item.is_stub)
    are_stubs = Counter(_key(item) for item in change.new_items if item.is_stub)
    unchanged = {item.text for item in change.new_items}
    for item in change.old_items:
        key = _key(item)
        if are_stubs[key] > were_stubs[key] and not item.is_stub and item.text not in unchanged:
            are_stubs[key] -= 1
            if item.kind != "import":
                yield Loss(change.path, "stub", item)


def vanished_lines(change: FileChange, block: str, others: Sequence[FileChange]) -> Iterator[Loss]:
    """What a `block` left out that has no name: the end of the file or of its last definition, or a passage."""
    compared = language_of(change.path).compared_lines
    if compared == "none" or any(not item.first and item.kind == "key" for item in change.missing):
        return
    if not change.old_items:
        compared = "all"
    cuts = list(_cut_definition(change, block))
    yield from cuts
    old = [line.strip() for line in split_lines(change.old)]
    elsewhere = {line.strip() for other in others for line in split_lines(other.new)}
    for cut in cuts:
        elsewhere.update(line.strip() for line in split_lines(cut.item.text))
    reported: set[int] = set()
    for item in change.missing:
        reported.update(range(item.first - 1, item.last))
    for item in change.old_items:
        if item.kind == "function":
            reported.update(range(item.first - 1, item.last))
    for start, end, replacement in _gaps(old, [line.strip() for line in split_lines(change.new)]):
        lost = []
        for at in range(start, end):
            is_remark = compared == "tail" and _COMMENT_LINE.match(old[at])
            if at not in reported and old[at] not in elsewhere and not is_remark:
                lost.append(old[at])
        is_tail = not any(re.search(r"\w", line) for line in old[end:])
        if _is_loss(lost, replacement, is_tail=is_tail) and (is_tail or compared == "all"):
            item = Item(lost[0], "section", "\n".join(lost), first=start + 1, last=end)
            yield Loss(change.path, "lines", item)


def _is_loss(lost: list[str], replacement: list[str], *, is_tail: bool) -> bool:
    lost = [line for line in lost if re.search(r"\w", line)]
    old, new = " ".join(lost), " ".join(replacement)
    if len(lost) <= len(replacement):
        return False
    if not replacement:
        is_entry = bool(re.fullmatch(r"[\w.*/]\S*", lost[0]))  # as in a list of requirements
        return is_tail or is_entry or len(lost) >= _LONG_RUN or len(old) >= _LONG_TEXT
    if is_tail and lost[0].startswith(new):
        return True
    if len(lost) > _LONG_RUN and len(old) > 3 * len(new):
        return True
    # Fewer lines that say something else have pushed the old ones out, and are not a new wording of them.
    words = set(re.findall(r"\w+", old))
    return is_tail and len(old) > len(new) and 3 * len(words & set(re.findall(r"\w+", new))) < len(words)


def _gaps(old: list[str], new: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """Each run of old lines that the new text lacks, and the new lines that stand in its place."""
    old_places = [at for at, line in enumerate(old) if re.search(r"\w", line)]
    new = [line for line in new if re.search(r"\w", line)]
    origins = matching_lines([old[at] for at in old_places], new)
    kept = {there: here for here, there in origins.items()}
    start = 0
    for there in [*sorted(kept), len(old_places)]:
        if there > start:
            after = kept[start - 1] + 1 if start else 0
            before = kept.get(there, len(new))
            places = set()
            while after < len(new) and after not in origins:
                places.add(after)
                after += 1
            while before > 0 and before - 1 not in origins:
                before -= 1
                places.add(before)
            yield old_places[start], old_places[there - 1] + 1, [new[at] for at in sorted(places)]
        start = there + 1


def _cut_definition(change: FileChange, block: str) -> Iterator[Loss]:
    """A block that stops in the middle of a function, in a language where that still parses."""
    last_line = block.rstrip().rpartition("\n")[2].strip()
    before = {item.full_name: item for item in change.old_items if item.kind == "function"}
    unchanged = {item.text for item in change.old_items}
    for item in change.new_items:
        if item.full_name not in before or item.text in unchanged or item.is_stub:
            continue
        old, new = split_lines(before[item.full_name].text), split_lines(item.text)
        if new[-1].strip() != last_line or not re.search(r"\w", last_line) or old[-1] in new:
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
        if (
            has_lost_its_result
            or SequenceMatcher(None, old[at].strip()[:200], new[-1].strip()[:200]).ratio() >= 0.5
        ):
            return at
    return len(old)
