"""Where a block without a path belongs, and whether it is an edit at all."""

import ast
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from hornet_pipeline.edits.actions import EditContext
from hornet_pipeline.edits.reply_paths import text_of
from hornet_pipeline.languages.python.outline import is_main_guard
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.languages.tags import file_type
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import is_python

_DEFINITION = re.compile(r"^[ \t]*(?:(?:async )?def (\w+)(?= ?[(\[])|class (\w+)(?= ?[(\[:]))", re.M)
_COMMAND = re.compile(r"\s*(?:\$ |>>> |(?:python3?|pytest|pip3?|npm|node|git|cd) [^=]|Traceback )")
_NEVER_FILES = ("output", "pycon", "log", "diff", "patch", "stdout", "traceback")


def defined(text: str) -> set[str]:
    """Names of functions, classes and methods, read even from Python that does not parse."""
    return {function or cls for function, cls in _DEFINITION.findall(text)}


def fits(tag: str, path: str) -> bool:
    """Whether a block with this language tag can be that file."""
    if tag in _NEVER_FILES:
        return path.endswith(f".{tag}")
    if not file_type(path):
        return file_type(tag) not in ("sh", "py") or "." not in path.rpartition("/")[2]
    return file_type(tag) in ("", "txt", file_type(path))


def owner(body: str, paths: Sequence[str], context: EditContext, search: str = "") -> str:
    """The one of `paths` that holds the search text, or the block's definitions."""
    names = defined(body)
    if len(paths) == 1:
        return paths[0]
    if search.strip():
        holders = [path for path in paths if search.strip() in text_of(path, context)]
    else:
        python = [path for path in paths if is_python(path) and names]
        names -= {"__init__"}
        holders = [path for path in python if len(python) == 1 or names & defined(text_of(path, context))]
    if len(holders) != 1:
        raise Refused("no_path", offered=list(context.offered))
    return holders[0]


def is_illustration(body: str, tag: str, path: str, context: EditContext) -> bool:
    """Whether the block shows how to run, use or test that file, or what it prints."""
    if not body.strip() or (_COMMAND.match(body) and file_type(path) != "sh"):
        return True
    if not is_python(path):
        return False
    names, existing = defined(body), defined(text_of(path, context))
    if names & existing:
        return False
    stem = PurePosixPath(path).stem
    if re.search(rf"^(?:from|import) (?:\w+\.)*{re.escape(stem)}(?![\w.])", body, re.M):
        return True
    if names:
        return "test" not in path and any(name.startswith("test_") for name in names)
    tree = parse_python(body)
    if tree is None:
        return file_type(tag) != "py"
    if all(isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call) for node in tree.body):
        return True
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return bool(used & existing) and not any(map(is_main_guard, tree.body))
