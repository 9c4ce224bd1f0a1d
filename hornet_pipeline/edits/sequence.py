"""A reply's steps followed through the files: diffs become edits, and what is applied already is left out."""

from collections.abc import Sequence
from contextlib import suppress

from hornet_pipeline.edits.actions import Action, Delete, Edit, EditContext, Patch, Replace, ToolUse, Write
from hornet_pipeline.edits.hunks import replacements
from hornet_pipeline.edits.search_replace import is_applied, replaced
from hornet_pipeline.errors import Refused
from hornet_pipeline.source.text import join_lines, shown

Step = Action | Patch


def actions_of(steps: Sequence[Step], context: EditContext) -> list[Action]:
    files = _Files(context)
    writes = [step for step in steps if isinstance(step, Write)]
    actions: list[Action] = []
    skipped = ""
    for step in steps:
        if isinstance(step, ToolUse):
            actions.append(step)
            continue
        edits: Sequence[Edit] = [step] if not isinstance(step, Patch) else []
        if isinstance(step, Patch) and not _only_illustrates(step, writes):
            edits = _edits_of(step, files)
        elif isinstance(step, Replace) and _is_resent(step, files):
            edits = []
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
        self._pending: dict[str, list[Replace]] = {}

    def text(self, path: str) -> str | None:
        """None where there is no file."""
        if path not in self._texts:
            data = self.context.read(path)
            self._texts[path] = None if data is None else shown(path, data)
            if data is not None and self._texts[path] is None:
                raise Refused("binary", path=path)
        for edit in self._pending.pop(path, []):
            # An edit that fails here fails again when it is applied, and is refused then.
            with suppress(Refused):
                text = self._texts[path] or ""
                self._texts[path] = replaced(text, edit) if edit.search.strip() else edit.replacement
        return self._texts[path]

    def original(self, path: str) -> str:
        read = self.context.read_original or self.context.read
        return shown(path, read(path) or b"") or ""

    def follow(self, edit: Edit) -> None:
        if isinstance(edit, Replace):
            self._pending.setdefault(edit.path, []).append(edit)
        elif isinstance(edit, Write) or not edit.name:
            self._texts[edit.path] = edit.body if isinstance(edit, Write) else None
            self._pending.pop(edit.path, None)


def _is_resent(edit: Replace, files: _Files) -> bool:
    text = files.text(edit.path)
    if not text:
        return False
    if not edit.search.strip():
        return text.strip() == edit.replacement.strip()
    return is_applied(edit.search, edit.replacement, text, files.original(edit.path))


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
        is_gone = files.context.read(path) is None and files.original(path)
        return [] if is_gone else [Delete(path)]
    if patch.source is None:
        return [_creation(patch)]
    if patch.source != path and (text := files.text(patch.source)) is not None:
        if files.text(path) is not None:
            raise Refused("exists", path=path)
        changes = replacements(path, text, patch.hunks, files.original(patch.source))
        return [Write(path, text), *changes, Delete(patch.source)]
    text = files.text(path)
    if not (text or "").strip() and patch.hunks and not any(hunk.signed("-") for hunk in patch.hunks):
        is_all_new = not any(line.strip() for hunk in patch.hunks for line in hunk.old)
        if is_all_new:
            return [_creation(patch)]
    if text is None:
        raise Refused("no_file", path=patch.source)
    return replacements(path, text, patch.hunks, files.original(patch.source))


def _creation(patch: Patch) -> Write:
    lines = []
    for hunk in patch.hunks:
        if removed := hunk.signed("-"):
            raise Refused("bad_diff", text="-" + removed[0])
        lines += hunk.new
    return Write(patch.path, join_lines(lines))
