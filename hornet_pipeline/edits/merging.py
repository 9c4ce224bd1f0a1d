"""Carrying a change over to a tree that has moved on, and finding a conflict that lines do not show."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.git import git
from hornet_pipeline.source.store import LINK, Content
from hornet_pipeline.source.text import Unstorable, shown, stored
from hornet_pipeline.source.tree import Tree

Resolver = Callable[[str, bytes, bytes, bytes], bytes | None]


@dataclass(frozen=True)
class Conflict:
    paths: tuple[str, ...]


def merge(base: Tree, changed: Tree, onto: Tree, resolve: Resolver) -> Tree | Conflict:
    """`onto` with the change from `base` to `changed`. `resolve` may settle what lines alone cannot."""
    if onto == base:
        return changed
    merged: dict[str, Content | None] = {}
    conflicts = []
    for path in changed.changed_from(base):
        old, ours, theirs = base.content(path), onto.content(path), changed.content(path)
        if ours == theirs:
            continue
        if ours == old and (ours or onto.can_hold(path)):
            merged[path] = theirs
            continue
        if old and ours and theirs and LINK not in (old.mode, ours.mode, theirs.mode):
            data = _merge_lines(old.data, ours.data, theirs.data)
            if data is None:
                data = resolve(path, old.data, ours.data, theirs.data)
            if data is not None:
                merged[path] = Content(theirs.mode if ours.mode == old.mode else ours.mode, data)
                continue
        conflicts.append(path)
    return Conflict(tuple(conflicts)) if conflicts else onto.with_contents(merged)


def _merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """A line-based three-way merge, or None for a conflict."""
    with TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        merged = git("merge-file", "-p", "ours", "base", "theirs", cwd=Path(folder))
    return merged.stdout if merged.returncode == 0 else None


def merge_trees(base: Tree, changed: Tree, onto: Tree, resolve: Resolver) -> Tree | Conflict:
    """As `merge`. A file that becomes something which neither side made is a conflict too."""
    merged = merge(base, changed, onto, resolve)
    if isinstance(merged, Conflict):
        return merged
    clashes = []
    for path in changed.changed_from(base):
        if merged.entry(path) not in (changed.entry(path), onto.entry(path)):
            texts = (tree.text(path) or "" for tree in (base, onto, changed, merged))
            if _is_spoilt(path, *texts):
                clashes.append(path)
    return Conflict(tuple(clashes)) if clashes else merged


def _is_spoilt(path: str, base: str, ours: str, theirs: str, merged: str) -> bool:
    """Whether the merged text does not parse, or one side's definition hides the other's."""
    language = language_of(path)
    if (
        language.syntax_error(merged)
        and not language.syntax_error(ours)
        and not language.syntax_error(theirs)
    ):
        return True
    had, mine, yours, has = (_meanings(path, text) for text in (base, ours, theirs, merged))
    for name in mine.keys() | yours.keys():
        if mine[name] and yours[name] and not has[name]:
            return True
        if len(has[name]) > max(len(mine[name]), len(yours[name])):
            return True
        if not had[name] and mine[name] and yours[name] and mine[name] != yours[name]:
            return True
    return False


def _meanings(path: str, text: str) -> dict[str, list[str]]:
    """For each name that a file should have once, the text of all that goes by it."""
    language = language_of(path)
    has_overloads = isinstance(language, ParsedLanguage) and language.grammar.has_overloads
    found: dict[str, list[str]] = defaultdict(list)
    for item in language.contents(path, text):
        if item.kind == "function" and has_overloads:  # the compiler refuses a true twin
            continue
        if item.kind == "import" and item.body in found[item.full_name]:
            continue
        if item.is_definition or (item.kind in ("import", "key", "target") and "[]" not in item.owner):
            found[item.full_name].append(item.body)
    return found


def merge_definitions(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    language = language_of(path)
    base_text, our_text, their_text = (shown(path, data) for data in (base, ours, theirs))
    if base_text is None or our_text is None or their_text is None:
        return None
    try:
        merged = language.merge(path, base_text, our_text, their_text)
        if merged is None or language.syntax_error(merged):
            return None
        return stored(path, ours, merged)
    except (Refused, Unstorable, RecursionError):
        return None
