"""A coding request, rebuilt from the evidence each time: stable text first, the latest failure last."""

import re
from dataclasses import dataclass, replace
from typing import Any

from hornet_pipeline.checks.concerns.missing import describe
from hornet_pipeline.checks.failures import with_more_output
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, PromptContext
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.prefill import AFTER_THE_CODE, prefill_for
from hornet_pipeline.coding.questions.user_questions import file_permissions
from hornet_pipeline.coding.requests.briefing import context_request, failing_output
from hornet_pipeline.coding.requests.guidance import guidance, hint_text, hinted_files
from hornet_pipeline.coding.strategy import Ask
from hornet_pipeline.concerns import MENDABLE, sum_up
from hornet_pipeline.context import check_output
from hornet_pipeline.context.excerpt import Block, size_of
from hornet_pipeline.context.places import changed_places
from hornet_pipeline.context.selection import ContextRequest, PromptFiles, are_small, gather
from hornet_pipeline.context.tool_results import ShownResult, fitting
from hornet_pipeline.edits.protocols import structured_protocol
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.rendering import render

RETYPABLE = 1200
"""Up to this many characters of code, a reply may as well give whole files."""
LEAST_CODE = 600
_LEAST_SAMPLE_TOKENS = 160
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


def compose(job: Job, step: Ask, limit: int) -> Prompt:
    """Within `limit`, unless the goal and a little code cannot be."""
    for allowance in _allowances(limit):
        draft = _Draft(job, step, allowance)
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


def _sample_tokens(job: Job) -> int:
    """The slowest sample holds up the others, and one that is far longer than the first try is seldom right."""
    first = next(attempt for attempt in job.attempts if not attempt.outcome.carried)
    tokens = max(_LEAST_SAMPLE_TOKENS, job.exchange(first.outcome.origin).reply.output_tokens * 3 // 2)
    return min(tokens, job.limits.max_tokens)


def _last(items: list[Any], count: int) -> list[Any]:
    return items[max(0, len(items) - count) :]


class _Draft:
    """All that a request could show, from which prompts of several sizes are tried."""

    def __init__(self, job: Job, step: Ask, allowance: Allowance) -> None:
        self.job = job
        self.step = step
        self.allowance = allowance
        self.protocol = job.session.settings.protocol
        parent = job.attempt_tree[step.parent] if step.parent else None
        self.repairing = parent if parent and parent.verdict else None
        self.base = job.start.at(parent.outcome.tree) if parent else job.start
        self.failure = self._failure(allowance.failure_chars)
        self.reported: list[str] = []
        """The output of the checks that fail before any change."""
        if self.repairing is None and self.base == job.start:
            # What a few lines in full view return needs no saying.
            with_values = not are_small(self.base, job.own_files)
            room = allowance.failure_chars - len(self.failure)
            self.reported = failing_output(job, room, with_values=with_values)
        self.permissions = file_permissions(job)
        self.wanted = self._wanted_context()
        self.removes = bool(_REMOVES.search(f"{job.session.goal.text} {job.cell.task} {hint_text(job)}"))
        self.removes |= job.session.goal.is_feedback  # "a clearer name" does not say that the old one goes
        self.refusal = job.attempts[-1].outcome.refusal if job.attempts and step.samples == 1 else None
        self.may_look = job.budget.lacks_tools() is None
        self.answers = notes.answers(job.session)

    def files_and_results(self, room: int) -> tuple[PromptFiles, list[ShownResult]]:
        """The tools' results may claim half the room, and get all that the files leave."""
        results = notes.tool_results(self.job.session, self.job.attempts, self.base)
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
        # A file that may be added to must be typed out first, so only other code counts as a copy.
        closed = [block for block in files.read_only if not self.job.scope.permits(block.path)]
        read_only = tuple(f"{block.path}\n{block.text}" for block in closed if not self.job.deliverable_files)
        prompt = Prompt(messages, context=self._context(files, results), read_only=read_only)
        if self.protocol == "json":
            return replace(prompt, schema=structured_protocol.schema())
        if self.protocol == "native":
            return replace(prompt, tools=self._tools(is_large))
        return prompt

    def with_prefill(self, prompt: Prompt, files: PromptFiles) -> Prompt:
        """`prompt` with the start of the reply, where that applies."""
        job = self.job
        has_looked = any(attempt.outcome.tool_results for attempt in job.attempts)
        if self.protocol != "text" or has_looked or self.answers or len(job.all_files) != 1:
            return prompt
        if guidance(job, self.allowance.guidance_chars):  # it may ask for more than one function's body
            return prompt
        wording = f"{job.session.goal.text}\n{job.cell.task}"
        start = prefill_for(files, wording, "\n".join([self.failure, *self.reported]))
        if start is None:
            return prompt
        language, wording = language_of(start.path), wording.replace(start.path, "")
        # Code that was there already may be wrong in more than its body, so only the first try assumes not.
        is_stub = language.is_stub(job.start.text(start.path) or "", wording)
        if job.attempts and not is_stub:
            return prompt
        rest = replace(
            files, editable=[Block(start.path, language.without_head(files.editable[0].text, wording))]
        )
        brief = self.prompt(rest, [], is_started=True)
        assert prompt.context
        prompt = replace(prompt, context=replace(prompt.context, is_stub=is_stub))
        if self.step.samples > 1:
            prompt = replace(prompt, stop=AFTER_THE_CODE, most_tokens=_sample_tokens(job), is_draw=True)
        return replace(prompt, opening=render("prompts/opening.j2", block=start), brief=brief.messages)

    def with_path(self, prompt: Prompt, files: PromptFiles, results: list[ShownResult]) -> Prompt:
        """Starts a small model's reply with the file's path, where it might else answer with other code."""
        job, paths = self.job, list(dict.fromkeys(block.path for block in files.editable))
        if self.protocol != "text" or not paths or files.new or job.deliverable_files or self.removes:
            return prompt
        has_strayed = self.refusal is not None and self.refusal.kind in _STRAYED
        if not (has_strayed or (len(paths) == 1 and files.read_only)) or job.session.takes_tools():
            return prompt
        block = files.editable[0]
        if block.fence != "```":
            return prompt
        brief = self.prompt(files, results, is_started=True)
        opening = render("prompts/opening.j2", block=Block(block.path, "")) + "\n"
        return replace(prompt, opening=opening, brief=brief.messages)

    def _failure(self, room: int) -> str:
        if self.repairing and self.repairing.passed:
            return (sum_up(each for each in self.repairing.concerns if each.kind in MENDABLE) or "")[:room]
        failures = self.repairing.failures[:3] if self.repairing else self.job.inherited
        return "\n".join(dict.fromkeys(with_more_output(finding, room) for finding in failures))[:room]

    def _wanted_context(self) -> ContextRequest:
        job = self.job
        permitted = job.all_files if self.repairing else job.own_files
        made = [path for path in self.base.changed_from(job.start) if self.base.entry(path)]
        granted = [path for path, is_open in self.permissions.items() if is_open]
        granted += hinted_files(job, editable=True)
        request = context_request(job, self.reported, sum(attempt.is_answer for attempt in job.attempts))
        return replace(
            request,
            tree=self.base,
            permitted=tuple(dict.fromkeys([*permitted, *job.deliverable_files, *granted, *made])),
            reads=(*request.reads, *hinted_files(job, editable=False)),
            wording=f"{request.wording}\n{hint_text(job)}",
            failure=self.failure,
            changed_lines=changed_places(job.start, self.base),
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
        for check in self.job.criteria.checks:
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
            may_be_right = attempt.fails_only(self.job.criteria.acceptance.doubtful)
            if is_other_candidate and attempt.failures and not may_be_right:
                found.append(attempt)
        return found

    def _facts(self) -> dict[str, Any]:
        job, goal, allowance = self.job, self.job.session.goal, self.allowance
        failed = self._earlier_failures()
        return {
            "protocol": self.protocol,
            "goal": goal.text,
            "task": "" if words(job.cell.task) == words(goal.text) else job.cell.task,
            "removes": self.removes,
            "guidance": guidance(job, allowance.guidance_chars),
            "patterns": [name for name in job.cell.files or job.scope.files if name not in job.all_files],
            "checks": self._shown_checks()[: allowance.checks],
            "answers": [(asked[:300], answer) for asked, answer in _last(self.answers, allowance.answers)],
            "more_answers": len(self.answers) > allowance.answers,
            "earlier": _last(failed, allowance.earlier),
            "more_earlier": len(failed) > allowance.earlier,
            "matched_inputs": any(attempt.is_hard_coded for attempt in job.attempts),
            "finishing": self.repairing is not None and self.repairing.passed,
            "deliverables": [
                describe(each)
                for each in job.criteria.deliverables
                if each.path in job.deliverable_files and each.path not in job.own_files
            ],
            "denied": [path for path, is_open in self.permissions.items() if not is_open],
            "repairing": self.repairing is not None,
            "reported": self.reported,
            "failure": self.failure,
            "reminder": reminder(self.refusal, self.protocol)[:400] if self.refusal else "",
        }
