"""A change as a prompt shows it: a diff that fits its room, and the names of the files that do not."""

from dataclasses import dataclass
from functools import lru_cache

from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.source.tree import Tree

_MOST_FILES = 20
_LEAST_SHARE = 200
"""Fewer characters of a file's diff say nothing."""


@dataclass(frozen=True)
class ShownPatch:
    diff: Block
    incomplete: tuple[str, ...]
    """The changed files that the diff shows in part, or not at all."""


@lru_cache(maxsize=32)  # a prompt is drafted at several sizes
def show_patch(before: Tree, after: Tree, room: int) -> ShownPatch:
    """Each file gets an even share, so one generated file cannot crowd out the rest."""
    changed = after.changed_from(before)
    whole = {}
    for path in changed[: max(1, min(_MOST_FILES, room // _LEAST_SHARE))]:
        if _is_text(before, path) and _is_text(after, path):
            whole[path] = _diff(before, after, path)
    shown = {}
    # Small diffs first, so that what they leave goes to the large ones.
    for index, path in enumerate(sorted(whole, key=lambda path: len(whole[path]))):
        shown[path] = _first_lines(whole[path], room // (len(whole) - index))
        room -= len(shown[path])
    text = "".join(shown[path] for path in whole)
    incomplete = [path for path in changed if not shown.get(path) or shown[path] != whole[path]]
    return ShownPatch(Block("", text.removesuffix("\n")), tuple(incomplete))


def _is_text(tree: Tree, path: str) -> bool:
    return tree.entry(path) is None or tree.text(path) is not None


def _diff(before: Tree, after: Tree, path: str) -> str:
    """Without git's lines of modes and hashes."""
    patch = after.store.patch(before.id, after.id, path).decode(errors="replace")
    _, start, rest = patch.replace("\r\n", "\n").partition("\n--- ")
    return start.lstrip("\n") + rest


def _first_lines(diff: str, room: int) -> str:
    if len(diff) <= room:
        return diff
    kept = diff[: diff.rfind("\n", 0, max(room, 0)) + 1]
    body = kept.partition("\n@@")[2]
    has_a_change = "\n+" in body or "\n-" in body
    return kept if has_a_change else ""
