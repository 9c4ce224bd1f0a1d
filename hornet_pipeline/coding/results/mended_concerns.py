"""The concerns about a revision's ancestors that no longer hold in its own result."""

from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.concerns.change import Passed, PassedChange
from hornet_pipeline.checks.findings import Baseline, Verdict
from hornet_pipeline.checks.judge import still_holds
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.concerns import Concern
from hornet_pipeline.evidence.ancestry import run_chain
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE, COMPLETION, PLAN
from hornet_pipeline.evidence.run import Completion, Plan
from hornet_pipeline.source.tree import Tree


def mended_concerns(checker: Checker, tree: Tree, verdict: Verdict, label: str) -> tuple[Concern, ...]:
    """Each ancestor's goal is held against this tree, as if this were its result."""
    mended = []
    for ancestor in run_chain(checker.run)[:-1]:
        records = ancestor.records
        completion = records.read(COMPLETION, Completion) if ancestor.checkpoint.completion else None
        if not completion or not completion.concerns:
            continue
        acceptance = records.read(ACCEPTANCE, Acceptance)
        criteria = replace(
            checker.goal_criteria(),
            acceptance=acceptance,
            checks=acceptance.checks,
            tests=Tests(tree.at(completion.snapshot), records.read(BASELINE, Baseline)),
            deliverables=records.read(PLAN, Plan).deliverables,
        )
        change = PassedChange.of(
            criteria.tests.snapshot,
            tree,
            criteria.intent,
            Passed(criteria, verdict, checker.commands(f"{label}:{ancestor.name}")),
        )
        mended += [concern for concern in completion.concerns if not still_holds(concern, change)]
    return tuple(mended)
