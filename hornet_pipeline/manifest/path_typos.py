"""Entries of `files` and `reads` that do not exist, and probably mean something that does."""

import os
import posixpath
import re
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source import snapshot
from hornet_pipeline.source.scope import is_glob, is_plain, matches

_IN_ANY_FOLDER = re.compile(
    r"__\w+__\.py|conftest\.py|py\.typed|setup\.(py|cfg)|pyproject\.toml|requirements\.txt|(mod|lib|build)\.rs"
    r"|(package|tsconfig)\.json|Cargo\.toml|go\.mod|pom\.xml|build\.gradle|CMakeLists\.txt|Makefile|Dockerfile"
    r"|(README|LICENSE|CHANGELOG|AGENTS)(\.\w+)?|\.\w+"
)
_IN_ANY_PACKAGE = re.compile(
    r"(index|main|app|cli|api|base|core|config|utils?|helpers|types|errors|models|views|urls|tests)\.\w+"
)
_ASKS_FOR_NEW = (
    r"\b(create|add|write|new)\s+((a|an|the|new|empty|separate|top-level)\s+)*"
    r"((\w+\s+)?(file|module|script|page),?\s+)?((called|named|at)\s+)?[`'\"]?(\./)?"
)
_Words = tuple[str, ...]


class SourceFiles:
    """A project's files and folders. They are listed only when needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, path: str) -> bool:
        return os.path.lexists(self.folder / path)

    @cached_property
    def paths(self) -> set[str]:
        paths = set()
        for path in snapshot.listing(self.folder):
            while path and path not in paths:
                paths.add(path)
                path = posixpath.dirname(path)
        return paths

    @cached_property
    def by_words(self) -> dict[_Words, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.paths):
            found[_words(path)].append(path)
        return found

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """In lower case, with and without the suffix."""
        found = defaultdict(list)
        for path in sorted(self.paths):
            name = posixpath.basename(path).lower()
            for spelling in {name, posixpath.splitext(name)[0]}:
                found[spelling].append(path)
        return found


def missing_entries(goal: Goal, source: SourceFiles) -> list[tuple[str, str]]:
    """Each with its key."""
    files, reads = _entries(goal)
    missing = []
    for key, entries in (("files", files), ("reads", reads)):
        for entry in entries:
            is_made_first = key == "reads" and (entry in files or (goal.cells and matches(files, entry)))
            if is_plain(" ".join(entry.split())) and not is_made_first and not source.has(entry):
                missing.append((key, entry))
    return missing


def mistake(goal: Goal, source: SourceFiles, key: str, entry: str) -> str | None:
    """For one of the `missing_entries`."""
    if parts := _as_list(entry, source):
        remedy = f"Did you mean {key}: [{', '.join(parts)}]?"
        if key == "files":
            remedy += " On the command line, give each its own --file."
        return f"{key} takes {entry!r} for one name, and there is no such file. {remedy}"
    if is_glob(entry) or (key == "files" and _is_asked_for(entry, goal)):
        return None
    files, reads = _entries(goal)
    meant = source.by_words.get(_words(entry), [])
    if not meant:
        meant = _namesakes(entry, source) if key == "reads" else _misplaced(entry, files, source)
    if not meant and not goal.each:  # for_each makes its entries from the project's own names
        meant = _near_spellings(entry, source)
    # Whoever lists both knows that they are two.
    meant = [path for path in meant if path not in (*files, *reads) and source.has(path)]
    if not meant:
        return None
    problem = f"{key} names {entry}, which does not exist. Did you mean {' or '.join(meant[:3])}?"
    if key == "reads":
        return problem
    return f'{problem} If it is to be a new file, say "create {entry}" in the goal, or make it empty first.'


def _entries(goal: Goal) -> tuple[list[str], list[str]]:
    files, reads = list(goal.files), list(goal.reads)
    for cell in goal.cells:
        files += cell.files
        reads += cell.reads
    return list(dict.fromkeys(files)), list(dict.fromkeys(reads))


def _as_list(entry: str, source: SourceFiles) -> list[str]:
    parts = [part for part in re.split(r"[,;\s]+", entry) if part not in ("", "-", "and")]
    are_paths = [bool(source.has(part) or re.search(r"\.[A-Za-z]\w*$|[/*]$", part)) for part in parts]
    if len(parts) > 1 and (all(are_paths) or ("," in entry and any(map(source.has, parts)))):
        return parts
    return []


def _is_asked_for(entry: str, goal: Goal) -> bool:
    return bool(re.search(rf"{_ASKS_FOR_NEW}(?-i:{re.escape(entry)})(?![\w/])", goal.full_text, re.I))


def _namesakes(entry: str, source: SourceFiles) -> list[str]:
    return source.by_name.get(posixpath.basename(entry).lower(), [])


def _misplaced(entry: str, files: Sequence[str], source: SourceFiles) -> list[str]:
    """Files of the same name, below the nearest folder that the entry gets right."""
    folder, name = posixpath.split(entry)
    if _IN_ANY_FOLDER.fullmatch(name):
        return []
    namesakes = _namesakes(entry, source)
    if not folder:
        return namesakes
    deeper = [path for path in namesakes if path.endswith(f"/{entry}")]
    if deeper and not source.has(folder):
        return deeper
    if _IN_ANY_PACKAGE.fullmatch(name) or _is_new_folder(folder, entry, files, source):
        return []
    while folder and not source.has(folder):
        folder = posixpath.dirname(folder)
    return [path for path in namesakes if not folder or path.startswith(f"{folder}/")]


def _is_new_folder(folder: str, entry: str, files: Sequence[str], source: SourceFiles) -> bool:
    """Another entry shows that the goal makes it."""
    if source.has(folder):
        return False
    for other in files:
        if other == entry or not other.startswith(f"{folder}/"):
            continue
        if _IN_ANY_FOLDER.fullmatch(posixpath.basename(other)) or not _namesakes(other, source):
            return True
    return False


def _words(path: str) -> _Words:
    """What is left when case, and the choice between _ and -, are set aside."""
    return tuple(re.findall(r"[^\W_]+|/|^\.|__", path.lower()))


def _near_spellings(entry: str, source: SourceFiles) -> list[str]:
    words = _words(entry)
    if len(entry) > 255:
        return []
    found = []
    for index, word in enumerate(words):
        for other in set(_one_slip_from(word)):
            found += source.by_words.get((*words[:index], other, *words[index + 1 :]), [])
    stem, suffix = posixpath.splitext(entry)
    if not found and suffix and "/" not in entry:  # it may be misplaced as well
        for other in set(_one_slip_from(stem.lower())):
            found += _namesakes(other + suffix, source)
    return sorted(found)


def _one_slip_from(word: str) -> Iterator[str]:
    """Short words, numbers and first letters tell files apart on purpose: test_a and test_b, reader and header."""
    if len(word) < 3 or not word.isalpha():
        return
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        if len(word) >= 4 and tail:
            yield head + tail[1:]
            yield head + tail[1:2] + tail[0] + tail[2:]
        for letter in string.ascii_lowercase:
            yield head + letter + tail
            if len(word) >= 6 and tail:
                yield head + letter + tail[1:]
