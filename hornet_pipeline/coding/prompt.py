"""A coding request, rebuilt from the evidence each time: stable text first, the latest failure last."""

from dataclasses import dataclass
from typing import Any

from hornet_pipeline.coding import notes, structured_protocol
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.context import Material, Shelf, gather
from hornet_pipeline.coding.history import Framing
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.policy import Move, fails_only
from hornet_pipeline.coding.replies import reminder
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.rendering import render


@dataclass(frozen=True)
class Allowance:
    """How much of each part that can grow a prompt may hold."""

    checks: int
    earlier: int
    answers: int
    failure_chars: int
    names: int


ALLOWANCES = (Allowance(12, 2, 8, 1500, 8), Allowance(3, 0, 2, 400, 2), Allowance(0, 0, 0, 150, 0))


def compose(job: Job, move: Move, limit: int) -> Prompt:
    """Within `limit` if the goal and the task themselves are."""
    session, protocol = job.session, job.session.settings.protocol
    verdict = move.repairing.verdict if move.repairing else None
    base = job.start.at(verdict.tree) if verdict else job.start
    failures = [finding.detail for finding in (verdict.failures[:3] if verdict else job.inherited)]
    permitted = job.all_files if verdict else job.own_files
    made = [path for path in base.changed_from(job.start) if base.entry(path)]
    wording = "\n".join([session.goal.text, job.cell.task, *(check.target for check in job.standard.checks)])
    reads = (*session.goal.reads, *job.cell.reads)
    files = tuple(dict.fromkeys((*permitted, *made)))
    material = Material(
        base, files, reads, session.outside, job.standard.checks, wording, "\n".join(failures)
    )
    may_look = not job.budget.no_tools()

    def build(allowance: Allowance, shelf: Shelf, looks: list[dict[str, Any]]) -> Prompt:
        facts = _facts(job, move, allowance) | {
            "protocol": protocol,
            "shelf": shelf,
            "unshown": shelf.unshown[: allowance.names],
            "may_look": may_look,
            "looks": looks,
            "failure": "\n".join(dict.fromkeys(failures))[: allowance.failure_chars],
            "repairing": verdict is not None,
            "patterns": [
                pattern for pattern in job.scope.files if not base.entry(pattern) and pattern not in files
            ],
        }
        offered = tuple(dict.fromkeys([block.path for block in shelf.editable] + shelf.new))
        whole = {block.path for block in shelf.editable if not block.lines}
        whole |= {
            look.use.argument
            for a in job.attempts
            for look in a.outcome.looks
            if _read_whole(look.use.argument, look.result, material)
        }
        excerpted = tuple(
            path for path in (*offered, *shelf.unshown[:200]) if base.entry(path) and path not in whole
        )
        return Prompt(
            render("prompts/coder_system.j2", **facts),
            render("prompts/coder.j2", **facts),
            structured_protocol.schema() if protocol == "json" else None,
            structured_protocol.tools() if protocol == "native" else (),
            Framing(base.id, protocol, move.fresh, offered, excerpted),
        )

    for allowance in ALLOWANCES:
        prompt = build(allowance, Shelf(), [])
        if prompt.size <= limit * 2 // 3:
            break
    room = limit - prompt.size
    while room > 0:
        looks = _looks(job, room // 2)
        shelf = gather(material, room - sum(len(look["result"]) + len(look["request"]) + 8 for look in looks))
        prompt = build(allowance, shelf, looks)
        if prompt.size <= limit and (shelf.editable or shelf.new or not permitted or room > 600):
            return prompt
        room -= max(prompt.size - limit, room // 10 + 1)
    # Not even a line of the code fits. This one's size says what would be needed.
    return build(allowance, gather(material, max(limit, 600)), [])


def _read_whole(path: str, result: str, material: Material) -> bool:
    return result.strip("\n") == (material.text(path) or "\0").strip("\n")


def _facts(job: Job, move: Move, allowance: Allowance) -> dict[str, Any]:
    goal, acceptance = job.session.goal, job.standard.acceptance
    # Checks that the model wrote stay hidden until they fail, so that candidates are a second opinion on them.
    checks = [
        c
        for c in job.standard.checks
        if c.author == "user" and not c.inherited_from and c.target not in goal.text
    ]
    failed = [
        attempt
        for attempt in job.attempts
        if attempt.outcome.kind == "candidate" and attempt is not move.repairing
        if attempt.verdict and attempt.verdict.failures and not fails_only(attempt, acceptance.doubtful)
    ]
    answers, last = notes.answers(job.session), job.attempts[-1] if job.attempts else None
    refusal = last.outcome.refusal if last else None
    return {
        "goal": goal.text,
        "task": "" if words(job.cell.task) == words(goal.text) else job.cell.task,
        "checks": [check.label[:300] for check in checks[: allowance.checks]],
        "answers": [(asked[:300], answer) for asked, answer in answers[::-1][: allowance.answers][::-1]],
        "more_answers": len(answers) > allowance.answers,
        "earlier": failed[::-1][: allowance.earlier][::-1],
        "more_earlier": len(failed) > allowance.earlier,
        "matched_inputs": any(attempt.verdict and attempt.verdict.passed for attempt in job.attempts),
        "reminder": reminder(refusal, job.session.settings.protocol)[:400] if refusal else "",
    }


def _looks(job: Job, room: int) -> list[dict[str, Any]]:
    """The newest results that fit, and references to a few before them."""
    latest = {
        look.use: (a.number, look) for a in job.attempts for look in a.outcome.looks if look.use.tool != "ASK"
    }
    shown: list[dict[str, Any]] = []
    for number, look in sorted(latest.values(), key=lambda pair: -pair[0])[:6]:
        request = f"{look.use.tool} {look.use.argument[:120]}"
        space = room - len(request) - 50
        result = look.result if len(look.result) <= space else "" if shown else look.result[: max(space, 0)]
        if space >= 0:
            shown.insert(
                0, {"request": request, "result": result, "cut": result != look.result, "number": number}
            )
            room = space - len(result)
    return shown
