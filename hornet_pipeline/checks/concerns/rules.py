"""All the rules, in the order in which their concerns are shown."""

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
from hornet_pipeline.concerns import Concern, ConcernKind

_FOR_EVERY_CELL = (copied_answers.find,)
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


def find_concerns(change: PassedChange) -> tuple[Concern, ...]:
    rules = [*_FOR_EVERY_CELL]
    if change.criteria.final:
        rules += _FOR_THE_WHOLE_GOAL
    return tuple(concern for rule in rules for concern in rule(change))


def still_holds(concern: Concern, change: PassedChange) -> bool:
    """In a later form of the change. One about how the change was made or checked always does."""
    if concern.kind == ConcernKind.REFUSED_EDIT:
        return concern.path not in change.tree.changed_from(change.snapshot)
    if concern.kind not in _READ_FROM_THE_FILES:
        return True
    return any(list(rule(change)) for rule in _READ_FROM_THE_FILES[concern.kind])
