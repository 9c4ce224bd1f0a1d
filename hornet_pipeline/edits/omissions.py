"""Definitions that a block leaves out: which are meant to go, and putting the others back."""

import re

from hornet_pipeline.languages import wording
from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.losses import FileChange, Loss, named_losses
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_ABOVE_A_DEFINITION = re.compile(r"\s*(?:#(?![a-z!])|//|/?\*|@)")


def written(path: str, text: str, block: str, goal: str, deleted: set[str], *, excerpted: bool) -> str:
    """The file after a Write. `deleted` holds the names in the reply's DELETE lines."""
    language = language_of(path)
    change = FileChange(path, text, block)
    omitted = []
    if not excerpted and not language.broken_by(path, text, block):
        omitted = [item for item in change.missing if item.is_definition]
    if not omitted:
        return language.write(path, text, block, excerpted=excerpted, leaving=deleted)
    is_nearly_whole = _is_nearly_whole(change)
    lost = {loss.item for loss in named_losses([change])}
    named = set()
    leaving = set(deleted)
    for item in omitted:
        loss = Loss(path, "gone", item)
        if item.owner in leaving or item.name in deleted:
            leaving.add(item.full_name)
        elif wording.names_it(goal, loss) and not uses(item, block):
            named.add(item.full_name)
            leaving.add(item.full_name)
        elif is_nearly_whole and (
            item not in lost
            or (wording.asks_for_its_sort(goal, loss) and not uses(item, block))
            or is_evidently_unneeded(item, [change])
        ):
            leaving.add(item.full_name)
    staying = [item for item in omitted if item.full_name not in leaving]
    optional = [item for item in omitted if item.full_name in leaving and not item.owner]
    optional = [item for item in optional if item.name not in named and item.name not in deleted]
    for item in staying:  # the list grows, since what stays keeps what it uses
        for other in optional:
            if other.full_name in leaving and uses(other, item.text):
                leaving.remove(other.full_name)
                staying.append(other)
    if is_nearly_whole and staying:
        restored = _put_back(change, staying)
        if not language.syntax_error(restored):
            block = restored
    is_partial = isinstance(language, ParsedLanguage) and bool(staying) and not is_nearly_whole
    result = language.write(path, text, block, excerpted=is_partial, leaving=leaving)
    if not staying or is_nearly_whole:
        # A block of nothing but definitions is merged, which keeps even those that are meant to go.
        kept = leaving & {item.full_name for item in language.contents(path, result)}
        for item in omitted:
            is_asked = item.full_name in named or wording.asks_for_its_sort(goal, Loss(path, "gone", item))
            if is_asked and item.full_name in kept and item in lost:
                result = language.remove(path, result, item.full_name) or result
    for item in omitted:  # a private helper that the block has under a new name, and that nothing calls now
        if item.is_public or not any(item.body == other.body for other in change.added):
            continue
        without = language.remove(path, result, item.full_name)
        if without and is_evidently_unneeded(item, [FileChange(path, text, without)]):
            result = without
    return result


def uses(item: Item, text: str) -> int:
    name = item.name.rpartition(".")[2]
    return len(re.findall(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text)) if name in text else 0


def is_evidently_unneeded(item: Item, changes: list[FileChange]) -> bool:
    """Whether the reply also took away every use of it, as in a rename or an inlining."""
    if not item.is_definition or any(uses(item, change.new) for change in changes):
        return False
    for change in changes:
        if any(other.kind == "export" and other.name == item.name for other in change.missing):
            return False
    for change in changes:
        lines = split_lines(change.old)
        # A use inside something that went missing itself says nothing, unless that was replaced.
        for other in change.missing:
            if other.first and (other is item or not change.added):
                lines[other.first - 1 : other.last] = [""] * (other.last - other.first + 1)
        if uses(item, join_lines([line for line in lines if not _ABOVE_A_DEFINITION.match(line)])):
            return True
    return False


def _is_nearly_whole(change: FileChange) -> bool:
    """Whether the block repeats most of the file, and not only what it changes."""
    old = [item for item in change.old_items if item.is_definition]
    missing = [item for item in change.missing if item.is_definition]
    if all(item.kind == "value" and not item.is_public for item in old):
        return True  # a script, which has no parts
    if 2 * len(missing) > len(old):
        return False
    texts = {item.text for item in change.new_items}
    return any(item.text in texts for item in old)


def _put_back(change: FileChange, staying: list[Item]) -> str:
    """The block, with each of these beside the definition that it stood beside."""
    old_lines, lines = split_lines(change.old), split_lines(change.new)
    given = {item.full_name: item for item in change.new_items if item.is_definition}
    owners = {item.full_name for item in staying}
    insertions: dict[int, list[str]] = {}
    done = 0
    for item in sorted(staying, key=lambda item: item.first):
        if item.owner in owners or item.first <= done:
            continue
        done = item.last
        top = _top(old_lines, item)
        own = old_lines[top : item.last]
        if top < item.first - 1 and join_lines(old_lines[top : item.first - 1]) in change.new:
            has_attribute = own[item.first - 2 - top].lstrip().startswith(("#[", "@"))
            own = own if has_attribute else old_lines[item.first - 1 : item.last]
        gap: list[str] = []
        while top - len(gap) > 0 and not old_lines[top - len(gap) - 1].strip():
            gap.append("")
        siblings = []
        for other in change.old_items:
            is_kept = other.is_definition and other.owner == item.owner and other.full_name in given
            if is_kept and indent_of(lines[given[other.full_name].first - 1]) == indent_of(own[0]):
                siblings.append(other)
        above = [given[other.full_name] for other in siblings if other.last < item.first]
        below = [given[other.full_name] for other in siblings if other.first > item.last]
        if above:
            insertions.setdefault(above[-1].last, []).extend(gap + own)
        elif below:
            insertions.setdefault(_top(lines, below[0]), []).extend(own + (gap or [""]))
        elif not item.owner and item.kind == "value" and not indent_of(own[0]):
            insertions.setdefault(len(lines), []).extend(gap + own)
    for at in sorted(insertions, reverse=True):
        lines[at:at] = insertions[at]
    return join_lines(lines)


def _top(lines: list[str], item: Item) -> int:
    """The line, counted from 0, at which its comments and attributes begin."""
    top = item.first - 1
    while top > 0 and _ABOVE_A_DEFINITION.match(lines[top - 1]):
        top -= 1
    return top
