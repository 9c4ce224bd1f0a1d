"""Carrying a change over to a tree that has moved on. Lines are merged, and definitions say whether that is right."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.git import git
from hornet_pipeline.source.store import LINK, Content
from hornet_pipeline.source.text import Unstorable, shown, stored
from hornet_pipeline.source.text_merge import merge_text
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Conflict:
    paths: tuple[str, ...]


def merge_trees(base: Tree, changed: Tree, onto: Tree, *, is_a_draft: bool = False) -> Tree | Conflict:
    """`onto` with the change from `base` to `changed`.

    A draft is yet to be judged as a model's reply is, so it may also join additions inside a function.
    """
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
        if ours and theirs and LINK not in (old and old.mode, ours.mode, theirs.mode):
            old = old or Content(ours.mode, b"")
            data = merge_file(path, old.data, ours.data, theirs.data, is_a_draft)
            if data is not None:
                merged[path] = Content(theirs.mode if ours.mode == old.mode else ours.mode, data)
                continue
        conflicts.append(path)
    return Conflict(tuple(conflicts)) if conflicts else onto.with_contents(merged)


def merge_file(path: str, base: bytes, ours: bytes, theirs: bytes, is_a_draft: bool = False) -> bytes | None:
    """None for a conflict. A file that becomes something which neither side made is one too."""
    by_git = _merge_by_git(base, ours, theirs)
    old, mine, yours = (shown(path, data) for data in (base, ours, theirs))
    if by_git in (ours, theirs) or old is None or mine is None or yours is None:
        return by_git
    if by_git is not None:
        return None if _is_spoilt(path, old, mine, yours, shown(path, by_git) or "") else by_git
    merged = merge_text(path, old, mine, yours)
    if merged is None or _is_spoilt(path, old, mine, yours, merged):
        return None
    if not is_a_draft and _mixes(path, old, mine, yours, merged):
        return None
    try:
        return stored(path, ours, merged)
    except Unstorable:
        return None


def _merge_by_git(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    with TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        merged = git("merge-file", "-p", "ours", "base", "theirs", cwd=Path(folder))
    return merged.stdout if merged.returncode == 0 else None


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
    for item in _contents(path, text):
        if item.kind == "function" and has_overloads:  # the compiler refuses a true twin
            continue
        if item.kind == "import" and item.body in found[item.full_name]:
            continue
        if item.is_definition or (item.kind in ("import", "key", "target") and "[]" not in item.owner):
            found[item.full_name].append(item.body)
    return found


def _mixes(path: str, base: str, ours: str, theirs: str, merged: str) -> bool:
    """Whether additions were joined inside a function, or one has come to lie in the other side's function."""
    had, mine, yours, has = (_functions(path, text) for text in (base, ours, theirs, merged))
    for name in mine.keys() | yours.keys():
        expected = (mine[name] & yours[name]) | ((mine[name] | yours[name]) - had[name])
        if has[name] == expected:
            continue
        # Both have changed it, which is all right on different lines.
        old, one, other, both = ("\n".join(sorted(side[name])) for side in (had, mine, yours, has))
        if f"{both}\n" != merge_text(path, old, one, other, joins_additions=False):
            return True
    return False


def _functions(path: str, text: str) -> dict[str, set[str]]:
    """The text of all that go by each name."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in _contents(path, text):
        if item.kind == "function":
            found[item.full_name].add(item.text)
    return found


@lru_cache(maxsize=16)
def _contents(path: str, text: str) -> list[Item]:
    """Of many changes to one file, each is merged from the same base onto the last one's result."""
    return language_of(path).contents(path, text)
