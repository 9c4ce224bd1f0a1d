"""What a saved reply comes to, read against the tree that its request showed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from hornet_pipeline.coding.attempts import Exchange, PromptContext
from hornet_pipeline.coding.prefill import with_its_block_closed
from hornet_pipeline.edits.actions import Delete, DroppedLines, EditContext, ToolUse
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.edits.reply_paths import is_inside
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.refusals import Refusal
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree

_PLACEHOLDERS = ("path", "text", "folder", "command", "question")
"""The system prompt's own words, which a small model may repeat beside its edit."""
_MOST_FILES_OUTSIDE = 50


@dataclass(frozen=True)
class Reading:
    """What a reply comes to: a refusal, or else an edited tree and tools to use on it."""

    tree: Tree
    refusal: Refusal | None = None
    uses: tuple[ToolUse, ...] = ()
    outside: tuple[str, ...] = ()
    """Files that it changes, and that the scope does not name."""
    deletions: int = 0
    """They cost as much of the budget as tools do."""
    dropped: tuple[DroppedLines, ...] = ()


def read_saved_reply(
    exchange: Exchange, sample: int, start: Tree, scope: Scope, goal: str, can_write: Callable[[str], bool]
) -> Reading:
    """A file outside the scope is let in only once the reply has plainly named it.

    A vague name or an unlabelled block therefore still goes to a file that the prompt offered.
    """
    shown = exchange.context
    assert shown
    base = start.at(shown.base)
    if exchange.reply.finish == "enough" and not exchange.request.opening:
        return Reading(base, refusal=Refusal("copy", {"offered": list(shown.offered)}))
    reply = exchange.reply.samples[sample]
    if exchange.request.stop and shown.is_stub and reply.finish == "stop":
        reply = replace(reply, text=with_its_block_closed(exchange.request.opening, reply.text))
    let_in: list[str] = []

    def permits(path: str) -> bool:
        if not (path in let_in or scope.permits(path)) or not base.can_hold(path):
            return False
        return base.entry(path) is not None or path in scope.files or can_write(path)

    existing = {path for path in (*scope.named(base), *shown.offered) if base.entry(path)}
    excerpted = frozenset(existing - set(shown.whole))
    context = EditContext(base.read, permits, shown.offered, excerpted, goal, start.read)
    while True:
        reading = _read(reply, shown.protocol, base, context)
        refusal = reading.refusal
        if refusal is None:
            changed = reading.tree.changed_from(base) if let_in else ()
            return replace(reading, outside=tuple(path for path in let_in if path in changed))
        path = refusal.facts.get("path", "")
        is_new_to_us = (
            refusal.kind == "not_permitted" and path not in let_in and len(let_in) < _MOST_FILES_OUTSIDE
        )
        if is_new_to_us and is_inside(path) and scope.could_open(path):
            let_in.append(path)
        elif path in let_in and not scope.can_widen and not scope.is_protected(path):
            # There is no use in mending an edit to this file.
            return Reading(base, refusal=not_permitted(path, shown))
        else:
            return reading


def not_permitted(path: str, shown: PromptContext, may_request: bool = False) -> Refusal:
    return Refusal(
        "not_permitted", {"path": path, "offered": list(shown.offered), "may_request": may_request}
    )


def _read(reply: Reply, protocol: str, base: Tree, context: EditContext) -> Reading:
    actions = read_reply(reply, protocol, context)
    if isinstance(actions, Refusal):
        return Reading(base, refusal=actions)
    edits = [action for action in actions if not isinstance(action, ToolUse)]
    uses = tuple(dict.fromkeys(action for action in actions if isinstance(action, ToolUse)))
    if not edits:
        return Reading(base, uses=uses)
    dropped: list[DroppedLines] = []
    files = apply_edits(edits, replace(context, note_dropped=dropped.append))
    if isinstance(files, Refusal):
        return Reading(base, refusal=files)
    return Reading(
        base.with_files(files),
        uses=tuple(use for use in uses if use.argument.rstrip(".") not in _PLACEHOLDERS),
        deletions=sum(isinstance(edit, Delete) for edit in edits),
        dropped=tuple(dropped),
    )
