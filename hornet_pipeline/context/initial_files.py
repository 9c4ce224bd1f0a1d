"""The code that a task evidently needs, for a model that can look for the rest by itself."""

from hornet_pipeline.context.excerpt import SMALL, Block, show, size_of
from hornet_pipeline.context.locations import files_in
from hornet_pipeline.context.relevance import Focus, defining_files
from hornet_pipeline.context.selection import FEW, MANY, ContextRequest
from hornet_pipeline.languages.tracebacks import without_stack_frames

_EVIDENT_CHARS, _EVIDENT_IN_WHOLE_FILES = 10_000, 7500
_LEAST_EVIDENT_FILE, _MOST_EVIDENT_FILE = 300, 5000


def evident_files(request: ContextRequest) -> list[str]:
    """Those that a failure or a traceback points to, the crashing one first; then those that the goal names."""
    tree, focus = request.tree, request.focus()
    paths = [*focus.lines, *files_in(without_stack_frames(request.wording), tree)]
    paths += defining_files(tree, focus)
    if len(request.permitted) <= FEW:
        paths += request.permitted
    paths += request.reads
    return [path for path in dict.fromkeys(paths) if request.text(path)][:MANY]


def evident_code(request: ContextRequest, paths: list[str], room: int) -> list[Block]:
    """For a model that can look for the rest: small files whole, and of others what is named or pointed to."""
    focus = request.focus()
    room = min(room, _EVIDENT_CHARS)
    found: list[Block] = []
    for index, path in enumerate(paths):
        left = room - size_of(found)
        if found and left < _LEAST_EVIDENT_FILE:
            break
        share = left if index == len(paths) - 1 else left * 2 // 3
        found += _evident_blocks(path, request.text(path) or "", focus, share, size_of(found))
    return found


def _evident_blocks(path: str, text: str, focus: Focus, room: int, used: int) -> list[Block]:
    whole = Block(path, text.removesuffix("\n"))
    small = _MOST_EVIDENT_FILE if used + whole.size <= _EVIDENT_IN_WHOLE_FILES else SMALL
    if whole.size <= min(room, small):
        return [whole]
    return show(path, text, focus, min(room, _MOST_EVIDENT_FILE), needed=False)
