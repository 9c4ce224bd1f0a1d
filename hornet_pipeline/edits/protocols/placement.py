"""Where a block without a path belongs, and whether it is an edit at all."""

import re
from collections.abc import Sequence

from hornet_pipeline.edits.actions import EditContext
from hornet_pipeline.edits.reply_paths import text_of
from hornet_pipeline.languages.python.illustrations import defined_names
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.languages.tags import file_type
from hornet_pipeline.refusals import Refused

_COMMAND = re.compile(r"\s*(?:\$ |>>> |(?:python3?|pytest|pip3?|npm|node|git|cd) [^=]|Traceback )")
_NEVER_FILES = ("output", "pycon", "log", "diff", "patch", "stdout", "traceback")


def fits(tag: str, path: str) -> bool:
    """Whether a block with this language tag can be that file."""
    if tag in _NEVER_FILES:
        return path.endswith(f".{tag}")
    if not file_type(path):
        return file_type(tag) not in ("sh", "py") or "." not in path.rpartition("/")[2]
    return file_type(tag) in ("", "txt", file_type(path))


def owner(body: str, paths: Sequence[str], context: EditContext, search: str = "") -> str:
    """The one of `paths` that holds the search text, or the block's definitions."""
    names = defined_names(body)
    if len(paths) == 1:
        return paths[0]
    if search.strip():
        holders = [path for path in paths if search.strip() in text_of(path, context)]
    else:
        merging = [path for path in paths if language_of(path).merges_definitions and names]
        names -= {"__init__"}
        holders = [
            path for path in merging if len(merging) == 1 or names & defined_names(text_of(path, context))
        ]
    if len(holders) != 1:
        raise Refused("no_path", offered=list(context.offered))
    return holders[0]


def is_illustration(body: str, tag: str, path: str, context: EditContext) -> bool:
    """Whether the block shows how to run, use or test that file, or what it prints."""
    if not body.strip() or (_COMMAND.match(body) and file_type(path) != "sh"):
        return True
    return language_of(path).is_illustration(path, text_of(path, context), body, tag)
