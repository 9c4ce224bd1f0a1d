"""Running checks with no model: a run's frozen ones, or those of manifests, with a report in JUnit XML."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from xml.etree import ElementTree

from hornet_pipeline.api import building
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import CheckReport, CheckResult, GoalChecks, Verified
from hornet_pipeline.checks import saved_strength
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.strength import Bounds, Strength
from hornet_pipeline.display import plain, some
from hornet_pipeline.engine import checking
from hornet_pipeline.engine.batches import loading
from hornet_pipeline.engine.checking import CheckedGoal, check_goals
from hornet_pipeline.errors import EXIT_CODES, BadInput, Failed
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.report import views
from hornet_pipeline.report.result import fields_to_json

DEFAULT_BOUNDS = Bounds()
"""For measuring strength."""


def verify(
    call: Call, run: Run, strength: bool, max_mutations: int | None, max_seconds: int | None
) -> Verified:
    bounds = Bounds(
        DEFAULT_BOUNDS.mutations if max_mutations is None else max_mutations,
        DEFAULT_BOUNDS.seconds if max_seconds is None else max_seconds,
    )
    with checking.rechecked(call.root, run, call.choices, call.report, call.shared) as checked:
        result = Verified(**vars(views.result_of(call.root, run)), verified=False)
        if checked is None:
            return replace(result, exit_code=EXIT_CODES[result.status] or Failed.exit_code)
        checker, verdict = checked
        result = replace(result, verified=verdict.passed, checks=_check_results(verdict.findings))
        if not verdict.passed:
            failure = verdict.failures[0]
            reason = f"The evidence is whole, but `{failure.label}` fails now:\n{failure.detail}"
            return replace(result, status=Failed.status, reason=reason, exit_code=Failed.exit_code)
        if strength:
            result = _with_strength(result, saved_strength.measure(checker, verdict, bounds))
    return call.with_exit_code(result, 0)


def _with_strength(result: Verified, strength: Strength) -> Verified:
    spots = [{"kind": "unexecuted", **asdict(line)} for line in strength.unexecuted]
    spots += [{"kind": "survivor", **asdict(mutation)} for mutation in strength.survivors]
    return replace(result, weak_spots=spots, strength=fields_to_json(strength, "unexecuted", "survivors"))


def _check_results(findings: Sequence[Finding]) -> list[CheckResult]:
    return [CheckResult(each.id, each.label, each.passed, each.detail) for each in findings]


def check(call: Call, paths: Sequence[str | Path], junit: str | Path | None) -> CheckReport:
    if not paths:
        raise BadInput("Name a manifest to check.")
    target = None if junit is None else call.path(junit)
    if target and (target.is_dir() or target.suffix.lower() in (".yaml", ".yml")):
        raise BadInput(f"--junit names the XML file to write, which {target} cannot be.")
    manifests = loading.manifests_in(map(call.path, paths))
    request = replace(building.request_for(call), manifests=manifests)
    checked = check_goals(request, loading.goals_of(request, manifests))
    failing = [each.goal.name for each in checked if not each.passed]
    status = Failed.status if failing else "completed"
    reason = f"Not passing: {some(failing)}" if failing else None
    goals = [_goal_checks(each) for each in checked]
    if target:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(_junit(goals))
    return CheckReport(status=status, reason=reason, goals=goals, exit_code=EXIT_CODES[status])


def _goal_checks(checked: CheckedGoal) -> GoalChecks:
    checks = _check_results(checked.findings)
    return GoalChecks(checked.goal.name, checked.goal.manifest, checked.passed, checked.problem, checks)


def _junit(goals: Sequence[GoalChecks]) -> bytes:
    top = ElementTree.Element("testsuites", name="hornet check")
    for goal in goals:
        suite = ElementTree.SubElement(top, "testsuite", name=_legal(goal.name))
        for each in goal.checks:
            _add_case(suite, goal, each.label, None if each.passed else "failure", each.detail)
        if goal.reason:
            _add_case(suite, goal, "the goal can be checked", "error", goal.reason)
    for group in (top, *top):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(attribute, str(len(list(group.iter(tag)))))
    ElementTree.indent(top)
    xml: bytes = ElementTree.tostring(top, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _add_case(
    suite: ElementTree.Element, goal: GoalChecks, name: str, fault: str | None, detail: str
) -> None:
    names = {"classname": _legal(goal.name), "name": _legal(name), "file": _legal(goal.manifest)}
    case = ElementTree.SubElement(suite, "testcase", names)
    if fault:
        text = _legal(detail)
        ElementTree.SubElement(case, fault, message=text.partition("\n")[0]).text = text


def _legal(text: str) -> str:
    """XML has no way to write controls, nor these two."""
    return plain(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
