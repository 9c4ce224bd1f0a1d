"""All the rules, in the order in which their concerns are shown."""

from dataclasses import replace

from hornet_pipeline.checks.concerns import (
    broken_examples,
    copied_answers,
    judges_changed,
    missing,
    parent_tests,
    proof,
    removals,
    silenced,
    teeth,
    unguarded,
)
from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.findings import GENERAL, Finding, Verdict
from hornet_pipeline.concerns import Concern, ConcernKind

_FOR_THE_WHOLE_GOAL = (
    proof.find,
    unguarded.find,
    missing.find,
    removals.find,
    broken_examples.find,
    teeth.find,
    judges_changed.find,
    parent_tests.find,
    silenced.suppressions,
    silenced.disabled_code,
    silenced.swallowed_exceptions,
    silenced.removed_assertions,
)
_READ_FROM_THE_FILES = {
    ConcernKind.HARD_CODED: (copied_answers.find,),
    ConcernKind.MISSING: (missing.find,),
    ConcernKind.REMOVED: (removals.find,),
    ConcernKind.BROKEN_EXAMPLE: (broken_examples.find,),
    ConcernKind.SUPPRESSION: (silenced.suppressions, silenced.disabled_code),
    ConcernKind.SWALLOWED_EXCEPTION: (silenced.swallowed_exceptions,),
    ConcernKind.REMOVED_ASSERTION: (silenced.removed_assertions,),
}


def examined(change: PassedChange) -> Verdict:
    """Its verdict with the concerns; or with a failure, if the change is shown to be wrong."""
    verdict, concerns = change.verdict, []
    for copy in copied_answers.copies(change):
        if copy.proof:
            detail = (
                f"{copy.concern.path} hard-codes the checks' answers: {copy.proof} "
                "Only the goal's words can ask for a special case."
            )
            failure = Finding(GENERAL, "the answers are computed", False, detail)
            return replace(verdict, findings=(*verdict.findings, failure))
        concerns.append(copy.concern)
    if change.criteria.final:
        for rule in _FOR_THE_WHOLE_GOAL:
            concerns += rule(change)
    return replace(verdict, concerns=tuple(concerns))


def still_holds(concern: Concern, change: PassedChange) -> bool:
    """In a later form of the change. One about how the change was made or checked always does."""
    if concern.kind == ConcernKind.REFUSED_EDIT:
        return concern.path not in change.tree.changed_from(change.snapshot)
    if concern.kind not in _READ_FROM_THE_FILES:
        return True
    return any(list(rule(change)) for rule in _READ_FROM_THE_FILES[concern.kind])
