"""Gathering a goal's checks, trying them on the untouched source, and freezing them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks import amendments, async_examples
from hornet_pipeline.checks.acceptance import Acceptance, Discarded
from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.testing.gates import EXPECTED_FAILURE, WITH_EXPECTED_FAILURES
from hornet_pipeline.checks.testing.names import covers, starts_with_runner
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.coding.session import Session
from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.planning import environment, verifier
from hornet_pipeline.planning.intent.propose import with_behaviour_checked, with_special_cases
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import Scope

_OTHER_PLATFORM = re.compile(r"\b(windows|win32|mac ?os|osx|darwin|\w*bsd|linux|platform)\b", re.I)


class Trial:
    """Runs checks on the untouched source, and notes the protected files that they write to."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.touched: set[str] = set()

    def run(self, checks: Sequence[Check], tests: Tests | None = None) -> dict[str, Finding]:
        """By the check's id. With `tests`, on their tree."""
        if not checks:
            return {}
        session = self.session
        name = session.records.next_name(layout.CHECKS_BEFORE)
        commands = session.checker.commands(name, cached=True)
        tests = tests or session.checker.tests
        found: dict[str, Finding] = {}
        for batch in run_checks(commands, tests.snapshot, checks, tests):
            found |= {finding.id: finding for finding in batch}
        session.records.add(name, {"tree": tests.snapshot.id, "findings": list(found.values())})
        self.touched.update(commands.touched)
        return {check.id: found[check.id] for check in checks}


def freeze(session: Session) -> Acceptance:
    goal = session.goal
    trial = Trial(session)
    planned = [check for cell in session.plan.cells for check in cell.checks]
    own = [check.frozen(session.plan.files, session.snapshot.id) for check in (*goal.all_checks, *planned)]
    # An ancestor's check that the revision restates stays the ancestor's, and so beyond doubt.
    gathered = list({check.id: check for check in (*own, *inherited_checks(session))}.values())
    of_needs = _checks_of_needs(session)
    before = trial.run([*gathered, *of_needs])
    checks, prose = _sift(session, gathered, before)
    discarded = [*prose.values(), *_unable_to_run(session, of_needs, before)]
    checks += [check for check in of_needs if before[check.id].passed]
    if goal.upgrade:  # what is to be mended fails only on the new versions
        mends = {check.id for cell in session.plan.cells[1:] for check in cell.checks}
        before |= trial.run([check for check in checks if check.id in mends], session.checker.to_mend)

    written = session.records.find(layout.written_checks(goal.topic), verifier.Written)
    has_checks = any(_can_prove(check, before) for check in own if check not in prose)
    # Code that is to behave as it did is proven by comparing it.
    needs_none = (
        session.checker.scope.only_tests or goal.is_feedback or session.plan.intent.behaviour == "same"
    )
    if written is None and not has_checks and not needs_none:
        written = verifier.write_checks(session, trial.run)
    if written:
        checks += [check for check in written.checks if check.id not in before.keys() | goal.retire]
        discarded += written.discarded

    checks, dropped = amendments.amend(checks, session.run.questions)
    untried = [check for check in checks if check.id not in before or before[check.id].label != check.label]
    before |= trial.run(untried)
    checks = [async_examples.pinned(check, before[check.id], session.plan.intent) for check in checks]
    if all(before[check.id].passed for check in checks):
        checks = [_with_expected_failures(check, before[check.id]) for check in checks]
        before |= trial.run([check for check in checks if check.type == WITH_EXPECTED_FAILURES])
    for check in checks:
        if excused := list(before[check.id].excused):
            more = f" and {len(excused) - 3} more" if len(excused) > 3 else ""
            session.note(
                f"Skipped today, so `{check.label}` can pass without: {', '.join(excused[:3])}{more}"
            )
    may_be_met = goal.may_be_skipped or any(need.cause == "met" for need in session.run.checkpoint.needs)
    acceptance = Acceptance(
        tuple(checks),
        tuple(before[check.id] for check in checks),
        goal.retire,
        (*discarded, *dropped),
        tuple(sorted(session.checker.tests.flaky)),
        tuple(sorted(trial.touched)),
        is_met=may_be_met and all(before[check.id].passed for check in checks),
    )
    intent = with_behaviour_checked(session.checker, session.plan.intent, acceptance)
    return replace(acceptance, intent=with_special_cases(session.checker, intent, acceptance))


def _with_expected_failures(check: Check, finding: Finding) -> Check:
    """When nothing else fails, the tests that are marked to fail must be what the goal is about."""
    if EXPECTED_FAILURE in finding.excused.values() and not check.inherited_from:
        return replace(check, type=WITH_EXPECTED_FAILURES)
    return check


def _sift(
    session: Session, checks: Sequence[Check], before: dict[str, Finding]
) -> tuple[list[Check], dict[Check, Discarded]]:
    """The usable checks, and those that were only prose. Any other that can never pass ends the build."""
    usable = []
    prose = {}
    for check in checks:
        why = _why_hopeless(check, before[check.id], session.checker.scope)
        if not why:
            _check_usable(session, check, before[check.id])
            usable.append(check)
        elif check.in_goal:
            # In a goal about another language, `add(1, 2) == 3` is prose.
            prose[check] = Discarded(check.label, why)
        else:
            raise Failed(
                f"The check `{check.label}` can never pass: {why}. Correct it, or `files`, and build again."
            )
    return usable, prose


def _can_prove(check: Check, before: dict[str, Finding]) -> bool:
    if check.of_project:
        return False
    # An example that already holds may be a quote of the bug, so it is no reason to do without the verifier.
    return check.kind != "result" and not (check.in_goal and before[check.id].passed)


def inherited_checks(session: Session) -> list[Check]:
    parent = session.run.checkpoint.parent
    if not parent:
        return []
    own_labels = {check.id: check.label for check in session.goal.all_checks}
    kept = []
    for check in parent.checks:
        # The revision has the project's checks itself, as they stand now.
        if check.of_project or _is_retired(check, session.goal.retire):
            continue
        # A revision that reuses an id must not replace its ancestor's check by doing so.
        if check.id in own_labels and own_labels[check.id] != check.label:
            kept.append(replace(check, id=f"{check.inherited_from}.{check.id}"))
        else:
            kept.append(check)
    return kept


def _checks_of_needs(session: Session) -> list[Check]:
    checks: dict[str, Check] = {}
    for need in session.run.checkpoint.needs:
        checks |= {check.id: check for check in need.checks if not _is_retired(check, session.goal.retire)}
    for check in inherited_checks(session):
        checks.pop(check.id, None)
    return list(checks.values())


def _unable_to_run(session: Session, of_needs: list[Check], before: dict[str, Finding]) -> list[Discarded]:
    """A need's check that fails from the start is not this goal's to mend."""
    failing = {check.id: check for check in of_needs if not before[check.id].passed}
    for need in session.run.checkpoint.needs:
        for check in need.checks:
            if need.cause == "stated" and check.id in failing:
                raise Failed(
                    f"Before any change, the check `{check.label}` of {check.inherited_from} fails here:\n"
                    f"{before[check.id].detail}\nGive this goal the `setup`, `env` and `reads` that the check takes. "
                    f"If two needs do not go together, have one need the other. Or add: retire: [{check.id}]"
                )
    why = "it fails here before any change, so it is left to the merged results"
    return [Discarded(check.label, why) for check in failing.values()]


def _is_retired(check: Check, retire: Sequence[str]) -> bool:
    if check.id in retire or check.id.removeprefix(f"{check.inherited_from}.") in retire:
        return True
    return check.kind == "test" and any(covers(name, check.target) for name in retire)


def _check_usable(session: Session, check: Check, finding: Finding) -> None:
    if finding.passed:
        return
    if finding.ambiguous:
        raise BadInput(
            f"In the example {check.target}, {finding.detail}. Write it as module.{finding.undefined}(...)."
        )
    reason = finding.detail.rpartition("Skipped: ")[2].rpartition("\n")[2]
    if set(finding.unpassed.values()) == {"skipped"} and _OTHER_PLATFORM.search(reason):
        problem = f"The check `{check.label}` cannot pass, as this platform skips it: {finding.detail}"
        environment.ask_to_go_on(session.checker, f"skipped:{check.id}", problem)
    if lack := environment.what_is_missing(session.checker, f"{finding.detail}\n{finding.output}"):
        environment.ask_to_go_on(
            session.checker, f"missing:{check.id}", f"The check `{check.label}` cannot run: {lack}"
        )


def _why_hopeless(check: Check, finding: Finding, scope: Scope) -> str | None:
    """`finding` is the check's result on the untouched source."""
    if finding.passed or check.source:
        return None
    tree = scope.snapshot
    path, _, name = check.target.partition("::")
    if check.is_relative and not finding.measured:
        return f"there is no number to start from, as {finding.detail}"
    if check.kind == "file" and not scope.can_join(check.target) and check.target not in dict(scope.raised):
        return f"{check.target} is not among the files that may change"
    if check.kind == "test" and starts_with_runner(check.target):
        return _why_unwritten(check, finding, scope)
    if check.kind == "test" and not scope.permits(path):
        if not any(covers(path, known) for known in (*tree.paths, *scope.files)):
            return None if scope.permits(f"{path}/test_new.py") else f"there is no {path}"
        # A method may be inherited and parameters generated, so only the first name must be in the file.
        outermost = name.partition("::")[0].partition("[")[0]
        text = tree.text(path)
        is_absent = set(finding.unpassed.values()) == {"never reached"}
        if is_absent and text and not _may_define(path, text, outermost):
            return f"{path} has no {outermost}"
    if finding.undefined:
        files = scope.named(tree)
        if files and not any(language_of(file).runs_examples for file in files):
            return "examples are Python calls, and no Python file may change"
    return None


def _may_define(path: str, text: str, name: str) -> bool:
    if path.endswith(".py"):
        return name in text or "import *" in text
    return any(word in f"{path} {text}" for word in re.findall(r"\w+", name))  # a title may be computed


def _why_unwritten(check: Check, finding: Finding, scope: Scope) -> str | None:
    """For a test that is named without its file."""
    tree, name = scope.snapshot, check.target.partition("::")[2]
    if finding.unpassed != {check.target: "never reached"} or scope.can_widen:
        return None
    if any(is_test(file) or file.endswith(".rs") or not tree.entry(file) for file in scope.files):
        return None
    if any(_may_define(path, tree.text(path) or "", name) for path in tree.paths if is_test(path)):
        return None
    return f"no test is named {name}, and no test file may change"
