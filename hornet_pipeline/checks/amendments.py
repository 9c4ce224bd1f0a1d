"""The user's answers about checks that may be wrong, and what they do to those checks."""

from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Discarded
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.evidence.user_input import Questions
from hornet_pipeline.manifest.goal import Check

ABOUT = "check:"


def dispute_key(finding: Finding) -> str:
    return f"{ABOUT}{finding.id}:{finding.observed or ''}"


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
