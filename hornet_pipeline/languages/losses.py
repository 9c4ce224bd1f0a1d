"""What files held before a change and do not hold after it, in any language."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from hornet_pipeline.languages.base import Item, Language
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.text import words_of

_CONFLICT = re.compile(
    r"^<{7}(?: .*)?\n((?:.*\n)*?)(?:\|{7}(?: .*)?\n(?:.*\n)*?)?={7}\n((?:.*\n)*?)>{7}(?: .*)?(?:\n|\Z)", re.M
)
WholeFile = Literal["deleted", "emptied", "replaced"]


@dataclass(frozen=True)
class FileChange:
    path: str
    old: str
    new: str

    @property
    def language(self) -> Language:
        return language_of(self.path)

    def settled(self) -> "FileChange":
        """To resolve a merge conflict is to lose its markers, and any line that only one of its sides has."""
        if "<<<<<<<" not in self.old:
            return self
        kept = set(self.new.split("\n"))

        def resolution(conflict: re.Match[str]) -> str:
            ours, theirs = (side.split("\n")[:-1] for side in conflict.groups())
            nearest = min(ours, theirs, key=lambda side: (len(set(side) - kept), -len(side)))
            lines = [line for line in nearest if line in kept or (line in ours and line in theirs)]
            return "".join(f"{line}\n" for line in lines)

        return replace(self, old=_CONFLICT.sub(resolution, self.old))

    def sides(self) -> list["FileChange"]:
        """The change as seen from each side of the old text's merge conflicts, if it has any."""
        if "<<<<<<<" not in self.old:
            return [self]
        return [replace(self, old=_CONFLICT.sub(side, self.old)) for side in (r"\1", r"\2")]

    @cached_property
    def narrowed(self) -> "FileChange":
        """For a quick look at a large file. What loses nothing here loses nothing in the whole."""
        old, new = narrowed(self.path, self.old, self.new)
        return self if old == self.old else FileChange(self.path, old, new)

    @cached_property
    def old_items(self) -> list[Item]:
        return self.language.contents(self.path, self.old) if self.old else []

    @cached_property
    def new_items(self) -> list[Item]:
        return self.language.contents(self.path, self.new) if self.new else []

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
    how: Literal["gone", "stub", "cut", "lines"] | WholeFile
    item: Item
    """For `cut` and `lines`, its text is only what vanished."""
    gone_owner: Item | None = None
    """What it was a member of, if that is gone too and some other member lives on."""

    @property
    def label(self) -> str:
        item = self.item
        if item.kind == "entry":
            return f"{item.owner}[{item.body[:40]}]"
        return item.name if item.kind == "section" else item.full_name

    def is_permitted(self, intent: Intent) -> bool:
        if self.how in ("cut", "lines") and intent.lines_may_go(self.path):
            return True
        return intent.file_may_go(self.path) or self.is_named(intent)

    def is_named(self, intent: Intent) -> bool:
        """Whether `may_remove` has this very thing, and not just its file."""
        item = self.item
        if self.how in ("deleted", "emptied", "replaced"):
            return False
        if self.how in ("cut", "lines") or item.kind == "entry":
            lines = (item.body if item.kind == "entry" else item.text).split("\n")
            named = [intent.is_named_in(line, self.path) for line in lines]
            if named[0] or 2 * sum(named) >= len(named):
                return True
        if self.how == "lines":
            return False
        spellings = {item.name, item.full_name, _bare(item), self.label}
        if not self.gone_owner:  # a member goes with its owner, unless the others live on under a new one
            spellings.add(item.owner)
        for name in intent.removable_names(self.path):
            if item.full_name.endswith(f".{name}") or any(
                name == each or fnmatchcase(each, name) for each in spellings
            ):
                return True
        return False


def named_losses(changes: Sequence[FileChange]) -> list[Loss]:
    """What is gone, and has not merely moved, and what became a stub. A lost owner stands for its members."""
    short = [change.narrowed for change in changes]
    if short != list(changes) and not _named_losses(short):
        return []
    return _named_losses(changes)


def _named_losses(changes: Sequence[FileChange]) -> list[Loss]:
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
        owners = {item.full_name: item for item in gone if item.kind != "export"}
        covered = owners.keys() - owners_of_moved
        defined = {_bare(item) for item in gone if item.is_definition}
        for item in gone:
            is_said = item.kind == "export" and _bare(item) in defined
            if item.owner not in covered and not is_said:
                losses.append(Loss(change.path, "gone", item, owners.get(item.owner)))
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
    words = words_of(old.body)
    return len(words & words_of(new.body)) >= share * len(words)


def _reworded(change: FileChange) -> set[Item]:
    """Sections, keys and rules whose name changed above what they hold."""
    added = [item for item in change.added if item.kind in ("section", "key", "rule")][:500]
    if not added:
        return set()
    # Words that many sections share say nothing about which one this is.
    spread: Counter[str] = Counter()
    for item in change.old_items:
        spread.update(words_of(item.body))
    found = set()
    for item in change.missing[:500]:
        own = " ".join(word for word in words_of(item.body) if spread[word] == 1)
        for other in added:
            if other.kind != item.kind:
                continue
            if item.kind == "section" and _title_words(item) == _title_words(other):
                is_renamed = True
            elif item.kind == "section" and not item.body:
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


def _title_words(section: Item) -> set[str]:
    return words_of(re.sub(r"\w+://\S*", "", section.name))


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
