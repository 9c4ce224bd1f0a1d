"""A coding request, rebuilt from the evidence each time: stable text first, the latest failure last."""

import re
from dataclasses import dataclass, replace
from typing import Any

from hornet_pipeline.coding import notes
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.history import Framing, ToolResult
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.policy import Move, fails_only
from hornet_pipeline.coding.prefill import beside_the_opening, is_stub, prefill_for
from hornet_pipeline.context.selection import ContextRequest, PromptFiles, gather
from hornet_pipeline.edits.protocols import structured_protocol
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.rendering import render

RETYPABLE = 1200
"""Up to this many characters of code, a reply may as well give whole files."""
LEAST_CODE = 600
_REMOVES = re.compile(r"\b(remov|renam|delet|drop|mov(e|ing)\b|split|merg|inlin)", re.IGNORECASE)


@dataclass(frozen=True)
class Allowance:
    """How much a prompt may hold of each part that can grow."""

    checks: int
    earlier: int
    answers: int
    failure_chars: int
    names: int


ALLOWANCES = (Allowance(12, 2, 8, 1500, 8), Allowance(3, 0, 2, 400, 2), Allowance(0, 0, 0, 150, 0))


@dataclass(frozen=True)
class Seen:
    """A tool's result as the prompt shows it. What is cut stays in the attempt's note."""

    request: str
    result: str
    cut: bool
    attempt: int

    @property
    def size(self) -> int:
        return len(self.request) + len(self.result) + 50


def compose(job: Job, move: Move, limit: int) -> Prompt:
    """Within `limit`, unless the goal and a little code cannot be."""
    draft = _Draft(job, move)
    for allowance in ALLOWANCES:
        prompt = draft.prompt(allowance, PromptFiles(), [])
        if prompt.size <= limit * 2 // 3:
            break
    room = limit - prompt.size
    while room > 0:
        seen = draft.seen(room // 2)
        prompt_files = gather(draft.request, room - sum(result.size for result in seen))
        prompt = draft.prompt(allowance, prompt_files, seen)
        if prompt.size <= limit and (prompt_files.editable or prompt_files.new or room > LEAST_CODE):
            started = draft.started(prompt, allowance, prompt_files)
            return started if started.size <= limit else prompt
        room -= max(prompt.size - limit, room // 10 + 1)
    return draft.prompt(allowance, gather(draft.request, LEAST_CODE), [])


def _last(items: list[Any], count: int) -> list[Any]:
    return items[max(0, len(items) - count) :]


class _Draft:
    def __init__(self, job: Job, move: Move) -> None:
        self.job, self.move, self.protocol = job, move, job.session.settings.protocol
        goal, checks = job.session.goal, job.criteria.checks
        verdict = move.repairing.verdict if move.repairing else None
        self.base = base = job.start.at(verdict.tree) if verdict else job.start
        failures = (finding.detail for finding in (verdict.failures[:3] if verdict else job.inherited))
        self.failure = "\n".join(dict.fromkeys(failures))
        made = filter(base.entry, base.changed_from(job.start))
        files = tuple(dict.fromkeys((*(job.all_files if verdict else job.own_files), *made)))
        wording = "\n".join([goal.text, job.cell.task, *(check.target for check in checks)])
        reads = (*goal.reads, *job.cell.reads)
        own = {check.id for check in checks}
        clues = "\n".join(found.detail for found in job.criteria.acceptance.before if found.id in own)
        declared = [check for check in checks if not check.inherited_from]
        self.request = ContextRequest(
            base, files, reads, job.session.outside, declared, wording, self.failure, clues, not goal.parent
        )
        self.may_look = not job.budget.no_tools()
        self.answers = notes.answers(job.session)
        self.looks: list[tuple[int, ToolResult]] = [
            (a.number, look) for a in job.attempts for look in a.outcome.looks
        ]

    def prompt(
        self, allowance: Allowance, prompt_files: PromptFiles, seen: list[Seen], is_started: bool = False
    ) -> Prompt:
        is_large = (
            any(b.lines for b in prompt_files.editable)
            or sum(b.size for b in prompt_files.editable) > RETYPABLE
        )
        facts = self._facts(allowance) | {"prompt_files": prompt_files, "seen": seen, "large": is_large}
        facts |= {"is_started": is_started, "may_look": self.may_look and not is_started}
        facts["unshown"] = prompt_files.unshown[: allowance.names]
        # Each tool costs tokens, and is one more way for a small model to go wrong.
        tools = ["write", *["replace"] * is_large, *["delete"] * bool(facts["removes"])]
        tools += ["read", "find", "list", "run", "ask"] if self.may_look else []
        offered = tuple(dict.fromkeys([block.path for block in prompt_files.editable] + prompt_files.new))
        whole = [block.path for block in prompt_files.editable if not block.lines]
        whole += [look.use.argument for _, look in self.looks if self._is_whole_file(look)]
        return Prompt(
            render("prompts/coder_system.j2", **facts),
            render("prompts/coder.j2", **facts),
            structured_protocol.schema() if self.protocol == "json" else None,
            tuple(
                t
                for t in structured_protocol.tools()
                if self.protocol == "native" and t["function"]["name"] in tools
            ),
            Framing(self.base.id, self.protocol, self.move.fresh, offered, tuple(whole)),
        )

    def started(self, prompt: Prompt, allowance: Allowance, prompt_files: PromptFiles) -> Prompt:
        """`prompt` with a head start, where one applies."""
        job = self.job
        if self.protocol != "text" or self.looks or self.answers or len(job.all_files) != 1:
            return prompt
        wording = f"{job.session.goal.text}\n{job.cell.task}"
        start = prefill_for(prompt_files, wording, self.failure)
        # Code that was there already may be wrong in more than its body, so only the first try assumes not.
        if start is None or (job.attempts and not is_stub(job.start.text(start.path) or "", wording)):
            return prompt
        rest = replace(prompt_files, editable=[beside_the_opening(prompt_files.editable[0], wording)])
        brief = self.prompt(allowance, rest, [], is_started=True)
        opening = render("prompts/opening.j2", block=start)
        return replace(prompt, opening=opening, brief=(brief.system, brief.user))

    def seen(self, room: int) -> list[Seen]:
        """The newest results that fit, and references to a few before them."""
        latest = {look.use: (number, look) for number, look in self.looks if look.use.tool != "ASK"}
        shown: list[Seen] = []
        for number, look in sorted(latest.values(), key=lambda pair: pair[0])[::-1][:6]:
            request = f"{look.use.tool} {look.use.argument[:120]}"
            space = room - Seen(request, "", True, number).size
            if space >= 0:
                result = look.result[:space] if len(look.result) <= space or not shown else ""
                shown.insert(0, Seen(request, result, result != look.result, number))
                room -= shown[0].size
        return shown

    def _is_whole_file(self, look: ToolResult) -> bool:
        text = self.base.text(look.use.argument) if look.use.tool == "READ" else None
        return text is not None and text.strip("\n") == look.result.strip("\n")

    def _facts(self, allowance: Allowance) -> dict[str, Any]:
        job, goal = self.job, self.job.session.goal
        # What the model wrote stays hidden until it fails, so that a candidate is a second opinion on it.
        own = (c for c in job.criteria.checks if c.author == "user" and not c.inherited_from)
        checks = [check.label[:300] for check in own if not check.in_goal or check.amended]
        failed = [
            attempt
            for attempt in job.attempts
            if attempt.outcome.kind == "candidate" and attempt is not self.move.repairing
            if attempt.verdict and not attempt.verdict.passed and not self.move.sampling
            if not fails_only(attempt, job.criteria.acceptance.doubtful)
        ]
        refusal = job.attempts[-1].outcome.refusal if job.attempts else None
        return {
            "protocol": self.protocol,
            "goal": goal.text,
            "task": "" if words(job.cell.task) == words(goal.text) else job.cell.task,
            "removes": bool(_REMOVES.search(f"{goal.text} {job.cell.task}")),
            "patterns": [p for p in job.cell.files or job.scope.files if p not in job.all_files],
            "checks": checks[: allowance.checks],
            "answers": [(asked[:300], answer) for asked, answer in _last(self.answers, allowance.answers)],
            "more_answers": len(self.answers) > allowance.answers,
            "earlier": _last(failed, allowance.earlier),
            "more_earlier": len(failed) > allowance.earlier,
            "matched_inputs": any(attempt.verdict and attempt.verdict.passed for attempt in job.attempts),
            "repairing": self.move.repairing is not None,
            "failure": self.failure[: allowance.failure_chars],
            "reminder": reminder(refusal, self.protocol)[:400] if refusal else "",
        }
