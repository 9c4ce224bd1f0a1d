"""read_file, search and list_files. They see the working copy, and nothing else."""

import os
from collections import Counter
from collections.abc import Callable
from fnmatch import fnmatch

from hornet_pipeline.rendering import render
from hornet_pipeline.source.scope import is_glob, matches
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_LINE_CHARS = 240
_MOST_LINES = 200


def say(case: str, **facts: object) -> str:
    return render("prompts/agent/result.j2", case=case, **facts)


def read_file(
    tree: Tree, path: str, first: int | None, last: int | None, room: int, note: Callable[[str], str | None]
) -> str:
    """`note` gives what Hornet keeps for the model under a name, such as a result that was left out."""
    text = tree.text(path) if tree.entry(path) else note(path)
    if text is None:
        if path == "." or tree.under(path):
            return list_files(tree, path, room)
        return say("no_file", path=path, alike=_alike(tree, path), is_binary=bool(tree.entry(path)))
    lines = split_lines(text)
    first = max(first or 1, 1)
    wanted = lines[first - 1 : last or None]
    shown = _fitting(wanted, room) or [line[:room] for line in wanted[:1]]
    return say(
        "read",
        path=path,
        text="\n".join(shown),
        first=first,
        last=first + len(shown) - 1,
        total=len(lines),
        is_cut=shown != wanted,
    )


def search(tree: Tree, pattern: str, path: str, room: int) -> str:
    """A pattern that is no regular expression, or matches nothing as one, is taken as plain text."""
    pattern = pattern.strip("\n").partition("\n")[0].replace("\0", "")[:500]
    found: list[str] = []
    files: Counter[str] = Counter()
    for syntax in ("-P", "-E", "-G", "-F"):
        for line in tree.store.grep(tree.id, "-n", syntax, "-e", pattern):
            name, number, text = line.decode(errors="replace").split("\0", 2)
            if _is_within(name, path):
                found.append(f"{name}:{number}:{text.rstrip()[:_LINE_CHARS]}")
                files[name] += 1
        if found:
            break
    shown = _fitting(found[:_MOST_LINES], room * 3 // 4)
    counts = [f"{name} ({count})" for name, count in files.items()] if shown != found else []
    return say("listing", lines=shown, more=len(found) - len(shown), files=_fitting(counts, room // 4))


def list_files(tree: Tree, path: str, room: int) -> str:
    """Every file under the folder if they are few, else its own files and folders."""
    paths = [name for name in tree.paths if _is_within(name, path)]
    if not paths and path != ".":
        return say("no_file", path=path, alike=_alike(tree, path), is_binary=False)
    names = [os.fsencode(name).decode(errors="replace") for name in paths]
    if len(names) > _MOST_LINES // 2 and not is_glob(path):
        names = top_level(names, "" if path == "." else f"{path}/")
    shown = _fitting(names[:_MOST_LINES], room)
    return say("listing", lines=shown, more=len(names) - len(shown), files=[])


def top_level(paths: list[str], prefix: str = "") -> list[str]:
    """What lies right under the prefix. A folder comes with the number of its files."""
    counts = Counter("".join(path.removeprefix(prefix).partition("/")[:2]) for path in paths)
    names = []
    for name, count in counts.items():
        names.append(f"{prefix}{name} ({count})" if name.endswith("/") else prefix + name)
    return names


def _is_within(name: str, path: str) -> bool:
    return path == "." or matches([path], name) or fnmatch(name, path)


def _alike(tree: Tree, path: str) -> list[str]:
    return tree.ending((f"/{path.rpartition('/')[2]}",))[:5]


def _fitting(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return lines[:count]
    return lines
