"""Files that a reply moves, by writing one and deleting another."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from hornet_pipeline.edits.actions import Delete, Edit, EditContext, Write
from hornet_pipeline.edits.reply_paths import allowed, text_of
from hornet_pipeline.source.text import lines_of


def moves_in(edits: Sequence[Edit], context: EditContext) -> dict[str, str]:
    """For each new file, the deleted one whose name or most of whose lines it has."""
    written = {}
    for edit in edits:
        if isinstance(edit, Write) and allowed(edit.path, context) and context.read(edit.path) is None:
            written[edit.path] = lines_of(edit.body)
    moves = {}
    for edit in edits:
        if not isinstance(edit, Delete) or edit.name or not allowed(edit.path, context):
            continue
        old = lines_of(text_of(edit.path, context))
        shared = {}
        for path, lines in written.items():
            source, target = PurePosixPath(edit.path), PurePosixPath(path)
            is_a_copy = source.suffix == target.suffix and 2 * len(lines & old) > len(lines)
            if (is_a_copy or source.name == target.name) and path not in moves:
                shared[path] = len(lines & old)
        if shared:
            moves[max(shared, key=shared.__getitem__)] = edit.path
    return moves
