"""Carrying out one reply of an agent. Its outcome is saved whole, or the turn is carried out again."""

from dataclasses import replace

from hornet_pipeline.coding import model_commands, notes
from hornet_pipeline.coding.agent import read_tools
from hornet_pipeline.coding.agent.calls import Call, read_calls
from hornet_pipeline.coding.agent.read_tools import say
from hornet_pipeline.coding.agent.working_copy import WorkingCopy
from hornet_pipeline.coding.asking import only_thought
from hornet_pipeline.coding.attempts import CallResult, SavedReply
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.candidates import add_candidate
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.session import Session
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.rendering import render

DIFF = ".hornet/diff"
_EDITING = ("edit", "write_file", "delete", "apply_patch")
_LOOKING = ("read_file", "search", "list_files")
_SUBJECTS = ("command", "pattern", "path", "question", "summary", "why")
_LEAST_RESULT = 400
_NO_CHANGE_MEANT = ("unchanged", "no_file")
"""After these refusals, no edit to a file of the project has gone missing."""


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
        self.copy = WorkingCopy(session.checker, job.assignment, job.start.at(context.base))
        self.outcome = replace(job.outcome_of(saved, "worked", "agent"), hints=context.conversation.hints)
        self.room_a_call = context.conversation.room // 5
        self.room_left = context.conversation.room * 2 // 5
        self.has_failed = False

    def carry_out(self) -> None:
        session, assignment, job = self.session, self.assignment, self.job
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
            if not assignment.scope.permits(path) and before.entry(path) == job.start.entry(path):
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
        if name == DIFF:
            tree = self.copy.tree
            return tree.store.patch(self.job.start.id, tree.id).decode(errors="replace")
        return notes.readable(self.session, self.job.attempts).get(name)

    def _run(self, call: Call, index: int) -> model_commands.Ran:
        line, room = call.text("command"), self._take_room()
        self.copy.ask_for_files()  # no command may see an edit that the user could still deny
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
