"""A file's executable bit and line ends, which a script or a move can change in passing."""

from contextlib import suppress

from hornet_pipeline.manifest.intent import Intent, Kept
from hornet_pipeline.source.store import EXECUTABLE, LINK, Content
from hornet_pipeline.source.text import Unstorable, shown, stored
from hornet_pipeline.source.tree import Tree


def with_form_kept(start: Tree, tree: Tree, intent: Intent) -> Tree:
    """`tree`, with both as `start` has them, unless the intent allows a change or nothing else changes."""
    renames = tree.renames_from(start)
    kept: dict[str, Content | None] = {}
    for path in tree.changed_from(start):
        old, new = start.content(renames.get(path, path)), tree.content(path)
        if not old or not new or LINK in (old.mode, new.mode):
            continue
        mode, data = new.mode, new.data
        if old.mode == EXECUTABLE and not intent.allows(Kept.FILE_MODE, path):
            mode = EXECUTABLE
        if _line_ends(old.data) != _line_ends(data) and not intent.allows(Kept.LINE_ENDS, path):
            data = _with_line_ends_of(old.data, path, data)
        if (mode, data) != (new.mode, new.data):
            kept[path] = Content(mode, data)
    restored = tree.with_contents(kept)
    return tree if restored == start else restored


def _line_ends(data: bytes) -> tuple[bool, bool]:
    """Whether it has CRLF, and whether it has LF alone."""
    crlf = data.count(b"\r\n")
    return crlf > 0, data.count(b"\n") > crlf


def _with_line_ends_of(old: bytes, path: str, new: bytes) -> bytes:
    text = shown(path, new)
    if text is None or shown(path, old) is None or b"\n" not in old:
        return new
    with suppress(Unstorable):
        restored = stored(path, old, text)
        if restored.splitlines() == new.splitlines():  # not if the encoding has changed too
            return restored
    return new
