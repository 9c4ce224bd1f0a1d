"""How an agent's conversation begins: its instructions, its tools and its task."""

import json
from functools import cache
from typing import Any

from hornet_pipeline.checks.concerns.missing import describe
from hornet_pipeline.checks.permissions import answers_by_path
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.agent.looking import top_level
from hornet_pipeline.coding.attempts import best
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.requests.briefing import briefing
from hornet_pipeline.coding.running import clipped
from hornet_pipeline.manifest.goal import words
from hornet_pipeline.rendering import render, shipped

_MOST_NAMES = 40


def protocol(job: Job) -> str:
    """Unless the user has chosen, a model that takes tools is given them."""
    settings = job.session.settings
    if settings.chosen.protocol is None and job.session.takes_tools():
        return "native"
    return settings.protocol


@cache
def tools() -> tuple[dict[str, Any], ...]:
    return tuple(json.loads((shipped("templates") / "protocols" / "agent-tools.json").read_bytes()))


def schema() -> dict[str, Any]:
    """For the json protocol: the same tools, as a list of actions."""
    forms = []
    for function in (tool["function"] for tool in tools()):
        parameters = function["parameters"]
        forms.append(
            {
                "type": "object",
                "properties": {"action": {"enum": [function["name"]]}} | parameters["properties"],
                "required": ["action", *parameters["required"]],
                "additionalProperties": False,
            }
        )
    actions = {"type": "array", "minItems": 1, "items": {"anyOf": forms}}
    return {
        "type": "object",
        "properties": {"actions": actions},
        "required": ["actions"],
        "additionalProperties": False,
    }


def system(protocol: str) -> str:
    return render("prompts/agent/system.j2", protocol=protocol, tools=[tool["function"] for tool in tools()])


def task(job: Job, parent: int | None, room: int) -> str:
    """About `room` characters, or more if the goal's own words need them."""
    goal, criteria = job.session.goal, job.criteria
    tree = job.start.at(job.attempt_tree[parent].outcome.tree) if parent else job.start
    tried, suite = best(job.attempts), criteria.tests.baseline.suite
    failures = [*job.inherited, *(tried.failures[:1] if tried else ())]
    checks = []
    for check in criteria.checks:  # what the model wrote stays hidden until it fails
        is_in_goal_text = check.in_goal and check.kind == "example" and not check.amended
        if not check.is_hidden and not check.inherited_from and not is_in_goal_text:
            checks.append(check.label[:300])
    facts = {
        "goal": goal.text,
        "task": "" if words(job.cell.task) == words(goal.text) else job.cell.task,
        "checks": checks[:_MOST_NAMES],
        "suite": suite and suite.command,
        "files": [name for name in job.cell.files or job.scope.files if name != "**"][:_MOST_NAMES],
        "can_widen": job.scope.can_widen,
        "barred": job.scope.barred,
        "is_open": answers_by_path(job.session.run),
        "reads": (*goal.reads, *job.cell.reads)[:_MOST_NAMES],
        "deliverables": [describe(each) for each in criteria.deliverables if criteria.final],
        "answers": notes.answers(job.session),
        "top": top_level(list(tree.paths))[:_MOST_NAMES],
        "changed": tree.changed_from(job.session.snapshot)[:_MOST_NAMES],
        "has_tried": tried is not None,
        "failures": [clipped(finding.detail, room // 8) for finding in failures],
    }
    left = room - len(render("prompts/agent/task.j2", **facts, briefing=""))
    # It shows the starting tree, which earlier work may have outdated.
    shown = briefing(job, left) if tree == job.start else ""
    return render("prompts/agent/task.j2", **facts, briefing=shown)
