"""Making an attempt of a reply that stands alone: its edits become a source tree, and its tools are used."""

import re
from dataclasses import dataclass, replace
from functools import partial

from hornet_pipeline.checks.permissions import answers_by_path, ask_to_open, brief_diff
from hornet_pipeline.checks.verdict import same_code
from hornet_pipeline.coding import model_commands, notes, tools
from hornet_pipeline.coding.asking import only_thought
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Outcome, PromptContext, SavedReply, ToolResult
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.candidates import add_candidate
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.reading import Reading, not_permitted, read_saved_reply
from hornet_pipeline.coding.session import Session
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.errors import Refusal
from hornet_pipeline.rendering import render
from hornet_pipeline.source.tree import Tree

_IDLE = ("unchanged", "no_edit")
_NEEDS_NOTHING = re.compile(
    r"\b(no|not any)( \w+){0,2} (change|edit|modification|update|action|work|need)s?\b"
    r"|\bnothing (\w+ ){0,2}to (do|change|be|edit|add|fix|update|rename|modify)\b|\bnothing needs\b"
    r"|(\bnot|n\Wt) (\w+ )?(need|necessary|requir)|\bunnecessary\b|\bunchanged\b|\bas (it )?is\b"
    r"|\balready\b|\bis (fine|correct|up to date)\b|^\W*skip|\"actions\": *\[\s*\]",
    re.I,
)
_MOST_PROSE = 1000
"""A longer reply may be a change, put in words."""


@dataclass(frozen=True)
class DirectReplies:
    session: Session
    job: Job
    budget: Budget

    def apply(self, saved: SavedReply) -> None:
        session, assignment, job = self.session, self.job.assignment, self.job
        exchange, shown = job.exchange(saved.origin), job.context_of(saved)
        reply = exchange.reply.samples[saved.sample]
        outcome = job.outcome_of(saved, "thought", "direct")
        if only_thought(reply):
            job.add(outcome)
            return

        reading = read_saved_reply(exchange, saved.sample, assignment)
        if is_idle(assignment, reading):
            reading = self._skip_or_refuse(reading, reply.text, shown)
        refusal = (
            reading.refusal
            or self._refuse_if_out_of_scope(reading, shown)
            or self._refuse_if_over_budget(reading, shown)
        )
        if refusal is None:
            outcome = replace(outcome, tool_calls=reading.deletions, dropped=reading.dropped)
            if reading.tree == job.start and not reading.uses and not assignment.is_planned:
                refusal = Refusal("unchanged")
        if refusal:
            job.add(replace(outcome, kind="refused", refusal=refusal))
            session.note(f"Reply refused: {reminder(refusal, session.settings.protocol)}")
            return

        if reading.outside:
            session.note(f"The scope widens to: {', '.join(reading.outside)}")
        if reading.uses:
            self.use_tools(outcome, reading.tree, reading.uses)
        else:
            add_candidate(session.checker, job, replace(outcome, tree=reading.tree.id))

    def use_tools(self, outcome: Outcome, tree: Tree, uses: tuple[ToolUse, ...]) -> None:
        """If the reply's edits or commands have changed the tree, it is a candidate, unless a question is open."""
        session, assignment, job = self.session, self.job.assignment, self.job
        results = []
        spent = outcome.tool_calls
        room = max(tools.MAX_CHARS, self.budget.limits.context_chars // 4)
        readable = partial(notes.readable, session, job.attempts)
        for index, use in enumerate(uses):
            if not outcome.carried:
                if self.budget.lacks_tools(spent + 1):
                    if use.tool not in QUESTION_TOOLS:
                        results.append(ToolResult(use, render("prompts/tool.j2", case="not_run")))
                    continue
                spent += 1
            session.note(f"{use.tool} {use.argument}")
            if use.tool in QUESTION_TOOLS:
                results.append(ToolResult(use, ""))
            elif use.tool == "RUN":
                label = f"{job.folder.exchanges.at(outcome.id)}:{index}"
                ran = model_commands.run(
                    session.checker, assignment, tree, use.argument, label, room * 2 // 3
                )
                results.append(ToolResult(use, ran.text, ran.left_out))
                tree = ran.tree
            else:
                results.append(ToolResult(use, tools.use(use, tree, readable, room)))
        is_changed = tree.id not in (outcome.tree, job.start.id)
        outcome = replace(outcome, tree=tree.id, tool_results=tuple(results), tool_calls=spent)
        if is_changed and not any(result.use.tool in QUESTION_TOOLS for result in results):
            add_candidate(session.checker, job, outcome)
        else:
            job.add(replace(outcome, kind="looked"))

    def _skip_or_refuse(self, reading: Reading, text: str, shown: PromptContext) -> Reading:
        """A plan can name a file that needs no change. Its cell is then skipped: it comes to the starting tree."""
        assignment, start = self.job.assignment, self.job.assignment.start
        prose = text.partition("```")[0]
        said_so = len(prose) <= _MOST_PROSE and bool(_NEEDS_NOTHING.search(prose))
        if said_so:
            self.session.checker.do_without(shown.offered)
        if not assignment.is_planned or start.id not in (shown.base, reading.tree.id):
            return reading
        if not self.job.candidate_with(start.id) and (said_so or self._is_as_good_as_said(reading)):
            self.session.note(f"The model finds nothing to change for cell {assignment.cell.id}.")
            return Reading(start)
        return Reading(reading.tree, refusal=reading.refusal or Refusal("unchanged"))

    def _is_as_good_as_said(self, reading: Reading) -> bool:
        """A small model may only chat, or copy the very bug that a check shows. It is told so once."""
        assignment, criteria = self.job.assignment, self.job.assignment.criteria
        if self._has_refused(*_IDLE):
            return not assignment.start.lacking(assignment.own_files)
        if reading.refusal and reading.refusal.kind == "no_edit":
            return False
        failed = criteria.acceptance.failed_before
        return criteria.final or not any(check.id in failed for check in criteria.checks)

    def _refuse_if_out_of_scope(self, reading: Reading, shown: PromptContext) -> Refusal | None:
        """A protected file is a question for the user."""
        run, scope = self.session.run, self.job.assignment.scope
        blocked = [path for path in reading.outside if not scope.allows(path, reading.tree)]
        for path in blocked:
            if not scope.is_protected(path):
                is_denied = path in answers_by_path(run)
                return not_permitted(path, shown, may_request=not is_denied)
        for path in blocked:
            change = brief_diff(reading.tree.at(shown.base), reading.tree, path)
            why = f"The model's reply changes {path}, {scope.why_protected(path)}:\n{change}"
            if not ask_to_open(run, [path], why):
                return not_permitted(path, shown)
        return None

    def _refuse_if_over_budget(self, reading: Reading, shown: PromptContext) -> Refusal | None:
        only_uses_tools = bool(reading.uses) and reading.tree.id == shown.base
        needed = reading.deletions + only_uses_tools
        shortage = self.budget.lacks_tools(needed) if needed else None
        if shortage is None:
            return None
        if self._has_refused("no_tools"):  # the model was told, so this reply waits for a higher limit
            cell = self.job.assignment.cell
            raise shortage.error(
                f"Cell {cell.id} has used its operations. To go on: hornet resume {shortage.flags}"
            )
        return Refusal("no_tools")

    def _has_refused(self, *kinds: str) -> bool:
        refusals = (attempt.outcome.refusal for attempt in self.job.attempts)
        return any(refusal and refusal.kind in kinds for refusal in refusals)


def is_idle(assignment: Assignment, reading: Reading) -> bool:
    """Whether the reply leaves the cell as it began.

    A comment such as "# Fine." counts as no change only in a file that the goal does not ask for, and only while
    a failing example or test shows that code must change. Anywhere else, the comment may be the work.
    """
    if reading.refusal:
        return reading.refusal.kind in _IDLE
    if reading.uses:
        return False
    if reading.tree == assignment.start:
        return True
    acceptance = assignment.criteria.acceptance
    failing = [check for check in acceptance.checks if check.id in acceptance.failed_before]
    asked_for = {each.path for each in assignment.criteria.deliverables if not each.is_planned}
    return (
        any(check.kind in ("example", "test") for check in failing)
        and asked_for.isdisjoint(reading.tree.changed_from(assignment.start))
        and same_code(assignment.start, reading.tree)
    )
