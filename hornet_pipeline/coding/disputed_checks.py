"""Checks that may be wrong. Only the user can change or drop one."""

from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance, Discarded
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.history import Attempt
from hornet_pipeline.coding.policy import fails_only, lines_of
from hornet_pipeline.evidence.questions import Question, Questions, waiting_for
from hornet_pipeline.manifest.goal import Check

ABOUT = "check:"


def _key(finding: Finding) -> str:
    return f"{ABOUT}{finding.id}:{finding.observed or ''}"


def ask_about_disputed_checks(
    questions: Questions, attempts: Sequence[Attempt], acceptance: Acceptance
) -> None:
    """Stops the run if a candidate passes all but checks in doubt, and nothing suggests that it is at fault."""
    checks = {check.id: check for check in acceptance.checks}
    lines = [
        [a.verdict for a in line if a.verdict and fails_only(a, acceptance.doubtful)]
        for line in lines_of(attempts)
    ]
    if not any(lines):
        return
    keys_by_line = [{_key(finding) for verdict in line for finding in verdict.failures} for line in lines]
    asked = {question.key for question in questions.all()}

    def stands(finding: Finding) -> bool:
        check, key = checks[finding.id], _key(finding)
        if check.author == "user" or key in asked:
            return True
        has_other_value = finding.observed or check.kind != "example"
        return bool(has_other_value) and sum(key in keys for keys in keys_by_line) >= 2

    for verdict in (verdict for line in lines for verdict in line):
        if all(map(stands, verdict.failures)):
            raise waiting_for(
                [_question(questions, checks[finding.id], finding) for finding in verdict.failures]
            )


def _question(questions: Questions, check: Check, finding: Finding) -> Question:
    if check.author == "user":
        text = (
            f"Your goal says `{check.target}`, which already held before any change, so it may describe the bug. "
            f"A candidate passes everything else, but {finding.detail}. "
            "Answer keep if it must hold, or drop if it described the bug."
        )
        return questions.save(_key(finding), text, ("keep", "drop"))
    text = f"The model wrote the check `{check.label}`. Independent candidates pass everything else, but "
    if finding.observed:
        text += f"agree that `{example_of(check).call} {finding.observed}`. "
        text += (
            "Answer keep if the check is right, change if the candidates are, or drop to remove the check."
        )
        return questions.save(_key(finding), text, ("keep", "change", "drop"))
    text += f"fail it:\n{finding.detail}\nAnswer keep if the check is right, or drop to remove it."
    return questions.save(_key(finding), text, ("keep", "drop"))


def amend(checks: Sequence[Check], questions: Questions) -> tuple[list[Check], list[Discarded]]:
    """The checks as the user's answers leave them."""
    kept, dropped = {check.id: check for check in checks}, []
    for question, answer in questions.answered(ABOUT):
        name, _, observed = question.key.removeprefix(ABOUT).partition(":")
        check = kept.get(name)
        if check is None or check.amended or not (check.in_goal or check.author == "model"):
            continue
        if answer == "drop":
            dropped.append(Discarded(kept.pop(name).label, f"the user dropped it ({question.id})"))
        else:
            target = f"{example_of(check).call} {observed}" if answer == "change" else check.target
            kept[name] = replace(check, target=target, author="user", amended=True)
    return list(kept.values()), dropped
