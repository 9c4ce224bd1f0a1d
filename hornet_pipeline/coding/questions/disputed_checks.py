"""Checks that may be wrong. Only the user can change or drop one."""

from collections import Counter

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.amendments import dispute_key
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.attempts import Attempt, AttemptTree
from hornet_pipeline.evidence.questions import Question, Questions, waiting_for
from hornet_pipeline.manifest.goal import Check


def ask_about_disputed_checks(questions: Questions, tree: AttemptTree, acceptance: Acceptance) -> None:
    """Stops the run if a candidate passes all but checks in doubt, and nothing suggests that it is at fault."""
    near_misses: list[Attempt] = []
    branches_agreeing: Counter[str] = Counter()
    for branch in tree.branches():
        found = [attempt for attempt in branch if attempt.fails_only(acceptance.doubtful)]
        near_misses += found
        branches_agreeing.update({dispute_key(finding) for attempt in found for finding in attempt.failures})
    # An agent has one branch. It gives its second opinion by failing in the same way again, or by giving up.
    turns = tree.agent_turns()
    misses = [turn for turn in turns if turn.fails_only(acceptance.doubtful)]
    insisting = misses if turns and turns[-1].outcome.kind == "gave_up" else misses[1:]
    for turn in insisting:
        branches_agreeing.update(dispute_key(finding) for finding in turn.failures)
    if not near_misses:
        return
    checks = {check.id: check for check in acceptance.checks}
    asked = {question.key for question in questions.all()}

    def is_disputed(finding: Finding) -> bool:
        check, key = checks[finding.id], dispute_key(finding)
        if check.author == "user" or key in asked:
            return True
        has_other_value = bool(finding.observed) or check.kind != "example"
        return has_other_value and branches_agreeing[key] >= 2

    for attempt in near_misses:
        if all(is_disputed(finding) for finding in attempt.failures):
            raise waiting_for(
                [_question(questions, checks[finding.id], finding) for finding in attempt.failures]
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
