"""Gathering a goal's checks, trying them on the untouched source, and freezing them."""

from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks import amendments, environment
from hornet_pipeline.checks.acceptance import Acceptance, Discarded
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.suite import covers
from hornet_pipeline.checks.verdict import run_checks
from hornet_pipeline.coding.session import Session
from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.evidence import layout
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.planning import verifier
from hornet_pipeline.planning.feasibility import why_hopeless


def freeze(session: Session) -> Acceptance:
    goal, touched = session.goal, set[str]()

    def trial(checks: Sequence[Check]) -> list[Finding]:
        if not checks:
            return []
        name = session.records.next_name(layout.CHECKS_BEFORE)
        commands = session.checker.commands(name)
        found = {
            f.id: f
            for batch in run_checks(commands, session.snapshot, checks, session.checker.tests)
            for f in batch
        }
        session.records.add(name, {"tree": session.snapshot.id, "findings": list(found.values())})
        touched.update(commands.touched)
        return [found[check.id] for check in checks]

    own = [replace(check, lookup=session.plan.files) for check in goal.all_checks]
    # An ancestor's check that the revision restates stays the ancestor's, and so beyond doubt.
    checks = list({check.id: check for check in (*own, *_inherited(session))}.values())
    before = {finding.id: finding for finding in trial(checks)}
    hopeless = {c: why for c in checks if (why := why_hopeless(c, before[c.id], session.checker.scope))}
    # In a goal about another language, `add(1, 2) == 3` is prose.
    prose = [Discarded(check.label, why) for check, why in hopeless.items() if check.in_goal]
    own, checks = ([c for c in group if not (c.in_goal and c in hopeless)] for group in (own, checks))
    for check in checks:
        if why := hopeless.get(check):
            raise Failed(
                f"The check `{check.label}` can never pass: {why}. Correct it, or `files`, and build again."
            )
        _check_usable(session, check, before[check.id])
    written = verifier.saved(session)
    # An example that already holds may be a quote of the bug, so it is no reason to do without the verifier.
    has_checks = any(c.kind != "result" and not (c.in_goal and before[c.id].passed) for c in own)
    if written is None and not has_checks and not session.checker.scope.only_tests:
        written = verifier.write_checks(session, trial)
    checks += [
        check for check in (written.checks if written else ()) if check.id not in before.keys() | goal.retire
    ]
    checks, dropped = amendments.amend(checks, session.run.questions)
    untried = [check for check in checks if check.id not in before or before[check.id].label != check.label]
    before |= {finding.id: finding for finding in trial(untried)}
    return Acceptance(
        tuple(checks),
        tuple(before[check.id] for check in checks),
        goal.retire,
        (*prose, *(written.discarded if written else ()), *dropped),
        tuple(sorted(session.checker.tests.flaky)),
        tuple(sorted(touched)),
    )


def _inherited(session: Session) -> list[Check]:
    parent, retire = session.run.checkpoint.parent, session.goal.retire
    own = {check.id: check.label for check in session.goal.all_checks}
    kept = []
    for check in parent.checks if parent else ():
        if check.id not in retire and not (
            check.kind == "test" and any(covers(name, check.target) for name in retire)
        ):
            # A revision that reuses an id must not replace its ancestor's check by doing so.
            clashes = own.get(check.id, check.label) != check.label
            kept.append(replace(check, id=f"{check.inherited_from}.{check.id}") if clashes else check)
    return kept


def _check_usable(session: Session, check: Check, finding: Finding) -> None:
    if finding.passed:
        return
    if finding.ambiguous:
        raise BadInput(
            f"In the example {check.target}, {finding.detail}. Write it as module.{finding.undefined}(...)."
        )
    if lack := environment.what_is_missing(session.checker, f"{finding.detail}\n{finding.output}"):
        environment.ask_to_go_on(
            session.checker, f"missing:{check.id}", f"The check `{check.label}` cannot run: {lack}"
        )
