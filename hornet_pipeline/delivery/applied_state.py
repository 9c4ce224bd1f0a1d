"""Whether a run's change is in the user's source, and which checks must hold there.

Every command imports this, so what runs checks is imported only where they run.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hornet_pipeline.evidence import layout, receipts
from hornet_pipeline.evidence.ancestry import applied_dependents
from hornet_pipeline.evidence.layout import ACCEPTANCE, PLAN
from hornet_pipeline.evidence.presence import is_applied, presence_in_files
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Plan, Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Check, Goal
from hornet_pipeline.phases import Phase
from hornet_pipeline.source.lines import Presence

if TYPE_CHECKING:
    from hornet_pipeline.checks.checker import Checker
    from hornet_pipeline.checks.commands import KnownRuns
    from hornet_pipeline.checks.findings import Finding


def source_and_checks(goal: Goal, source: str) -> str:
    return fingerprint(goal.requirements, source)


def was_seen_to_hold(run: Run, goal: Goal, source: str) -> bool:
    return bool(run.checkpoint.applied and run.checkpoint.applied.holds == source_and_checks(goal, source))


def created_files(root: Root, run: Run) -> tuple[str, ...]:
    """Those that its result makes, and those that it made when it was applied before."""
    completion, applied = run.completion(), run.checkpoint.applied
    created = list(applied.created) if applied else []
    for change in root.store.changes(completion.snapshot, completion.tree):
        if change.before is None:
            created.append(change.path)
    return tuple(dict.fromkeys(created))


def has_outgrown_result(run: Run) -> bool:
    """While a goal is applied, checks can be added that were tried on the source and never on its result."""
    receipt = run.records.read(layout.receipt(Phase.SNAPSHOT), receipts.Receipt)
    return receipt.inputs["the goal"] != fingerprint(run.checkpoint.goal.requirements)


def is_in_source(root: Root, run: Run, goal: Goal, source: str) -> bool:
    """Applied by Hornet, merged from its commit, or put there by hand; and still worded as it was then."""
    if not run.exists or not run.checkpoint.completion or run.checkpoint.goal.wording != goal.wording:
        return False
    completion = run.completion()
    if is_applied(root, run):
        return True
    # One that changed nothing was met already, which its own steps find out again.
    if run.checkpoint.was_applied or not completion.files or source == run.checkpoint.users_source:
        return False
    return presence_in_files(root, run) is Presence.PRESENT


def may_have_come_edited(root: Root, run: Run, goal: Goal, source: str) -> bool:
    """Its commit may have been edited before it was merged. Then only its checks can tell, if they failed before."""
    from hornet_pipeline.checks.acceptance import Acceptance

    if not run.exists or not run.committed or run.checkpoint.goal.wording != goal.wording:
        return False
    if source == run.checkpoint.users_source or not run.records.read(ACCEPTANCE, Acceptance).proving:
        return False
    return presence_in_files(root, run) is Presence.EDITED


def check_on(
    root: Root,
    checker: "Checker",
    source: str,
    retired: Sequence[str] = (),
    known_runs: "KnownRuns | None" = None,
) -> "list[Finding]":
    """The goal's checks up to the first that fails, on a state of the source that is not its own result.

    Those of its needs are left to them. `retired` are the ones that results in that state have retired.
    """
    from hornet_pipeline.checks.criteria import run_checks

    run = checker.run
    # Held to a check that its revision has retired, a goal would undo that revision.
    retired = list(retired)
    for dependent in applied_dependents(root, run):
        retired += dependent.checkpoint.goal.retire
    of_needs = {check.id for need in run.checkpoint.needs for check in need.checks}
    checks = [check for check in standing_checks(run) if check.id not in of_needs]
    checks = [check for check in checks if not _is_retired(check, run, retired)]
    name = run.records.next_name(layout.CHECKS_ON_SOURCE)
    tree, commands = checker.snapshot.at(source), checker.commands(name, known_runs=known_runs)
    findings: list[Finding] = []
    for batch in run_checks(commands, tree, checks, checker.tests.on(tree), (*checker.goal.retire, *retired)):
        findings += batch
        if not all(finding.passed for finding in batch):
            break
    run.records.add(name, {"tree": source, "findings": findings})
    return findings


def _is_retired(check: Check, run: Run, retired: list[str]) -> bool:
    from hornet_pipeline.checks.testing.names import covers

    qualified_id = f"{check.inherited_from or run.name}.{check.id}"
    if check.id in retired or qualified_id in retired:
        return True
    return check.kind == "test" and any(covers(name, check.target) for name in retired)


def standing_checks(run: Run) -> list[Check]:
    """The frozen checks, brought up to date with the manifest of a goal that is already applied."""
    from hornet_pipeline.checks.acceptance import Acceptance
    from hornet_pipeline.checks.amendments import amend

    goal = run.checkpoint.goal
    acceptance = run.records.read(ACCEPTANCE, Acceptance)
    lookup = goal.files or run.records.read(PLAN, Plan).files
    frozen = []
    for check in acceptance.checks:
        is_beyond_manifest = check.author == "model" or check.amended or check.inherited_from
        if is_beyond_manifest and check.id not in goal.retire:
            frozen.append(check)
    unused = {discarded.check for discarded in acceptance.discarded}
    written = []
    for check in goal.all_checks:
        if not (check.in_goal and check.label in unused):
            written.append(check.frozen(lookup, run.checkpoint.snapshot))
    own, _ = amend(written, run.questions)
    inherited = [check for check in frozen if check.inherited_from]
    return list({check.id: check for check in (*frozen, *own, *inherited)}.values())
