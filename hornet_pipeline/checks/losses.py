"""The one rule for loss: what a tree holds and a later tree does not, whatever made the later one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hornet_pipeline.checks.concerns.change import Change
from hornet_pipeline.checks.environment.locks import with_old_locks
from hornet_pipeline.checks.findings import listed
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.file_types import is_document
from hornet_pipeline.languages.losses import FileChange, Loss, WholeFile, named_losses
from hornet_pipeline.languages.passages import gaps_in, is_unused_link, loss_of, lost_passages
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import lines_of, split_lines, words_of
from hornet_pipeline.source.tree import Tree

_A_VALUE = 2
"""So few lines hold one value, such as a version. To replace them is listed, and is no concern."""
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


class Losses:
    def __init__(self, before: Tree, after: Tree) -> None:
        after = with_old_locks(before, after)
        self.before, self.after = before, after
        self._moves = _moves(before, after)
        self._texts = {}
        sides = []
        arrivals = set(self._moves.values())
        for path in after.changed_from(before):
            if path not in arrivals:
                new = after.text(self._moves.get(path, path))
                change = FileChange(path, before.text(path) or "", new or "")
                self._texts[path] = change.settled()
                sides += change.sides()
        self._names = list(dict.fromkeys(named_losses(sides)))
        self._gained = set[str]().union(
            *(lines_of(text.new) - lines_of(text.old) for text in self._texts.values())
        )
        self._files = list(self._lost_files())
        self._passages = list(self._lost_passages())

    def files(self) -> list[str]:
        """Those that were deleted, emptied or replaced. One that has only moved is not among them."""
        deleted = [path for path in self._texts if not self.after.entry(self._moves.get(path, path))]
        return sorted({*deleted, *(loss.path for loss in self._files)})

    def labels(self) -> tuple[str, ...]:
        """Asked for or not: `path`, `path::name`, and `path:first-last` for lines that have no name."""
        names = [f"{loss.path}::{loss.label}" for loss in self._names if loss.item.is_public]
        return tuple(dict.fromkeys([*self.files(), *names, *map(self._place_of, self._passages)]))

    def unasked(self, intent: Intent) -> list[Loss]:
        """A file is listed only if none of its names is."""
        found = []
        for loss in (*self._names, *self._passages):
            is_of_note = loss.item.is_public and not is_test(loss.path)
            if is_of_note and not loss.is_permitted(intent) and not self._is_unneeded_dependency(loss):
                found.append(loss)
        named = {loss.path for loss in found}
        for loss in self._files:
            if loss.path not in named and not self._may_go(loss, intent):
                found.append(loss)
        return found

    def emptied(self, intent: Intent) -> list[str]:
        """Unasked. That is always a slip, since a file that is to go can be deleted."""
        return [loss.path for loss in self._files if loss.how == "emptied" and not loss.is_permitted(intent)]

    def _may_go(self, loss: Loss, intent: Intent) -> bool:
        path = loss.path
        if loss.is_permitted(intent):
            return True
        names = [each for each in self._names if each.path == path]
        if _count_names(self._texts[path]) and all(each.is_permitted(intent) for each in names):
            return True
        if loss.how != "replaced":
            return False
        if self.before.text(path) is None:  # no edit of a binary file keeps a part of it
            return path in intent.deliver
        return intent.lines_may_go(path) or len(lines_of(loss.item.text)) <= _A_VALUE

    def _lost_files(self) -> Iterator[Loss]:
        changes = self.after.changes_from(self.before)
        arrived = {change.after.blob for change in changes if change.after}
        for change in changes:
            path = change.path
            if not change.before or change.before.blob in arrived or path in self._moves:
                continue
            if not self._has_mostly_moved(path) and (how := self._fate_of(path)):
                yield Loss(path, how, Item(path, "section", self._texts[path].old))

    def _has_mostly_moved(self, path: str) -> bool:
        old = lines_of(self._texts[path].old)
        return 2 * len(old & self._gained) > len(old)

    def _fate_of(self, path: str) -> WholeFile | None:
        """Of a file whose lines have not gone elsewhere. None if it was only edited."""
        text, now = self._texts[path], self.after.content(path)
        if 2 * len(text.narrowed.old) < len(text.old):  # most of a large file is as it was
            return None
        words = words_of(text.old)
        if now is None:
            made = [other for other in self._texts.values() if not other.old]
            is_converted = any(2 * len(words & words_of(other.new)) > len(words) for other in made)
            return None if is_converted else "deleted"
        if self.before.text(path) is not None and not text.old.strip():
            return None
        if not now.data.strip():
            return "emptied"
        if 3 * len(words & words_of(text.new)) >= len(words) and text.old and text.new:
            return None
        keeps_a_name = len(text.missing) < _count_names(text)
        return None if keeps_a_name else "replaced"

    def _lost_passages(self) -> Iterator[Loss]:
        whole = set(self.files())
        for text in self._texts.values():
            # Of a file that has names, those tell what did not move with the rest.
            if text.path in whole and (_count_names(text) or not self._has_mostly_moved(text.path)):
                continue
            if text.old and text.old != text.new:
                others = [other for other in self._texts.values() if other is not text]
                passages = list(lost_passages(text.narrowed, text.narrowed.new, others))
                yield from passages
                yield from self._lines_without_a_trace(text, passages)

    def _lines_without_a_trace(self, text: FileChange, passages: list[Loss]) -> Iterator[Loss]:
        """In a text that is no code: lines of which no word is left in their place."""
        if is_code(text.path) or language_of(text.path).compared_lines != "all":
            return
        accounted_for = lines_of(text.new).union(*(lines_of(loss.item.text) for loss in passages))
        accounted_for.update(*(lines_of(item.text) for item in text.missing))
        for gap in gaps_in(text):
            lines = [
                line for line in gap.lost.values() if line not in accounted_for and line not in self._gained
            ]
            lines = [line for line in lines if not is_unused_link(line, text)]
            if lines and words_of(" ".join(lines)).isdisjoint(words_of(" ".join(gap.replacement))):
                loss = loss_of(text.path, lines)
                yield replace(loss, item=replace(loss.item, is_public=len(lines) > _A_VALUE))

    def _place_of(self, loss: Loss) -> str:
        old = self._texts[loss.path].old
        lost = [line.strip() for line in split_lines(loss.item.text)]
        whole_line = re.search(rf"^[ \t]*{re.escape(lost[0])}[ \t]*$", old, re.M)
        start = whole_line.start() if whole_line else max(old.find(lost[0]), 0)
        end = max(old.find(lost[-1], start), start)
        first, last = (old.count("\n", 0, place) + 1 for place in (start, end))
        return f"{loss.path}:{first}-{last}"

    def _is_unneeded_dependency(self, loss: Loss) -> bool:
        """Whether the change also takes away the last use of it. A project offers its dependencies to no one."""
        name = loss.item.name
        if loss.item.kind != "key" or not loss.item.owner.lower().endswith("dependencies"):
            return False
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        code = [text.old for text in self._texts.values() if not is_document(text.path)]
        if sum(len(word.findall(text)) for text in code) < 2:
            return False
        holders = self.after.holding("-F", "-e", name)
        paths = [path for path in holders if not is_document(path)]
        return not any(word.search(self.after.text(path) or "") for path in paths)


def _moves(before: Tree, after: Tree) -> dict[str, str]:
    """The new path of each file that is to be compared with what it was."""
    moves = {}
    for new, old in after.renames_from(before).items():
        is_same = before.read(old) == after.read(new)
        if is_same or (language_of(old) is language_of(new) and before.text(old) is not None):
            moves[old] = new
    return moves


def _count_names(text: FileChange) -> int:
    return sum(item.kind != "import" for item in text.old_items)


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
    for (path, how), found in labels.items():
        names = listed(list(dict.fromkeys(found)), _MOST_NAMED)
        yield path, _DEEDS[how].format(names=names, path=path)
