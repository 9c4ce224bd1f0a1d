"""Carrying out one reply of an agent. Its outcome is saved whole, or the turn is carried out again."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.environment.locks import with_old_locks
from hornet_pipeline.checks.permissions import answers_by_path, ask_to_open, brief_diff
from hornet_pipeline.coding import model_commands, notes
from hornet_pipeline.coding.agent import read_tools
from hornet_pipeline.coding.agent.calls import Call, read_calls
from hornet_pipeline.coding.agent.read_tools import say
from hornet_pipeline.coding.asking import only_thought
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import CallResult, SavedReply
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.candidates import add_candidate
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.user_questions import request_text
from hornet_pipeline.edits.actions import Delete, Edit, EditContext, Replace, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.protocols import diff_blocks
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.replies import actions_of
from hornet_pipeline.edits.reply_paths import is_inside, permitted
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.rendering import render
from hornet_pipeline.source.scope import matching
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_DIFF = ".hornet/diff"
_EDITING = ("edit", "write_file", "delete", "apply_patch")
_LOOKING = ("read_file", "search", "list_files")
_SUBJECTS = ("command", "pattern", "path", "question", "summary", "why")
_LEAST_RESULT = 400
_NO_CHANGE_MEANT = ("unchanged", "no_file")
"""After these refusals, no edit to a file of the project has gone missing."""
_MOST_FILES_A_QUESTION = 60


def explain(refusal: Refusal, protocol: str) -> str:
    return words(
        render("prompts/agent/refusal.j2", kind=refusal.kind, facts=refusal.facts, protocol=protocol)
    )


class AgentTurn:
    def __init__(self, session: Session, job: Job, budget: Budget, saved: SavedReply) -> None:
        exchange, context = job.exchange(saved.origin), job.context_of(saved)
        assert context.conversation
        self.session, self.assignment, self.job, self.budget = session, job.assignment, job, budget
        self.reply = exchange.reply.samples[saved.sample]
        self.protocol = context.protocol
        self.shown = exchange.request.prompt
        self.copy = _WorkingCopy(session.checker, job.assignment, job.start.at(context.base))
        self.outcome = replace(job.outcome_of(saved, "worked", "agent"), hints=context.conversation.hints)
        self.room_a_call = context.conversation.room // 5
        self.room_left = context.conversation.room * 2 // 5
        self.has_failed = False

    def carry_out(self) -> None:
        session, job = self.session, self.job
        if only_thought(self.reply):
            job.add(replace(self.outcome, kind="thought"))
            return
        try:
            calls = read_calls(self.reply, self.copy.context)
        except Refused as refused:
            session.note(f"Reply refused: {explain(refused.refusal, self.protocol)}")
            job.add(replace(self.outcome, kind="refused", refusal=refused.refusal))
            return
        results = {}
        # Whatever its place among the calls, an ending comes last.
        for index, call in sorted(enumerate(calls), key=lambda pair: pair[1].tool in ("finish", "give_up")):
            results[index] = self._result(call, index)
            self.room_left -= len(results[index].result)
        self.copy.ask_for_files()
        tree, before = self.copy.tree, job.start.at(self.outcome.tree)
        widened = []
        for path in tree.changed_from(before):
            if not self.assignment.scope.permits(path) and before.entry(path) == job.start.entry(path):
                widened.append(path)
        if widened:
            session.note(f"The scope widens to: {', '.join(widened)}")
        outcome = replace(
            self.outcome, tree=tree.id, calls=tuple(results[index] for index in sorted(results))
        )
        if outcome.kind == "candidate":
            add_candidate(session.checker, job, outcome)
        else:
            job.add(outcome)

    def _result(self, call: Call, index: int) -> CallResult:
        key = fingerprint(call.tool, call.arguments, call.edits, self.copy.tree.id)[:16]
        result = CallResult(call.tool, _subject(call), "", key, call.id)
        self.session.note(f"{call.tool} {words(result.subject)[:200]}")
        try:
            if call.refusal:
                raise Refused(call.refusal.kind, **call.refusal.facts)
            if call.tool == "run":
                ran = self._run(call, index)
                return replace(result, result=ran.text, left_out=ran.left_out)
            return replace(result, result=self._use(call))
        except Refused as refused:
            refusal = refused.refusal
            self.has_failed = True
            text = explain(refusal, self.protocol)
            self.session.note(f"Refused: {text}")
            is_lost = (
                call.tool in _EDITING and "path" in refusal.facts and refusal.kind not in _NO_CHANGE_MEANT
            )
            return replace(result, result=text, left_out=(refusal.facts["path"],) if is_lost else ())

    def _use(self, call: Call) -> str:
        if call.tool in _EDITING:
            return self.copy.edit(call)
        if call.tool in _LOOKING:
            text = self._look(call)
            return say("shown_above") if len(text) > _LEAST_RESULT and text in self.shown else text
        if call.tool == "request_file":
            return self.copy.request(call)
        if call.tool == "ask":
            question = call.text("question")
            self.copy.ask_for_files()
            answer = self.session.run.questions.ask(notes.ASKED + words(question), question)
            self.has_failed = True  # the model must see the answer before it can finish
            return say("answered", answer=answer)
        if call.tool == "finish":
            return self._finish()
        if call.tool == "give_up":
            self.outcome = replace(self.outcome, kind="gave_up")
            return say("gave_up")
        raise Refused("unknown_action", action=call.tool)

    def _look(self, call: Call) -> str:
        tree, room = self.copy.tree, self._take_room()
        if call.tool == "search":
            path = self.copy.path(call.text("path") if call.given("path") else ".")
            return read_tools.search(tree, call.text("pattern"), path, room)
        if call.tool == "list_files":
            path = self.copy.path(call.text("path", call.given("pattern") or "."))
            return read_tools.list_files(tree, path, room)
        first, last, count = call.number("start_line"), call.number("end_line"), call.number("limit")
        if count and not last:
            last = (first or 1) + count - 1
        return read_tools.read_file(tree, self.copy.path(call.text("path")), first, last, room, self._note)

    def _note(self, name: str) -> str | None:
        if name == _DIFF:
            tree = self.copy.tree
            return tree.store.patch(self.job.start.id, with_old_locks(self.job.start, tree).id).decode(
                errors="replace"
            )
        return notes.readable(self.session, self.job.attempts).get(name)

    def _run(self, call: Call, index: int) -> model_commands.Ran:
        line, room = call.text("command"), self._take_room()
        self.copy.ask_for_files()  # a command is held to the scope, which these widen
        label = f"{self.outcome.origin}:{self.outcome.sample}:{index}"
        ran = model_commands.run(self.session.checker, self.assignment, self.copy.tree, line, label, room)
        self.copy.tree = ran.tree
        self.has_failed = self.has_failed or ran.has_failed
        return ran

    def _take_room(self) -> int:
        """Counts one operation, and gives the characters that its result may have."""
        spent = self.outcome.tool_calls + 1
        if self.budget.lacks_tools(spent):
            raise Refused("no_tools")
        self.outcome = replace(self.outcome, tool_calls=spent)
        return max(_LEAST_RESULT, min(self.room_a_call, self.room_left))

    def _finish(self) -> str:
        """The result is empty when there is a candidate, since the verdict takes its place."""
        if self.has_failed:
            return say("not_finished")
        if self.copy.tree == self.job.start and not self.assignment.is_planned:
            return say("nothing_changed")
        self.outcome = replace(self.outcome, kind="candidate")
        return ""


def _subject(call: Call) -> str:
    if call.edits:
        return ", ".join(dict.fromkeys(edit.path for edit in call.edits))
    names = ("path",) if call.tool in _EDITING else _SUBJECTS
    for value in (*map(call.given, names), call.arguments.get("argument")):
        if value:
            return str(value)[:2000]
    return ""


class _WorkingCopy:
    """The source tree during one turn.

    Edits of files that need the user's leave are made for now, and `ask_for_files` raises one question.
    """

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
        """After a new question, the turn is carried out again."""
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
