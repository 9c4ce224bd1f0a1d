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
from hornet_pipeline.concerns import Concern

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


def find_concerns(change: PassedChange) -> tuple[Concern, ...]:
    rules = [*_FOR_EVERY_CELL]
    if change.criteria.final:
        rules += _FOR_THE_WHOLE_GOAL
    return tuple(concern for rule in rules for concern in rule(change))
