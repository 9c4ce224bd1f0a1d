"""Checks for a goal that has none, written before any coding and tried on the untouched source."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hornet_pipeline.checks.acceptance import Discarded
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.asking import Prompt, Turn, ask, only_thought
from hornet_pipeline.coding.guidance import guidance_for_roles
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.selection import ContextRequest, PromptFiles, gather
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.planning.check_lines import check_from, lines_of
from hornet_pipeline.rendering import render

ENOUGH, TRIES = 4, 3
_CANNOT_EXECUTE = (126, 127)
"""The shell's exit codes for a program that it cannot start or cannot find."""
_SYNTAX_ERROR = re.compile("Syntax ?[eE]rror")
RunChecks = Callable[[Sequence[Check]], list[Finding]]


@dataclass(frozen=True)
class Written:
    checks: tuple[Check, ...]
    discarded: tuple[Discarded, ...]


def saved(session: Session) -> Written | None:
    return session.records.find(layout.written_checks(session.goal.topic), Written)


def write_checks(session: Session, trial: RunChecks) -> Written:
    """`trial` runs checks on the untouched source."""
    kept: dict[str, Check] = {}
    discarded: list[Discarded] = []
    number = overthought = 0
    while True:
        number += 1
        model = session.settings.model_for("verifier")
        temperature = min(0.3 * number - 0.1, 0.8)
        turn = Turn("verifier", number, "write checks", model, temperature, overthought, _is_enough)
        name = layout.role_exchanges("verifier", session.goal.topic).at(number)
        reply = ask(session, name, turn, partial(_prompt, session, bool(kept), discarded[-1:])).reply
        overthought += only_thought(reply)
        # The last line of a reply that was stopped may be half a check.
        text = reply.text if reply.finish == "stop" else reply.text.rpartition("\n")[0]
        checks, unreadable = _read_checks(text, session.plan.files)
        discarded += unreadable
        proving = False
        for check, finding in zip(checks, trial(checks), strict=True):
            if fault := _own_fault(session, check, finding):
                discarded.append(Discarded(check.label, fault))
            else:
                kept[check.id] = check
                proving = proving or not finding.passed
        # Checks that all pass already suit a refactoring. One more try shows whether it is that.
        # The goal's own examples, which hold too, are a second opinion already.
        is_confirmed = number > 1 or any(check.in_goal for check in session.goal.checks)
        if proving or (kept and is_confirmed) or (number % TRIES == 0 and _go_on_without(session, number)):
            written = Written(tuple(kept.values()), tuple(dict.fromkeys(discarded)))
            session.records.add(layout.written_checks(session.goal.topic), written)
            return written


def _read_checks(text: str, lookup: tuple[str, ...]) -> tuple[list[Check], list[Discarded]]:
    checks: dict[str, Check] = {}
    unreadable = []
    lines = list(lines_of(text))[: 2 * ENOUGH]
    for line in dict.fromkeys(lines):
        if check := check_from(line):
            checks[check.id] = replace(check, lookup=lookup)
        else:
            unreadable.append(Discarded(line[:200], "it is not a check that Hornet can run"))
    return list(checks.values()), unreadable


def _is_enough(text: str) -> bool:
    return text.endswith("\n") and len(list(lines_of(text))) >= ENOUGH


def _go_on_without(session: Session, tries: int) -> bool:
    text = (
        f"The model wrote no usable check in {tries} tries. Add `checks:` to the manifest and build again. "
        "Or answer retry, or continue to go on with the project's tests alone; the result will then be unproven."
    )
    answer = session.run.questions.ask(f"unchecked:{session.goal.topic}:{tries}", text, ("retry", "continue"))
    return answer == "continue"


def _own_fault(session: Session, check: Check, finding: Finding) -> str | None:
    """Why a check's failure is its own, and not the missing work's."""
    if finding.passed:
        return None
    if check.kind == "example":
        return _example_fault(check, finding, "\n".join(session.goal.wording))
    if check.kind == "test":
        return None if finding.has_failed_test else "there is no such failing test"
    if check.kind == "file":
        return None if session.checker.scope.permits(check.target) else "that file may not change"
    if finding.exit in (None, *_CANNOT_EXECUTE) or _SYNTAX_ERROR.search(summarize(finding.output)):
        return "the command itself does not run"
    return None


def _example_fault(check: Check, finding: Finding, wording: str) -> str | None:
    def in_goal(name: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name)}\b", wording))

    cause = finding.detail.partition("\n")[0]
    name = finding.undefined
    lacking = re.search(r"no attribute '(\w+)'|keyword argument '(\w+)'", cause)
    if lacking and not name:
        name = lacking[1] or lacking[2]
    if name:
        return None if in_goal(name) else f"it uses {name}, which neither the goal nor the code has"
    called = re.findall(r"(\w+)\(", example_of(check).call)
    if not finding.observed and finding.raised == "TypeError" and not any(map(in_goal, called)):
        return cause
    return None


def _prompt(session: Session, all_passed: bool, discarded: list[Discarded], limit: int) -> Prompt:
    tree, goal = session.snapshot, session.goal
    tests = session.checker.tests
    files = session.checker.scope.named(tree)
    wording = "\n".join([goal.text, *(cell.task for cell in goal.cells)])
    failing = [test for test in tests.baseline.already_failing if test not in tests.flaky]
    facts = {
        "goal": wording,
        "guidance": guidance_for_roles(session, limit // 4),
        "python": any(language_of(path).runs_examples for path in (*files, *session.plan.files)),
        "failing": [test[:150] for test in failing[: min(8, limit // 1000)]],
        "answers": [(asked[:200], answer[:200]) for asked, answer in notes.answers(session)[-2:]],
        "all_passed": all_passed,
        "discarded": discarded,
    }

    def build(prompt_files: PromptFiles) -> Prompt:
        system = render("prompts/verifier_system.j2", **facts)
        user = render("prompts/verifier.j2", prompt_files=prompt_files, **facts)
        return Prompt(system_and_user(system, user))

    bare = build(PromptFiles())
    room = min(limit - bare.size - 200, 4000)
    request = ContextRequest(
        tree, files, goal.reads, session.outside, (), wording, follows_imports=not goal.parent
    )
    prompt = build(gather(request, room))
    return prompt if prompt.size <= limit else bare
