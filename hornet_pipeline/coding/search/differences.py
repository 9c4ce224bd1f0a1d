"""How a version differs from the code that the search began with."""

import re
from collections import Counter
from difflib import SequenceMatcher

from hornet_pipeline.source.tree import Tree

_TOKEN = re.compile(rb"\w+|[<>=!+\-*/%&|^~]+")
_NAME = re.compile(rb"(?!not$)[A-Za-z_]\w*")


def lines_of(tree: Tree, path: str) -> list[bytes]:
    return (tree.read(path) or b"").splitlines(keepends=True)


def parts_of(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    """Where a run of lines is replaced by as many, each line is a part."""
    parts = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "replace" and old_end - old_start == new_end - new_start:
            for at in range(old_end - old_start):
                parts.append((old_start + at, old_start + at + 1, new_start + at, new_start + at + 1))
        elif tag != "equal":
            parts.append((old_start, old_end, new_start, new_end))
    return parts


def size_of(before: Tree, after: Tree) -> int:
    """Characters taken out and put in."""
    size = 0
    for path in after.changed_from(before):
        old, new = lines_of(before, path), lines_of(after, path)
        for old_start, old_end, new_start, new_end in parts_of(old, new):
            went, came = b"".join(old[old_start:old_end]), b"".join(new[new_start:new_end])
            kept = sum(block.size for block in SequenceMatcher(None, went, came).get_matching_blocks())
            size += len(went) + len(came) - 2 * kept
    return size


def mostly_takes_away(before: Tree, after: Tree) -> bool:
    """Whether a name or a text goes, and far less comes. That is the easiest way to please a thin test."""
    tokens: Counter[bytes] = Counter()
    for path in after.changed_from(before):
        tokens.update(_TOKEN.findall(before.read(path) or b""))
        tokens.subtract(_TOKEN.findall(after.read(path) or b""))
    went, came = +tokens, -tokens
    return went.total() > 2 * came.total() and any(_NAME.fullmatch(token) for token in went)
