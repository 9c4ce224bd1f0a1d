"""A request that stands alone, rebuilt from the evidence each time: stable text first, the latest failure last."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hornet_pipeline.checks.concerns.missing import describe
from hornet_pipeline.checks.environment.locks import without_locks
from hornet_pipeline.checks.failures import with_more_output
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import Attempt, PromptContext
from hornet_pipeline.coding.briefing import context_request, failing_output
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.guidance import guidance
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.notes import ShownResult, fitting
from hornet_pipeline.coding.prefill import (
    AFTER_THE_CODE,
    function_named,
    is_a_copy,
    is_over,
    opening_of,
    prefill_for,
)
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.strategy import Ask
from hornet_pipeline.coding.user_questions import file_permissions
from hornet_pipeline.concerns import MENDABLE, sum_up
from hornet_pipeline.context import check_output
from hornet_pipeline.context.excerpt import Block, size_of
from hornet_pipeline.context.locations import changed_places
from hornet_pipeline.context.selection import ContextRequest, PromptFiles, are_small, gather
from hornet_pipeline.edits.protocols import structured_protocol
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.tree import Tree

RETYPABLE = 1200
"""Up to this many characters of code, a reply may as well give whole files."""
LEAST_CODE = 600
_LEAST_SAMPLE_TOKENS = 160
_MOST_HINTED_FILES = 6
_STRAYED = ("copy", "no_edit", "no_path")
_REMOVES = re.compile(r"\b(remov|renam|delet|drop|mov(e|ing)\b|split|merg|inlin)", re.IGNORECASE)


@dataclass(frozen=True)
class Allowance:
    """How much a prompt may hold of each part that can grow."""

    checks: int
    earlier: int
    answers: int
    failure_chars: int
    names: int
    guidance_chars: int


def _allowances(limit: int) -> tuple[Allowance, ...]:
    """From the most generous to the least."""
    failure_chars = max(1500, min(limit // 4, check_output.MOST_CHARS))
    return (
        Allowance(12, 2, 8, failure_chars, 8, 6000),
        Allowance(3, 0, 2, max(400, failure_chars // 4), 2, 1500),
        Allowance(0, 0, 0, 150, 0, 500),
    )


def compose(session: Session, job: Job, budget: Budget, step: Ask, limit: int) -> Prompt:
    """Within `limit`, unless the goal and a little code cannot be."""
    for allowance in _allowances(limit):
        draft = _Draft(session, job, budget, step, allowance)
        prompt = draft.prompt(PromptFiles(), [])
        if prompt.size <= limit * 2 // 3:
            break
    room = limit - prompt.size
    while room > 0:
        files, results = draft.files_and_results(room)
        prompt = draft.prompt(files, results)
        if prompt.size < limit and (files.editable or files.new or room > LEAST_CODE):
            prefilled = draft.with_prefill(prompt, files)
            if not prefilled.opening:
                prefilled = draft.with_path(prompt, files, results)
            return prefilled if prefilled.size <= limit else prompt
        room -= max(prompt.size - limit, room // 10 + 1)
    return draft.prompt(gather(draft.wanted, LEAST_CODE), [])


def _asks_to_remove(assignment: Assignment) -> bool:
    """Only whether to tell the model how. "Remove dead code" needs that, though its intent names nothing."""
    wording = f"{assignment.goal.text} {assignment.cell.task}"
    return bool(assignment.criteria.intent.may_remove or _REMOVES.search(wording))


def _hinted_files(hints: list[str], tree: Tree) -> list[str]:
    """The files that hints name, the newest hint's first."""
    found = []
    for hint in reversed(hints):
        for word in re.findall(r"[\w./-]*\w", hint.replace("\\", "/")):
            name = word.removeprefix("./")
            if tree.entry(name):
                found.append(name)
            elif "." in name and len(paths := tree.ending((f"/{name}",))) == 1:
                found += paths
    return list(dict.fromkeys(found))[:_MOST_HINTED_FILES]


def _last(items: list[Any], count: int) -> list[Any]:
    return items[max(0, len(items) - count) :]


class _Draft:
    """All that a request could show, from which prompts of several sizes are tried."""

    def __init__(self, session: Session, job: Job, budget: Budget, step: Ask, allowance: Allowance) -> None:
        assignment = job.assignment
        self.session, self.assignment, self.job, self.budget = session, assignment, job, budget
        self.step = step
        self.allowance = allowance
        self.protocol = session.settings.protocol
        parent = job.attempt(step.parent)
        self.repairing = parent if parent and parent.verdict else None
        self.base = job.tree_of(parent)
        self.failure = self._failure(allowance.failure_chars)
        self.reported: list[str] = []
        """The output of the checks that fail before any change."""
        if self.repairing is None and self.base == job.start:
            # What a few lines in full view return needs no saying.
            with_values = not are_small(self.base, assignment.own_files)
            room = allowance.failure_chars - len(self.failure)
            self.reported = failing_output(session.checker, job, room, with_values=with_values)
        self.permissions = file_permissions(session.run, job)
        hints = [hint.text for hint in session.run.hints.taken()]
        self.wanted = self._wanted_context(hints)
        # No plan has read feedback or a hint, and "a clearer name" does not say that the old one goes.
        self.removes = _asks_to_remove(assignment) or assignment.goal.is_feedback or bool(hints)
        self.refusal = job.attempts[-1].outcome.refusal if job.attempts and step.samples == 1 else None
        self.may_look = budget.lacks_tools() is None
        self.answers = notes.answers(session)
        self.guidance = guidance(session, job, allowance.guidance_chars)

    def files_and_results(self, room: int) -> tuple[PromptFiles, list[ShownResult]]:
        """The tools' results may claim half the room, and get all that the files leave."""
        results = notes.tool_results(self.session, self.job.attempts, self.base)
        claimed = sum(result.size for result in fitting(results, room // 2))
        files = gather(self.wanted, room - claimed)
        whole = [block.path for block in (*files.editable, *files.read_only) if not block.lines]
        return files, fitting(results, room - files.size, whole)

    def prompt(self, files: PromptFiles, results: list[ShownResult], is_started: bool = False) -> Prompt:
        has_excerpts = any(block.lines for block in files.editable)
        is_large = has_excerpts or size_of(files.editable) > RETYPABLE
        facts = self._facts() | {
            "prompt_files": files,
            "unshown": files.unshown[: self.allowance.names],
            "seen": results,
            "large": is_large,
            "is_started": is_started,
            "may_look": self.may_look and not is_started,
        }
        messages = system_and_user(
            render("prompts/coder_system.j2", **facts), render("prompts/coder.j2", **facts)
        )
        prompt = Prompt(messages, context=self._context(files, results))
        # A file that may be added to must be typed out first, so only other code counts as a copy.
        closed = [block for block in files.read_only if not self.assignment.scope.permits(block.path)]
        if closed and not self.assignment.deliverable_files:
            prompt = replace(prompt, enough=partial(is_a_copy, closed))
        if self.protocol == "json":
            return replace(prompt, schema=structured_protocol.schema())
        if self.protocol == "native":
            return replace(prompt, tools=self._tools(is_large))
        return prompt

    def with_prefill(self, prompt: Prompt, files: PromptFiles) -> Prompt:
        """`prompt` with the start of the reply, where that applies."""
        assignment, job = self.assignment, self.job
        has_looked = any(attempt.outcome.tool_results for attempt in job.attempts)
        may_ask_for_more = self.answers or self.guidance  # than one function's body
        if self.protocol != "text" or has_looked or may_ask_for_more or len(assignment.all_files) != 1:
            return prompt
        wording = f"{assignment.goal.text}\n{assignment.cell.task}"
        start = prefill_for(files, wording, "\n".join([self.failure, *self.reported]))
        if start is None:
            return prompt
        language, name = language_of(start.path), function_named(files.editable[0], wording) or ""
        # Code that was there already may be wrong in more than its body, so only the first try assumes not.
        is_stub = language.is_stub(job.start.text(start.path) or "", name)
        if job.attempts and not is_stub:
            return prompt
        rest = replace(
            files, editable=[Block(start.path, language.without_head(files.editable[0].text, name))]
        )
        prompt = self._started(prompt, opening_of(start), rest, [])
        assert prompt.context
        prompt = replace(prompt, context=replace(prompt.context, is_stub=is_stub))
        if self.step.samples == 1:
            return prompt
        tokens = self._sample_tokens()
        return replace(prompt, stop=AFTER_THE_CODE, most_tokens=tokens, is_draw=True, enough=None)

    def with_path(self, prompt: Prompt, files: PromptFiles, results: list[ShownResult]) -> Prompt:
        """Starts a small model's reply with the file's path, where it might else answer with other code."""
        paths = list(dict.fromkeys(block.path for block in files.editable))
        may_need_other_paths = files.new or self.assignment.deliverable_files or self.removes
        if self.protocol != "text" or not paths or may_need_other_paths:
            return prompt
        has_strayed = self.refusal is not None and self.refusal.kind in _STRAYED
        if not (has_strayed or (len(paths) == 1 and files.read_only)) or self.session.profile().is_capable:
            return prompt
        block = files.editable[0]
        if block.fence != "```":
            return prompt
        opening = render("prompts/opening.j2", block=Block(block.path, "")) + "\n"
        return self._started(prompt, opening, files, results)

    def _started(
        self, prompt: Prompt, opening: str, files: PromptFiles, results: list[ShownResult]
    ) -> Prompt:
        brief = self.prompt(files, results, is_started=True)
        return replace(prompt, opening=opening, brief=brief.messages, enough=partial(is_over, opening))

    def _failure(self, room: int) -> str:
        if self.repairing and self.repairing.passed:
            return (sum_up(each for each in self.repairing.concerns if each.kind in MENDABLE) or "")[:room]
        failures = self.repairing.failures[:3] if self.repairing else self.assignment.inherited
        return "\n".join(dict.fromkeys(with_more_output(finding, room) for finding in failures))[:room]

    def _sample_tokens(self) -> int:
        """The slowest sample holds up the others, and one that is far longer than the first try is seldom right."""
        tokens = max(_LEAST_SAMPLE_TOKENS, self.job.first_exchange().reply.output_tokens * 3 // 2)
        return min(tokens, self.budget.limits.max_tokens)

    def _wanted_context(self, hints: list[str]) -> ContextRequest:
        assignment, start = self.assignment, self.assignment.start
        permitted = assignment.all_files if self.repairing else assignment.own_files
        made = list(filter(self.base.entry, without_locks(start, self.base.changed_from(start))))
        hinted = _hinted_files(hints, start)
        granted = [path for path, is_open in self.permissions.items() if is_open]
        granted += [path for path in hinted if assignment.may_change(path)]
        tries = sum(attempt.is_answer for attempt in self.job.attempts)
        request = context_request(self.session, assignment, self.reported, tries)
        return replace(
            request,
            tree=self.base,
            permitted=tuple(dict.fromkeys([*permitted, *assignment.deliverable_files, *granted, *made])),
            reads=(*request.reads, *(path for path in hinted if not assignment.may_change(path))),
            wording=f"{request.wording}\n" + "\n".join(hints),
            failure=self.failure,
            changed_lines=changed_places(start, self.base),
        )

    def _context(self, files: PromptFiles, results: list[ShownResult]) -> PromptContext:
        offered = dict.fromkeys([block.path for block in files.editable] + files.new)
        whole = [block.path for block in (*files.editable, *files.read_only) if not block.lines]
        whole += [result.use.argument for result in results if self._is_whole_file(result)]
        return PromptContext(self.base.id, self.protocol, self.step.parent, tuple(offered), tuple(whole))

    def _tools(self, is_large: bool) -> tuple[dict[str, Any], ...]:
        """Each tool costs tokens, and is one more way for a small model to go wrong."""
        names = ["write"]
        if is_large:
            names.append("replace")
        if self.removes:
            names.append("delete")
        if self.may_look:
            names += ["read", "find", "list", "run", "ask"]
        if self.may_look and self.refusal and self.refusal.facts.get("may_request"):
            names.append("request_file")
        return tuple(tool for tool in structured_protocol.tools() if tool["function"]["name"] in names)

    def _is_whole_file(self, result: ShownResult) -> bool:
        text = self.base.text(result.use.argument) if result.use.tool == "READ" else None
        return text is not None and text.strip("\n") == result.text.strip("\n")

    def _shown_checks(self) -> list[str]:
        """What the model wrote stays hidden until it fails, so that a candidate is a second opinion on it."""
        labels = []
        for check in self.assignment.criteria.checks:
            is_in_goal_text = check.in_goal and not check.amended
            if check.author == "user" and not check.inherited_from and not is_in_goal_text:
                labels.append(check.label[:300])
        return labels

    def _earlier_failures(self) -> list[Attempt]:
        if not self.step.show_failures:
            return []
        found = []
        for attempt in self.job.attempts:
            is_other_candidate = attempt.outcome.kind == "candidate" and attempt is not self.repairing
            may_be_right = attempt.fails_only(self.assignment.criteria.acceptance.doubtful)
            if is_other_candidate and attempt.failures and not may_be_right:
                found.append(attempt)
        return found

    def _facts(self) -> dict[str, Any]:
        assignment, allowance = self.assignment, self.allowance
        failed = self._earlier_failures()
        return {
            "protocol": self.protocol,
            "goal": assignment.goal.text,
            "task": assignment.own_task,
            "removes": self.removes,
            "guidance": self.guidance,
            "patterns": [name for name in assignment.patterns if name not in assignment.all_files],
            "checks": self._shown_checks()[: allowance.checks],
            "answers": [(asked[:300], answer) for asked, answer in _last(self.answers, allowance.answers)],
            "more_answers": len(self.answers) > allowance.answers,
            "earlier": _last(failed, allowance.earlier),
            "more_earlier": len(failed) > allowance.earlier,
            "matched_inputs": any(attempt.is_hard_coded for attempt in self.job.attempts),
            "finishing": self.repairing is not None and self.repairing.passed,
            "deliverables": [
                describe(each)
                for each in assignment.criteria.deliverables
                if each.path in assignment.deliverable_files and each.path not in assignment.own_files
            ],
            "denied": [path for path, is_open in self.permissions.items() if not is_open],
            "repairing": self.repairing is not None,
            "reported": self.reported,
            "failure": self.failure,
            "reminder": reminder(self.refusal, self.protocol)[:400] if self.refusal else "",
        }
