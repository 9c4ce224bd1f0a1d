"""READ, FIND and LIST. They see the candidate tree and the cell's own records, and nothing else."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping

from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.rendering import render
from hornet_pipeline.source.tree import Tree

MAX_CHARS, MAX_MATCHES, MAX_NAMES = 6000, 30, 80


def _say(case: str, **facts: object) -> str:
    return render("prompts/tool.j2", case=case, **facts)


def _path(argument: str) -> str:
    return posixpath.normpath(argument.strip().strip("`'\"").replace("\\", "/") or ".")


def use(request: ToolUse, tree: Tree, notes: Callable[[], Mapping[str, str]], room: int = MAX_CHARS) -> str:
    """`notes` are texts that READ can open besides the tree's files."""
    if request.tool == "READ":
        return _read(request.argument, tree, notes, room)
    if request.tool == "FIND":
        return _find(request.argument, tree)
    return _list(_path(request.argument), tree)


def _read(argument: str, tree: Tree, notes: Callable[[], Mapping[str, str]], room: int) -> str:
    path, first, last = _path(argument), 1, None
    if not tree.entry(path) and (span := re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{0,9}))?", path)):
        path, first, last = span[1], max(1, int(span[2])), int(span[3]) if span[3] else None
    text = tree.text(path) if tree.entry(path) else notes().get(path)
    if text is None:
        return _say("no_file")
    lines = text.removesuffix("\n").split("\n")
    wanted = "\n".join(lines[first - 1 : last])
    kept = wanted if len(wanted) <= room else wanted[:room].rsplit("\n", 1)[0]
    rest = None if kept == wanted else f"{path}:{first + kept.count(chr(10)) + 1}-{last or len(lines)}"
    return _say("read", text=kept, rest=rest, lines=len(lines))


def _find(argument: str, tree: Tree) -> str:
    text = argument.strip().partition("\n")[0].replace("\0", "")[:200]
    spellings = dict.fromkeys(filter(None, (text, text.strip("`'\""))))
    found = next(filter(None, (tree.store.grep(tree.id, "-n", "-F", "-e", each) for each in spellings)), [])
    lines = [
        line.decode(errors="replace").replace("\0", ":", 2)[:200].rstrip() for line in found[:MAX_MATCHES]
    ]
    return _say("listing", lines=lines, more=len(found) - len(lines))


def _list(folder: str, tree: Tree) -> str:
    prefix = "" if folder in (".", "/") else f"{folder}/"
    inside = (path.removeprefix(prefix).partition("/") for path in tree.paths if path.startswith(prefix))
    names = [
        os.fsencode(name).decode(errors="replace") for name in dict.fromkeys(a + b for a, b, _ in inside)
    ]
    return _say("listing", lines=names[:MAX_NAMES], more=len(names[MAX_NAMES:]))
