"""Reading the records of earlier releases as this one has them. The files themselves never change.

A new field whose default suits an old record needs nothing here. If it is part of a fingerprint, mark it
`hashing.ADDED_LATER`, or old runs go stale.

The messages that are searched here are those that format 1 stored. They do not follow later rewordings.
"""

import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from hornet_pipeline.concerns import ConcernKind
from hornet_pipeline.evidence import layout
from hornet_pipeline.manifest.goal import Limits

Fields = dict[str, Any]
_MATCHES_INPUTS = "The code answers the examples by matching their inputs, so it may not work for others."


def upgrade(name: str, fields: Fields, read: Callable[[str], Fields]) -> Fields:
    """`read` gives another record of the run, as it is stored."""
    if fields["format_version"] == 1:
        fields = _from_format_1(name, fields, read)
    if name == layout.CHECKPOINT:
        fields = _with_written_limits(_with_times_forced(fields))
    if name == layout.PLAN and "intent" not in fields:
        fields = _with_intent(fields)
    return fields


def _with_intent(plan: Fields) -> Fields:
    """Enough to verify and apply the result, whose scripts were open by its goal's words. A build plans anew."""
    return plan | {"intent": {"leave": plan.get("barred", []), "allow": [f"{ConcernKind.JUDGE_CHANGED}:**"]}}


def _with_times_forced(checkpoint: Fields) -> Fields:
    """For any format, since a run that began in format 1 was saved in format 2 without it."""
    times_forced = checkpoint.get("forced", {}) | checkpoint.get("times_forced", {})
    return checkpoint | {"times_forced": times_forced}


def _with_written_limits(checkpoint: Fields) -> Fields:
    """Format 1 does not say which limits the manifest set, so those that are not the default count as set."""
    goal, defaults = checkpoint["goal"], asdict(Limits())
    written = goal.setdefault("written_limits", [])
    written += [
        name for name, value in goal["limits"].items() if value != defaults[name] and name not in written
    ]
    return checkpoint


def _from_format_1(name: str, fields: Fields, read: Callable[[str], Fields]) -> Fields:
    if name == layout.CHECKPOINT:
        return _checkpoint(fields)
    if name == layout.ACCEPTANCE:
        return _acceptance(fields)
    if name in (layout.ACCEPTED, layout.COMPLETION):
        return fields | {"concerns": _concerns(fields["unproven"])}
    if fields.get("matches_inputs"):  # a verdict
        return fields | {"concerns": _concerns(_MATCHES_INPUTS)}
    if numbered := re.fullmatch(r"(.+)/(attempts|outcomes)/(\d+)\.json", name):
        folder, kind, number = numbered[1], numbered[2], int(numbered[3])
        if kind == "attempts":
            return _exchange(fields, number)
        return _outcome(fields, number, _tree_of(fields, folder, read))
    return fields


def _concerns(unproven: str | None) -> list[Fields]:
    if unproven is None:
        return []
    kind = ConcernKind.HARD_CODED if unproven == _MATCHES_INPUTS else ConcernKind.NO_PROOF
    return [{"kind": kind, "text": unproven}]


def _checkpoint(fields: Fields) -> Fields:
    flags = re.findall(r"--((?:max|cell)-(?:turns|tools))", fields["reason"] or "")
    return fields | {"exhausted": [flag.replace("-", "_") for flag in flags]}


def _acceptance(fields: Fields) -> Fields:
    test_checks = {check["id"] for check in fields["checks"] if check["kind"] == "test"}
    for finding in fields["before"]:
        first_line = finding["detail"].partition("\n")[0]
        if finding["id"] in test_checks and first_line.endswith(" failed"):
            others = re.search(r"\nAlso: (.*)\Z", finding["detail"])
            tests = [first_line.removesuffix(" failed"), *(others[1].split(", ") if others else ())]
            finding["unpassed"] = dict.fromkeys(tests, "failed")
    return fields


def _exchange(fields: Fields, number: int) -> Fields:
    request = fields["request"]
    request["messages"] = _messages(request["system"], request["user"])
    request["brief"] = _messages(*request["brief"]) if request.get("brief") else []
    if framing := fields.get("framing"):
        fields["context"] = framing | {"parent": _parent(number, framing["fresh"])}
    return fields


def _messages(system: str, user: str) -> list[Fields]:
    return [{"role": "system", "content": system}, {"role": "user", "content": user}]


def _outcome(fields: Fields, number: int, tree: str) -> Fields:
    parent = _parent(number, fields["fresh"] or fields["carried"])
    return fields | {"id": number, "parent": parent, "tree": tree, "tool_results": fields["looks"]}


def _parent(number: int, starts_afresh: bool) -> int | None:
    """Format 1 says only whether an attempt goes on from those before it."""
    return None if starts_afresh or number == 1 else number - 1


def _tree_of(outcome: Fields, job: str, read: Callable[[str], Fields]) -> str:
    if outcome["tree"]:
        return str(outcome["tree"])
    if outcome["carried"]:
        return str(read(layout.JobFolder(job).record)["start"])
    return str(read(outcome["origin"])["framing"]["base"])
