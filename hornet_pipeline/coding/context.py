"""Choosing the files that a request shows, within the room that it has."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hornet_pipeline.coding.excerpt import SMALL, Block, show
from hornet_pipeline.coding.relevance import Focus, ranked
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import matching
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree

FEW = 4
"""Up to this many permitted files are all shown, or three times as many small ones. Of more, the most relevant."""
RELATED_CHARS = 2000
_FAILED_TEST = re.compile(r"^(?:FAILED )?(\S+\.py::[\w:]+)", re.M)
_IMPORT = re.compile(
    r"^\s*(?:from (\.*)([\w.]*) import ([\w, ]*)|import ([\w.]+))|['\"](\.\.?/[\w./-]+)['\"]", re.M
)


@dataclass
class Shelf:
    editable: list[Block] = field(default_factory=list)
    read_only: list[Block] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    unshown: list[str] = field(default_factory=list)
    """Left out for lack of room or relevance. The prompt names a few, for READ."""


@dataclass(frozen=True)
class Material:
    tree: Tree
    permitted: Sequence[str]
    reads: Sequence[str]
    outside: Mapping[str, Path]
    checks: Sequence[Check]
    wording: str
    failure: str = ""
    clues: str = ""
    """How the checks failed before any change. It guides the choice of code, and is not shown."""
    follows_imports: bool = True
    """A revision is shown only its files and what it declares."""

    def text(self, path: str) -> str | None:
        if path in self.outside and self.outside[path].is_file():
            return shown(path, self.outside[path].read_bytes())
        return self.tree.text(path)


def gather(material: Material, room: int) -> Shelf:
    tree, shelf = material.tree, Shelf()
    wording, tests = _wording(material)
    focus = Focus.on(wording, material.failure or material.clues)
    shelf.new = [path for path in material.permitted if not tree.entry(path)]
    editable = [path for path in material.permitted if tree.entry(path)]
    if len(editable) > FEW and not _all_small(tree, editable, min(room, 2 * SMALL)):
        # Only words that stay the same over attempts are searched for, so the project is searched once.
        order = ranked(tree, editable, Focus(Focus.on(wording).terms, focus.lines), {*_imported(tree, tests)})
        changed = set(tree.changed_from(tree.at(tree.origin)))
        top = [path for path, score in order[:FEW] if score >= order[0][1] / 3]
        editable = list(dict.fromkeys([*top, *(path for path, _ in order if path in changed)]))[: 2 * FEW]
        shelf.unshown = [path for path, _ in order if path not in editable]
    reads = [path for path in _declared(material) if path not in editable]
    texts = {
        path: text for path in (*editable, *reads[: 3 * FEW]) if (text := material.text(path)) is not None
    }
    shelf.unshown += [path for path in reads if path not in texts]
    nearby = (*focus.lines, *_imported(tree, editable)) if material.follows_imports else ()
    related = [path for path in dict.fromkeys((*tests, *nearby)) if path not in texts]
    reserve = min(RELATED_CHARS, room // 5) if related else 0
    # Small files first, so that what they leave goes to the large ones.
    waiting = sorted(texts, key=lambda path: len(texts[path]))
    while waiting:
        path = waiting.pop(0)
        weights = [3 if other in editable else 1 for other in (path, *waiting)]
        blocks = show(path, texts[path], focus, (room - reserve) * weights[0] // sum(weights), needed=True)
        (shelf.editable if path in editable else shelf.read_only).extend(blocks)
        shelf.unshown[:0] = [] if blocks else [path]
        room -= sum(block.size for block in blocks)
    shelf.editable.sort(key=lambda block: editable.index(block.path))
    room = min(room, RELATED_CHARS)
    for path in related[:12]:
        blocks = show(path, tree.text(path) or "", focus, room, needed=False)
        shelf.read_only += blocks
        room -= sum(block.size for block in blocks)
    return shelf


def _all_small(tree: Tree, paths: Sequence[str], room: int) -> bool:
    return len(paths) <= 3 * FEW and sum(Block(path, tree.text(path) or "").size for path in paths) <= room


def _tests(material: Material) -> Iterator[str]:
    """The tests that checks name, and those that a command among the checks was seen to fail in."""
    yield from (check.target for check in material.checks if check.kind == "test" and "::" in check.target)
    yield from _FAILED_TEST.findall(material.clues)
    for check in material.checks:
        words = check.target.split() if check.kind in ("test", "run") else ()
        yield from (word for word in words if is_test(word) and f"{word}::" not in material.clues)


def _wording(material: Material) -> tuple[str, list[str]]:
    """A test that must pass says, in its own source, which names matter."""
    wording, files = [material.wording], []
    for test in list(dict.fromkeys(_tests(material)))[:FEW]:
        path, _, name = test.partition("::")
        if text := material.tree.text(path):
            files.append(path)
            named = [name.partition("[")[0].rpartition("::")[2]]
            names = named if name else re.findall(r"def (test\w*)", text)[:FEW]
            wording.append(" ".join(f"`{name}`" for name in names))
            blocks = show(path, text, Focus.on(wording[-1]), RELATED_CHARS, needed=False)
            wording += [f"{call}()" for block in blocks for call in re.findall(r"(\w+)\(", block.text)]
    return "\n".join(wording), files


def _declared(material: Material) -> Iterator[str]:
    for pattern in material.reads:
        if pattern in material.outside or material.tree.entry(pattern):
            yield pattern
        else:
            yield from matching(material.tree, pattern)


def _imported(tree: Tree, paths: Sequence[str]) -> Iterator[str]:
    """The project's own modules that these files import."""
    for path in paths:
        folder = posixpath.dirname(path)
        for dots, module, names, plain, script in _IMPORT.findall(tree.text(path) or ""):
            stem = script or (module or plain).replace(".", "/")
            bases = [folder + "/.." * (len(dots) - 1)] if dots or script else [".", "src", folder]
            endings = (
                ["", ".js", ".ts"]
                if script
                else [".py", "/__init__.py", *(f"/{n.strip()}.py" for n in names.split(","))]
            )
            found = (
                posixpath.normpath(f"{base or '.'}/{stem}{ending}") for base in bases for ending in endings
            )
            yield from filter(tree.entry, found)
