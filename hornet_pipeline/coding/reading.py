"""What a saved reply comes to, read against the tree that its request showed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from hornet_pipeline.coding.attempts import Exchange, PromptContext
from hornet_pipeline.edits.actions import Delete, EditContext, ToolUse
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.edits.reply_paths import is_inside
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.refusals import Refusal
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree

MAX_TOOLS_A_REPLY = 4
_MOST_FILES_OUTSIDE = 50


@dataclass(frozen=True)
class Reading:
    """What a reply comes to: a refusal, tools to use, or else an edited tree."""

    tree: Tree
    refusal: Refusal | None = None
    uses: tuple[ToolUse, ...] = ()
    outside: tuple[str, ...] = ()
    """Files that it changes, and that the scope does not name."""
    tool_calls: int = 0
    """What it costs of the budget for tools."""


def read_saved_reply(
    exchange: Exchange, sample: int, start: Tree, scope: Scope, goal: str, can_write: Callable[[str], bool]
) -> Reading:
    """A file outside the scope is let in only once the reply has plainly named it.

    A vague name or an unlabelled block therefore still goes to a file that the prompt offered.
    """
    shown = exchange.context
    assert shown
    base = start.at(shown.base)
    let_in: list[str] = []

    def permits(path: str) -> bool:
        if not (path in let_in or scope.permits(path)) or not base.can_hold(path):
            return False
        return base.entry(path) is not None or path in scope.files or can_write(path)

    existing = {path for path in (*scope.named(base), *shown.offered) if base.entry(path)}
    excerpted = frozenset(existing - set(shown.whole))
    context = EditContext(base.read, permits, shown.offered, excerpted, goal, start.read)
    while True:
        reading = _read(exchange.reply.samples[sample], shown.protocol, base, context)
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
    if not edits:
        asked = dict.fromkeys(action for action in actions if isinstance(action, ToolUse))
        uses = tuple(asked)[:MAX_TOOLS_A_REPLY]
        return Reading(base, uses=uses, tool_calls=len(uses))
    files = apply_edits(edits, context)
    if isinstance(files, Refusal):
        return Reading(base, refusal=files)
    return Reading(base.with_files(files), tool_calls=sum(isinstance(edit, Delete) for edit in edits))
