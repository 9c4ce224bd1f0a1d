"""From a model's reply to the actions that it means: diffs become edits, and what is applied already is left out."""

from collections.abc import Sequence
from contextlib import suppress

from hornet_pipeline.edits.actions import Action, Delete, Edit, EditContext, Patch, Replace, Step, Write
from hornet_pipeline.edits.hunks import replacements
from hornet_pipeline.edits.protocols import structured_protocol, text_protocol
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.search_replace import is_applied, replaced
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import join_lines, shown, with_lf

MAX_REPLY_CHARS = 2_000_000


def read_reply(reply: Reply, protocol: str, context: EditContext) -> tuple[Action, ...] | Refusal:
    if reply.malformed:
        return Refusal("malformed_call", {"complaint": reply.malformed})
    if reply.finish in ("length", "cut"):
        return Refusal("cut_off")
    if len(reply.text) + sum(len(call.arguments) for call in reply.tool_calls) > MAX_REPLY_CHARS:
        return Refusal("too_big")
    text = with_lf(reply.text).removeprefix("\ufeff")
    try:
        steps = structured_protocol.read_calls(reply.tool_calls, context)
        if not steps and protocol != "text":
            steps = structured_protocol.read_json(text, context)
        steps = steps or text_protocol.read_text(text, context)
        return tuple(actions_of(steps, context)) or Refusal("no_edit")
    except Refused as refused:
        return refused.refusal
    except RecursionError:
        return Refusal("too_big")


def reminder(refusal: Refusal, protocol: str) -> str:
    """One line that tells the model what went wrong and what to send instead."""
    text = render("prompts/refusal.j2", kind=refusal.kind, facts=refusal.facts, protocol=protocol)
    return " ".join(text.split())


def actions_of(steps: Sequence[Step], context: EditContext) -> list[Action]:
    files = _Files(context)
    writes = [step for step in steps if isinstance(step, Write)]
    actions: list[Action] = []
    skipped = ""
    for step in steps:
        if isinstance(step, ToolUse):
            actions.append(step)
            continue
        if isinstance(step, Patch):
            edits = [] if _only_illustrates(step, writes) else _edits_of(step, files)
        else:
            edits = [] if _is_resent(step, files) else [step]
        if not edits:
            skipped = step.path
        for edit in edits:
            files.follow(edit)
        actions += edits
    if skipped and all(isinstance(action, ToolUse) for action in actions):
        # The reply is still an edit, one that changes nothing.
        text = files.text(skipped)
        if text is None:
            raise Refused("unchanged")
        actions.append(Replace(skipped, text, text))
    return actions


class _Files:
    """The text of each file after the edits so far."""

    def __init__(self, context: EditContext) -> None:
        self.context = context
        self._texts: dict[str, str | None] = {}

    def text(self, path: str) -> str | None:
        """None where there is no file."""
        if path not in self._texts:
            data = self.context.read(path)
            self._texts[path] = None if data is None else shown(path, data)
            if data is not None and self._texts[path] is None:
                raise Refused("binary", path=path)
        return self._texts[path]

    def follow(self, edit: Edit) -> None:
        if isinstance(edit, Write):
            self._texts[edit.path] = edit.body
        elif isinstance(edit, Replace):
            text = self.text(edit.path) or ""
            # An edit that fails here fails again when it is applied, and is refused then.
            with suppress(Refused):
                self._texts[edit.path] = replaced(text, edit) if edit.search.strip() else edit.replacement
        elif not edit.name:
            self._texts[edit.path] = None


def _is_resent(edit: Edit, files: _Files) -> bool:
    if not isinstance(edit, Replace) or not (text := files.text(edit.path)):
        return False
    if not edit.search.strip():
        return text.strip() == edit.replacement.strip()
    return is_applied(edit.search, edit.replacement, text, files.context.original_text(edit.path))


def _only_illustrates(patch: Patch, writes: Sequence[Write]) -> bool:
    """Whether the reply also gives the file, and the diff just shows what changed in it."""
    for write in writes:
        if write.path == patch.source == patch.target:
            written = {line.strip() for line in write.body.split("\n")}
            added = [line.strip() for hunk in patch.hunks for line in hunk.signed("+")]
            return written.issuperset(added) and bool(added)
    return False


def _edits_of(patch: Patch, files: _Files) -> Sequence[Edit]:
    path = patch.path
    if patch.target is None:
        is_gone = files.context.read(path) is None and files.context.original_text(path)
        return [] if is_gone else [Delete(path)]
    if patch.source is None:
        return [_creation(patch)]
    original = files.context.original_text(patch.source)
    if patch.source != path and (text := files.text(patch.source)) is not None:
        if files.text(path) is not None:
            raise Refused("exists", path=path)
        return [Write(path, text), *replacements(path, text, patch.hunks, original), Delete(patch.source)]
    text = files.text(path)
    quotes_lines = any(hunk.signed("-") or "".join(hunk.old).strip() for hunk in patch.hunks)
    if patch.hunks and not quotes_lines and not (text or "").strip():
        return [_creation(patch)]
    if text is None:
        raise Refused("no_file", path=patch.source)
    return replacements(path, text, patch.hunks, original)


def _creation(patch: Patch) -> Write:
    lines = []
    for hunk in patch.hunks:
        if removed := hunk.signed("-"):
            raise Refused("bad_diff", text="-" + removed[0])
        lines += hunk.new
    return Write(patch.path, join_lines(lines))
