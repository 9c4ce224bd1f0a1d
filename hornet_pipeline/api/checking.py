"""Checking manifests with no model and no run, and saying so in JUnit XML."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from hornet_pipeline.api import building
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import CheckReport, GoalChecks
from hornet_pipeline.engine.batches import gathering
from hornet_pipeline.engine.checking import CheckedGoal, check_goals
from hornet_pipeline.errors import EXIT_CODES, BadInput, Failed
from hornet_pipeline.escaping import plain
from hornet_pipeline.wording import some


def check(call: Call, paths: Sequence[str | Path], junit: str | Path | None) -> CheckReport:
    if not paths:
        raise BadInput("Name a manifest to check.")
    target = None if junit is None else call.path(junit)
    if target and (target.is_dir() or target.suffix.lower() in (".yaml", ".yml")):
        raise BadInput(f"--junit names the XML file to write, which {target} cannot be.")
    manifests = gathering.manifests_in(map(call.path, paths))
    request = replace(building.request_for(call), manifests=manifests)
    checked = check_goals(request, gathering.goals_of(request, manifests))
    failing = [each.goal.name for each in checked if not each.passed]
    status = Failed.status if failing else "completed"
    data = {
        "status": status,
        "reason": f"Not passing: {some(failing)}" if failing else None,
        "goals": [_as_json(each) for each in checked],
    }
    report = CheckReport.from_json(data, EXIT_CODES[status])
    if target:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(_junit(report.goals))
    return report


def _as_json(checked: CheckedGoal) -> dict[str, Any]:
    return {
        "name": checked.goal.name,
        "manifest": checked.goal.manifest,
        "passed": checked.passed,
        "reason": checked.problem,
        "checks": [
            {"id": each.id, "label": each.label, "passed": each.passed, "detail": each.detail}
            for each in checked.findings
        ],
    }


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
