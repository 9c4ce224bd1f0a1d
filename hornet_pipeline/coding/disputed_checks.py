"""Checks that may be wrong. Only the user can change or drop one."""

from collections.abc import Sequence

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.amendments import dispute_key
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.history import Attempt
from hornet_pipeline.coding.policy import fails_only, lines_of
from hornet_pipeline.evidence.questions import Question, Questions, waiting_for
from hornet_pipeline.manifest.goal import Check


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
    keys_by_line = [
        {dispute_key(finding) for verdict in line for finding in verdict.failures} for line in lines
    ]
    asked = {question.key for question in questions.all()}

    def stands(finding: Finding) -> bool:
        check, key = checks[finding.id], dispute_key(finding)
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
        return questions.save(dispute_key(finding), text, ("keep", "drop"))
    text = f"The model wrote the check `{check.label}`. Independent candidates pass everything else, but "
    if finding.observed:
        text += f"agree that `{example_of(check).call} {finding.observed}`. "
        text += (
            "Answer keep if the check is right, change if the candidates are, or drop to remove the check."
        )
        return questions.save(dispute_key(finding), text, ("keep", "change", "drop"))
    text += f"fail it:\n{finding.detail}\nAnswer keep if the check is right, or drop to remove it."
    return questions.save(dispute_key(finding), text, ("keep", "drop"))
