"""The project's instructions for coding agents: its AGENTS.md files."""

import posixpath
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.source.kinds import is_prose
from hornet_pipeline.source.store import LINK
from hornet_pipeline.source.tree import Tree

NAME = "AGENTS.md"
MOST_CHARS = 4200
"""For all of them together, with their headings."""
_MOST_NAMED = 4


@dataclass
class Instructions:
    shown: list[Block] = field(default_factory=list)
    too_long: list[str] = field(default_factory=list)
    """Half a set of rules could mislead, so these are only named."""

    @property
    def size(self) -> int:
        return sum(block.size for block in self.shown) + sum(len(path) + 50 for path in self.too_long)


def instructions_for(tree: Tree, paths: Iterable[str], room: int, shown: Container[str] = ()) -> Instructions:
    """The top folder's, then those of the folders above `paths`. `shown` are in the request already."""
    folders = {PurePosixPath(".")}
    for path in paths:
        folders.update(PurePosixPath(path).parents)
    found = Instructions()
    room = min(MOST_CHARS, room // 3)
    for folder in sorted(folders, key=lambda folder: (len(folder.parts), folder)):
        path = _followed(tree, str(folder / NAME))
        text = (tree.text(path) or "").strip()
        if not text or path in shown or any(text == block.text for block in found.shown):
            continue
        block = Block(path, text)
        if block.size <= room:
            found.shown.append(block)
            room -= block.size
        elif len(found.too_long) < _MOST_NAMED:
            found.too_long.append(path)
    return found


def _followed(tree: Tree, path: str) -> str:
    """Projects link AGENTS.md to the file that another tool reads. Only a link to the tree's own prose counts."""
    content = tree.content(path)
    if content is None or content.mode != LINK:
        return path
    target = posixpath.normpath(
        posixpath.join(posixpath.dirname(path), content.data.decode(errors="replace"))
    )
    return target if is_prose(target) else path
