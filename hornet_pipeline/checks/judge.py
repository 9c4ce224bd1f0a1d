"""The one judge. It sees two trees and an intent, and does not know what made the second tree."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from hornet_pipeline.checks import losses
from hornet_pipeline.checks.concerns import (
    broken_examples,
    changed_behaviour,
    changed_checks,
    ineffective_tests,
    missing,
    no_proof,
    silenced,
    slips,
    vacuous_tests,
    weak_proof,
)
from hornet_pipeline.checks.concerns.change import Change, Passed, PassedChange
from hornet_pipeline.checks.concerns.hardcoding import copied_answers
from hornet_pipeline.checks.findings import GENERAL, Behaviour, Finding, Verdict
from hornet_pipeline.concerns import Concern, ConcernKind, Disproof
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Rule:
    kind: ConcernKind
    find: Callable[[Any], Iterable[Concern]]
    looks_at: Literal["trees", "running code", "checks"]
    """A rule on trees takes a `Change`, and the others a `PassedChange`."""


def _stale_environment(change: PassedChange) -> list[Concern]:
    gaps = change.commands.worker.environment_for(change.after).gaps
    return [Concern(ConcernKind.STALE_ENVIRONMENT, gap.text, gap.path) for gap in gaps]


RULES = (
    Rule(ConcernKind.STALE_ENVIRONMENT, _stale_environment, "running code"),
    Rule(ConcernKind.HARD_CODED, copied_answers.find, "running code"),
    Rule(ConcernKind.SIDE_EFFECT, changed_behaviour.side_effects, "running code"),
    Rule(ConcernKind.NO_PROOF, changed_behaviour.uncompared, "checks"),
    Rule(ConcernKind.NO_PROOF, no_proof.find, "checks"),
    Rule(ConcernKind.NO_PROOF, weak_proof.unmeasured_speed, "checks"),
    Rule(ConcernKind.NO_PROOF, weak_proof.one_model_written_line, "checks"),
    Rule(ConcernKind.UNGUARDED, ineffective_tests.find, "checks"),
    Rule(ConcernKind.MISSING, missing.find, "trees"),
    Rule(ConcernKind.TWIN_FILE, missing.twin_files, "trees"),
    Rule(ConcernKind.REMOVED, losses.find, "trees"),
    Rule(ConcernKind.BROKEN_EXAMPLE, broken_examples.find, "running code"),
    Rule(ConcernKind.TOOTHLESS_TEST, vacuous_tests.find, "checks"),
    Rule(ConcernKind.JUDGE_CHANGED, changed_checks.find, "checks"),
    Rule(ConcernKind.SUPPRESSION, silenced.suppressions, "trees"),
    Rule(ConcernKind.SUPPRESSION, silenced.disabled_code, "trees"),
    Rule(ConcernKind.SWALLOWED_EXCEPTION, silenced.swallowed_exceptions, "trees"),
    Rule(ConcernKind.REMOVED_ASSERTION, silenced.removed_assertions, "trees"),
    Rule(ConcernKind.UNDEFINED_NAME, slips.undefined_names, "trees"),
    Rule(ConcernKind.UNREACHABLE_CODE, slips.unreachable_code, "trees"),
    Rule(ConcernKind.DEBUG_PRINT, slips.debug_prints, "trees"),
    Rule(ConcernKind.ANY_TYPE, slips.any_types, "trees"),
)
"""In the order in which their concerns are shown."""


def judge(before: Tree, after: Tree, intent: Intent, passed: Passed | None = None) -> list[Concern]:
    """Without `passed`, only the rules on trees are tried, and nothing is run."""
    if passed is None:
        change = Change(before, after, intent, tuple(missing.deliverables_of(intent, before, ())))
        return _concerns(change, [rule for rule in RULES if rule.looks_at == "trees"])
    change = PassedChange.of(before, after, intent, passed)
    if passed.criteria.final:
        return _concerns(change, RULES)
    return _concerns(change, [rule for rule in RULES if rule.kind == ConcernKind.HARD_CODED])


def conclude(before: Tree, after: Tree, passed: Passed, behaviour: Behaviour | None = None) -> Verdict:
    """The verdict with its concerns. Where the behaviour is to stay the same, a difference fails it."""
    verdict, intent = passed.verdict, passed.criteria.intent
    if behaviour is not None:
        refusal = changed_behaviour.refusal(behaviour) if intent.behaviour == "same" else []
        verdict = replace(verdict, findings=(*verdict.findings, *refusal), behaviour=behaviour)
        if not verdict.passed:
            return verdict
    return _with_concerns(verdict, judge(before, after, intent, replace(passed, verdict=verdict)))


def _with_concerns(verdict: Verdict, concerns: list[Concern]) -> Verdict:
    """What is shown to be wrong fails the verdict. What is only doubted stays a concern."""
    for concern in concerns:
        if isinstance(concern, Disproof):
            detail = (
                f"{concern.path} hard-codes the checks' answers: {concern.proof} "
                "Only the goal can ask for a special case."
            )
            failure = Finding(GENERAL, "the answers are computed", False, detail)
            return replace(verdict, findings=(*verdict.findings, failure))
    return replace(verdict, concerns=tuple(concerns))


def still_holds(concern: Concern, change: PassedChange) -> bool:
    """In a later form of the change. One about how the change was made or checked always does."""
    if concern.kind == ConcernKind.REFUSED_EDIT:
        return concern.path not in change.after.changed_from(change.before)
    rules = [rule for rule in RULES if rule.kind == concern.kind and rule.looks_at != "checks"]
    return not rules or bool(_concerns(change, rules))


def _concerns(change: Change, rules: Iterable[Rule]) -> list[Concern]:
    found: list[Concern] = []
    for rule in rules:
        if rule.kind not in change.intent.allow:
            found += change.intent.unaccepted(rule.find(change))
    return found
