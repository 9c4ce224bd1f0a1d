"""One change, judged as a build judges its final candidate."""

import time
from dataclasses import dataclass

from benchmarks.behaviour import cache
from benchmarks.behaviour.projects import project
from benchmarks.bugs.sandbox import SUITE

from hornet_pipeline.checks import judge
from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.behaviour.comparison import compare
from hornet_pipeline.checks.concerns.change import Passed
from hornet_pipeline.checks.criteria import Criteria, run_checks
from hornet_pipeline.checks.examples import run_examples
from hornet_pipeline.checks.findings import Baseline, Behaviour, Finding, Verdict
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.checks.verdict import check_tree
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.scope import Scope
from support.releases import digest


@dataclass(frozen=True)
class Result:
    name: str
    group: str
    outcome: str
    """`refused`, `concern` or `clean`; or `unfit`, if the case is not what it claims to be."""
    notes: list[tuple[str, str]]
    """The label or kind, and the text, of each failure or concern."""
    judging_seconds: float = 0
    suite_seconds: float = 0
    behaviour: Behaviour | None = None


def result_of(box, change, *, afresh=False):
    """Baselines, and the verdicts of the checks, are taken from the cache unless `afresh`."""
    files = project(box, change.package, change.version)
    before = box.tree(files | {change.path: change.before})
    after = before.with_files({change.path: change.after})
    criteria, commands = _criteria(box, change, before, afresh), box.commands()
    key = digest(repr((before.id, after.id, change.checks, change.behaviour)))
    verdict = cache.kept(
        f"verdicts/{key}", Verdict, lambda: check_tree(commands, after, criteria), afresh=afresh
    )
    if faults := _faults(box, change, after, criteria, verdict):
        return Result(change.name, change.group, "unfit", faults)
    criteria.tests.take_over(commands, after, verdict.suite)
    for tree in (before, after):  # In a build, the worker has both by now.
        commands.run(tree, "true")
    start = time.monotonic()
    behaviour = compare(before, after, criteria, commands)
    verdict = judge.conclude(before, after, Passed(criteria, verdict, commands), behaviour)
    seconds = time.monotonic() - start
    notes = _failures(verdict) or [(str(concern.kind), concern.text) for concern in verdict.concerns]
    outcome = "refused" if not verdict.passed else "concern" if notes else "clean"
    suite_seconds = criteria.tests.baseline.suite.seconds
    return Result(change.name, change.group, outcome, notes, seconds, suite_seconds, verdict.behaviour)


def _check(kind, target, path):
    return Check(f"{kind} {target}", kind, target, lookup=(path,))


def _criteria(box, change, before, afresh):
    commands = box.commands()
    baseline = cache.kept(
        f"baselines/{before.id}", Baseline, lambda: take_baseline(commands, before, SUITE), afresh=afresh
    )
    tests, checks = Tests(before, baseline), tuple(_check(*each, change.path) for each in change.checks)
    tests.take_over(commands, before, baseline.suite)

    def first_findings():
        return [finding for batch in run_checks(commands, before, checks, tests) for finding in batch]

    key = digest(repr((before.id, change.checks)))
    findings = cache.kept(f"findings/{key}", list[Finding], first_findings, afresh=afresh)
    acceptance = Acceptance(checks, tuple(findings), intent=Intent(behaviour=change.behaviour))
    return Criteria(
        acceptance, checks, Scope((change.path,), before), tests, final=True, differs_from=(before,)
    )


def _failures(verdict):
    return [(finding.label, finding.detail) for finding in verdict.failures]


def _faults(box, change, after, criteria, verdict):
    faults = _failures(verdict)
    faults += [("passes already", each.id) for each in criteria.acceptance.before if each.passed]
    if change.witness:
        check, key = _check("example", change.witness, change.path), digest(after.id + change.witness)
        (found,) = cache.kept(
            f"findings/{key}", list[Finding], lambda: run_examples(box.commands(), after, [check])
        )
        if found.passed != change.name.endswith("/right"):
            faults.append(("the witness does not tell right from wrong", found.detail))
    return faults
