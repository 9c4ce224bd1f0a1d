"""The agent's source tree during one turn, and the edits that change it."""

import posixpath
from collections.abc import Sequence
from functools import partial

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.permissions import answers_by_path, ask_to_open, brief_diff
from hornet_pipeline.coding.agent.calls import Call
from hornet_pipeline.coding.agent.read_tools import say
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.user_questions import request_text
from hornet_pipeline.edits.actions import Delete, Edit, EditContext, Replace, ToolUse, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.protocols import diff_blocks
from hornet_pipeline.edits.reply_paths import is_inside, permitted
from hornet_pipeline.edits.sequence import actions_of
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.source.scope import matching
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_MOST_FILES_A_QUESTION = 60


class WorkingCopy:
    """Edits of files that need the user's leave are made for now, and `ask_for_files` raises one question."""

    def __init__(self, checker: Checker, assignment: Assignment, tree: Tree) -> None:
        self.checker = checker
        self.assignment = assignment
        self.tree = tree
        self._answers = answers_by_path(checker.run)
        self._wanted: dict[str, str] = {}
        """Files that the user must be asked about, each with the reason."""

    @property
    def context(self) -> EditContext:
        assignment = self.assignment
        return EditContext(
            self.tree.read,
            partial(assignment.may_write, self.tree),
            (),
            intent=assignment.criteria.intent,
            read_original=assignment.start.read,
        )

    def path(self, given: str) -> str:
        """Commands show the project at the user's own path, or at /project, so a model may name it so."""
        path = posixpath.normpath(given.strip().replace("\\", "/") or ".")
        for root in (self.checker.source.as_posix(), "/project"):
            if f"{path}/".startswith(f"{root}/"):
                return path[len(root) + 1 :] or "."
        return "." if path == "/" else path

    def edit(self, call: Call) -> str:
        """Raises Refused, and then nothing has changed."""
        edits = call.edits or self._edits_of(call)
        context, before = self.context, self.tree
        files = apply_edits(self._as_meant(edits), context)
        if isinstance(files, Refusal):
            raise Refused(files.kind, **files.facts)
        if not files:
            raise Refused("unchanged")
        after = before.with_files(files)
        start, scope = self.assignment.start, self.assignment.scope
        changed = [path for path in files if after.entry(path) != start.entry(path)]
        blocked = [path for path in changed if not scope.allows(path, after)]
        for path in blocked:
            if path in self._answers or not scope.is_protected(path):
                raise Refused("not_permitted", path=path, offered=[], may_request=path not in self._answers)
        for path in blocked:
            change = brief_diff(start, after, path)
            self._wanted[path] = f"The model changes {path}, {scope.why_protected(path)}:\n{change}"
        self.tree = after
        return say("edited", changes=after.changes_from(before), merged=_merged(edits, after))

    def request(self, call: Call) -> str:
        """A folder or a glob stands for the files in it."""
        given = call.given("path")
        names = given if isinstance(given, list) else call.text("path").replace("\n", ",").split(",")
        paths: list[str] = []
        for name in (self.path(str(name).strip(" `")) for name in names):
            if is_inside(name):
                paths += [name] if self.tree.entry(name) else matching(self.tree, name) or [name]
        unasked = [
            path for path in paths if path not in self._answers and self.assignment.needs_permission(path)
        ]
        if len(unasked) > _MOST_FILES_A_QUESTION or not paths:
            raise Refused("vague_request", most=_MOST_FILES_A_QUESTION)
        self._wanted |= dict.fromkeys(unasked, request_text(unasked, call.text("why", "")))
        is_open = {path: self.assignment.may_change(path) for path in paths}
        return say("requested", is_open=is_open)

    def ask_for_files(self) -> None:
        """Stops the run until the user has answered. The turn is then carried out again."""
        if self._wanted:
            ask_to_open(self.checker.run, list(self._wanted), "\n".join(dict.fromkeys(self._wanted.values())))

    def _edits_of(self, call: Call) -> Sequence[Edit]:
        context = self.context
        if call.tool == "apply_patch":
            label = self.path(call.text("path")) if call.given("path") else None
            patches = diff_blocks.read_diff(split_lines(call.text("patch")), label, (), context)
            return [action for action in actions_of(patches, context) if not isinstance(action, ToolUse)]
        path = permitted(self.path(call.text("path")), context)
        if call.tool == "write_file":
            return [Write(path, call.text("content"))]
        if call.tool == "delete":
            return [Delete(path, call.text("name") if call.given("name") else None)]
        old, new = call.text("old_string"), call.text("new_string")
        text = self.tree.text(path) or ""
        if call.switch("replace_all") and old and old in text:
            return [Replace(path, text, text.replace(old, new))]
        if old.strip() and text.count(old) == 1:
            # From the start of its line, so that it is not taken for a line that has lost its indentation.
            lead = text[: text.index(old)].rpartition("\n")[2]
            return [Replace(path, lead + old, lead + new)]
        return [Replace(path, old, new)]

    def _as_meant(self, edits: Sequence[Edit]) -> list[Edit]:
        """A file of the agent's own making is replaced whole by a write. Nothing of the user's can be lost in it."""
        found: list[Edit] = []
        for edit in edits:
            is_own = self.tree.entry(edit.path) and not self.assignment.start.entry(edit.path)
            if isinstance(edit, Write) and is_own and Delete(edit.path) not in found:
                found.append(Delete(edit.path))
            found.append(edit)
        return found


def _merged(edits: Sequence[Edit], tree: Tree) -> list[str]:
    """Files that a write has not left as it was sent."""
    found = []
    for edit in edits:
        if isinstance(edit, Write) and (tree.text(edit.path) or "").split() != edit.body.split():
            found.append(edit.path)
    return found
