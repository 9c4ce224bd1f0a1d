"""Definitions that a block leaves out: which are meant to go, and putting the others back."""

import re

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.file_types import is_document
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.losses import FileChange, Loss, named_losses
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_ABOVE_A_DEFINITION = re.compile(r"\s*(?:#(?![a-z!])|//|/?\*|@)")


def written(path: str, text: str, block: str, intent: Intent, deleted: set[str], *, excerpted: bool) -> str:
    """The file after a Write. `deleted` holds the names in the reply's DELETE lines."""
    change = FileChange(path, text, block)
    language = change.language
    superseded = _superseded(change, intent)
    omitted = []
    if not excerpted and not language.broken_by(path, text, block):
        omitted = [item for item in change.missing if item.is_definition]
    if not omitted:
        return language.write(path, text, block, excerpted=excerpted, leaving=deleted | superseded)
    is_nearly_whole = _is_nearly_whole(change)
    leaving = _leaving(change, omitted, intent, deleted, is_nearly_whole=is_nearly_whole)
    staying = [item for item in omitted if item.full_name not in leaving]
    if is_nearly_whole and staying:
        restored = _put_back(change, staying)
        if not language.syntax_error(restored):
            block = restored
    is_partial = bool(staying) and not is_nearly_whole
    must_merge = is_partial and isinstance(language, ParsedLanguage)
    result = language.write(path, text, block, excerpted=must_merge, leaving=leaving | superseded)
    result = _without_renamed_helpers(change, omitted, result)
    if is_partial:
        return result
    # A block of nothing but definitions is merged, which keeps even those that are meant to go.
    kept = leaving & {item.full_name for item in language.contents(path, result)}
    for loss in named_losses([change]):
        if loss.how == "gone" and loss.item.full_name in kept and loss.is_permitted(intent):
            result = language.remove(path, result, loss.item.full_name) or result
    return result


def _superseded(change: FileChange, intent: Intent) -> set[str]:
    """The functions whose namesakes in the block replace them even if they could be overloads."""
    language = change.language
    if not isinstance(language, ParsedLanguage) or not language.grammar.has_overloads:
        return set()
    functions = [item for item in change.old_items if item.kind == "function" and uses(item, change.new)]
    return {f"{item.name}()" for item in functions if Loss(change.path, "gone", item).is_named(intent)}


def _leaving(
    change: FileChange, omitted: list[Item], intent: Intent, deleted: set[str], *, is_nearly_whole: bool
) -> set[str]:
    """The full names of the omitted definitions that are meant to go."""
    lost = {loss.item for loss in named_losses([change])}
    leaving = set(deleted)
    optional = []
    for item in omitted:
        loss = Loss(change.path, "gone", item)
        is_unused = not uses(item, change.new)
        if item.owner in leaving or item.name in deleted or (is_unused and loss.is_named(intent)):
            leaving.add(item.full_name)
        elif is_nearly_whole:
            has_moved = item not in lost
            is_asked = is_unused and intent.file_may_go(change.path)
            if has_moved or is_asked or is_evidently_unneeded(item, [change]):
                leaving.add(item.full_name)
                optional.append(item)
    staying = [item for item in omitted if item.full_name not in leaving]
    for item in staying:  # the list grows, since what stays keeps what it uses
        for other in optional:
            if not other.owner and other.full_name in leaving and uses(other, item.text):
                leaving.remove(other.full_name)
                staying.append(other)
    return leaving


def _without_renamed_helpers(change: FileChange, omitted: list[Item], result: str) -> str:
    """A private helper that the block has under a new name, and that nothing calls now, is not kept."""
    for item in omitted:
        if item.is_public or not item.body or not _has_twin(item, change):
            continue
        without = change.language.remove(change.path, result, item.full_name)
        if without and is_evidently_unneeded(item, [FileChange(change.path, change.old, without)]):
            result = without
    return result


def _has_twin(item: Item, change: FileChange) -> bool:
    return any(item.body == other.body for other in change.added)


def uses(item: Item, text: str) -> int:
    name = item.name.rpartition(".")[2]
    return len(re.findall(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text)) if name in text else 0


def is_still_used(item: Item, changes: list[FileChange]) -> bool:
    """A document does not count: a changelog names what has gone."""
    return any(uses(item, change.new) for change in changes if not is_document(change.path))


def is_evidently_unneeded(item: Item, changes: list[FileChange]) -> bool:
    """Whether the reply also took away every use of it, as in a rename or an inlining."""
    if not item.is_definition or is_still_used(item, changes):
        return False
    for change in changes:
        # Nothing calls a test by its name, and the verdict sees to one that must keep it.
        is_a_test = is_test(change.path) and item.kind == "function"
        if is_a_test and _has_twin(item, change):
            return True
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
    if all(not item.is_public and is_evidently_unneeded(item, [change]) for item in missing):
        return True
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
