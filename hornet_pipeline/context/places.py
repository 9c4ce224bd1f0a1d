"""The project's own lines that a text points to, though its paths and numbers may be another machine's."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from hornet_pipeline.context.parts import definitions
from hornet_pipeline.languages.frames import Frame, frames_in, tidied
from hornet_pipeline.source.text import matching_lines, split_lines
from hornet_pipeline.source.tree import Tree

MOST_CALLS = 8
"""Of a stack trace, only the innermost frames in the project count."""
_MOST_FRAMES, _MOST_WORDS, _MOST_CHANGES = 400, 60, 20
_PYTHON_PACKAGES = re.compile(r".*\b(?:site|dist)-packages/")
_INSTALLED = re.compile(
    r"(^|/)(node_modules|gems|vendor|pkg/mod|go[^/]*/src|\.cargo|rustc|lib(64)?/(python|ruby)[\d.]*|Lib)/"
)
_FILE_NAME = re.compile(r"(?<![\w./\\-])[\w./\\-]+\.\w+\b(?!\()")


class Place(NamedTuple):
    path: str
    line: int
    """0 where only the file is known."""


@lru_cache(maxsize=16)
def places_in(text: str, tree: Tree) -> tuple[Place, ...]:
    """The crashing frame first, or else the first message."""
    places: dict[Place, None] = {}
    texts: dict[str, str] = {}
    calls = 0
    for frame in _merged(frames_in(text))[:_MOST_FRAMES]:
        if frame.is_call and calls == MOST_CALLS:
            continue
        path = _file_of(frame, tree)
        if path is None:
            continue
        if path not in texts:
            texts[path] = tree.text(path) or ""
        if texts[path]:
            places[Place(path, _line_of(frame, path, texts[path]))] = None
            calls += frame.is_call
    return tuple(places)


@lru_cache(maxsize=16)
def files_in(text: str, tree: Tree) -> tuple[str, ...]:
    """The files that a text names, with or without a line."""
    found = []
    for word in list(dict.fromkeys(_FILE_NAME.findall(text)))[:_MOST_WORDS]:
        path = _file_of(Frame(tidied(word), 0), tree)
        if path:
            found.append(path)
    return tuple(dict.fromkeys(found))


def changed_places(before: Tree, after: Tree) -> list[Place]:
    """The first line of each run of new lines, in the files that both trees have."""
    places = []
    for path in after.changed_from(before):
        old, new = split_lines(before.text(path) or ""), split_lines(after.text(path) or "")
        kept = matching_lines(old, new)
        changed = {index for index, line in enumerate(new) if old and index not in kept and line.strip()}
        starts = sorted(index for index in changed if index - 1 not in changed)
        places += [Place(path, index + 1) for index in starts[:_MOST_CHANGES]]
    return places


def lines_by_file(places: Iterable[Place]) -> dict[str, list[int]]:
    """Files and lines keep their order."""
    found: dict[str, list[int]] = {}
    for path, line in places:
        lines = found.setdefault(path, [])
        if line and line not in lines:
            lines.append(line)
    return found


def _merged(frames: list[Frame]) -> list[Frame]:
    """Node and Rust print the crashing line twice, and name its function only the second time."""
    merged: dict[tuple[str, int], Frame] = {}
    for frame in frames:
        key = frame.path.rpartition("/")[2], frame.line
        first = merged.get(key)
        if first and not frame.path.endswith(first.path) and not first.path.endswith(frame.path):
            key = frame.path, frame.line
        if key not in merged or frame.function:
            merged[key] = frame
    return list(merged.values())


def _ends_with(path: str, ending: str) -> bool:
    return path == ending or path.endswith(f"/{ending}")


def _shared_parts(one: str, other: str) -> int:
    count = 0
    for left, right in zip(reversed(one.split("/")), reversed(other.split("/")), strict=False):
        if left != right:
            break
        count += 1
    return count


def _file_of(frame: Frame, tree: Tree) -> str | None:
    """None for another project's file, and where several of this one's fit equally well."""
    if tree.entry(frame.path):
        return frame.path
    ranks = {}
    for path in _namesakes(frame.path.rpartition("/")[2], tree):
        if _may_be(frame, path, tree):
            ranks[path] = _shared_parts(frame.path, path), _is_borne_out(frame, path, tree)
    best = [path for path in ranks if ranks[path] == max(ranks.values())]
    if len(best) == 1:
        return best[0]
    if not best and frame.path.endswith(".js") and frame.function:
        return _file_of(replace(frame, path=frame.path.removesuffix(".js") + ".ts"), tree)
    return None


def _namesakes(name: str, tree: Tree) -> list[str]:
    return tree.moved(_by_name(tree.at(tree.origin)).get(name, ()), lambda path: _ends_with(path, name))


@lru_cache(maxsize=2)
def _by_name(origin: Tree) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in origin.paths:
        found.setdefault(path.rpartition("/")[2], []).append(path)
    return found


def _may_be(frame: Frame, path: str, tree: Tree) -> bool:
    """A library's `utils.py` is not the project's, unless the project is that library."""
    imported = _PYTHON_PACKAGES.sub("", frame.path)
    if frame.is_on_class_path or imported != frame.path:
        if _ends_with(path, imported) and not tree.entry(f"{path.removesuffix(imported)}__init__.py"):
            return True
        return _ends_with(frame.path, path) and _is_borne_out(frame, path, tree)
    if _INSTALLED.search(frame.path):
        return _ends_with(frame.path, path) and _is_borne_out(frame, path, tree)
    if _ends_with(path, frame.path):
        return True
    if _ends_with(frame.path, path) and ("/" in path or not frame.function):
        return True
    # The folders differ, so the function's name is enough, unless the quoted line says more.
    return _is_borne_out(frame, path, tree) or (
        _ends_with(frame.path, path) and _is_borne_out(replace(frame, source="", owner=""), path, tree)
    )


def _is_borne_out(frame: Frame, path: str, tree: Tree) -> bool:
    """Whether the file has the line that the frame quotes, or else the names that it gives."""
    if not frame.source and not frame.function:
        return False
    text = tree.text(path) or ""
    if frame.source:
        return frame.source in text
    names = filter(None, (frame.function, frame.owner))
    return all(re.search(rf"\b{name}\b", f"{path} {text}") for name in names)


def _line_of(frame: Frame, path: str, text: str) -> int:
    """The line in this version of the file: by the quoted text, else by the function, else by the number."""

    def nearest(numbers: Iterable[int]) -> int:
        return min(numbers, key=lambda number: abs(number - frame.line))

    quoted = []
    if frame.source:
        quoted = [number for number, line in enumerate(text.split("\n"), 1) if line.strip() == frame.source]
    if frame.line in quoted:
        return frame.line
    inside = _lines_of_function(frame, path, text)
    if quoted:
        return nearest(sorted(inside.intersection(quoted)) or quoted)
    if inside:
        return nearest(sorted(inside))
    return frame.line if frame.line <= text.count("\n") + 1 else 0


def _lines_of_function(frame: Frame, path: str, text: str) -> set[int]:
    if not frame.function:
        return set()
    named = [each for each in definitions(path, text) if each.name.rpartition(".")[2] == frame.function]
    owned = [each for each in named if frame.owner in each.name.split(".")[:-1]]
    lines: set[int] = set()
    for definition in owned or named:
        lines.update(range(definition.first, definition.last + 1))
    return lines
