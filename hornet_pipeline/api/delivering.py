"""Putting results into the user's files, and removing runs."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import Applied, AppliedAll, Cleaned
from hornet_pipeline.delivery import apply_all as merging
from hornet_pipeline.delivery.apply import Written, apply_run, undo_run
from hornet_pipeline.delivery.selection import Omissions
from hornet_pipeline.engine import cleaning
from hornet_pipeline.errors import EXIT_CODES, Failed, NeedsInspection
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.report import views
from hornet_pipeline.wording import some


def apply(call: Call, run: Run) -> Applied:
    return _applied(call, run, apply_run(call.root, run, call.choices, call.report, call.strict))


def undo(call: Call, run: Run) -> Applied:
    return _applied(call, run, undo_run(call.root, run))


def _applied(call: Call, run: Run, written: Written) -> Applied:
    summary = views.summary(call.root, call.root.run(run.name))
    facts = {"written": list(written.files), "runs_written": list(written.runs), "merged": written.merged}
    return Applied.from_json(summary | facts)


def apply_all(call: Call, with_concerns: bool) -> AppliedAll:
    result = merging.apply_all(call.root, call.choices, call.report, call.strict, with_concerns)
    data: dict[str, Any] = omissions_as_json(result, call.strict) | {
        "written": result.files,
        "runs_written": result.applied,
        "edited_since": result.edited_since,
        "has_clash": result.has_clash,
    }
    return AppliedAll.from_json(data, EXIT_CODES[data["status"]])


def omissions_as_json(omissions: Omissions, strict: bool) -> dict[str, Any]:
    """What `apply --all` and `commit` both say of the runs that they did not deliver."""
    status = "completed"
    if omissions.has_damage:
        status = NeedsInspection.status
    elif omissions.left_out.keys() - set(() if strict else omissions.with_concerns):
        status = Failed.status
    return {
        "status": status,
        "reason": f"Left out: {some(list(omissions.left_out))}" if omissions.left_out else None,
        "left_out": [{"name": name, "reason": reason} for name, reason in omissions.left_out.items()],
        "not_completed": omissions.unfinished,
        "with_concerns": omissions.with_concerns,
        "concerns": [asdict(concern) for concern in omissions.concerns],
    }


def clean(call: Call, given: str | None, force: bool, confirm: Callable[[str], bool] | None) -> Cleaned:
    root = call.root
    if given is None and not root.state.is_dir():
        return Cleaned.from_json({"removed": [], "kept": [], "freed_bytes": 0})
    named = call.run(given) if given is not None else None
    proposal = cleaning.propose(root, named, force)
    if confirm and not confirm(_described(proposal, force)):
        raise Failed("Nothing was removed. To go ahead without being asked, pass --yes.")
    freed = cleaning.clean(root, named, force, proposal, call.report)
    data = {
        "removed": [each.run.name for each in proposal.remove if not each.run.exists],
        "kept": [{"name": each.run.name, "why": each.at_stake} for each in proposal.keep],
        "freed_bytes": freed,
    }
    return Cleaned.from_json(data)


def _described(proposal: cleaning.Proposal, force: bool) -> str:
    from rich.filesize import decimal

    lines = []
    for verb, group in (("Keep", proposal.keep), ("Remove", proposal.remove)):
        for each in group:
            line = f"{verb} {each.run.name}: {decimal(each.size)}"
            if each.at_stake:
                line += f" ({each.at_stake})"
            lines.append(line)
    if proposal.keep and not force:
        lines.append("To remove a run that is kept: hornet clean --force RUN")
    lines.append(f"Remove what no other run needs of the store and caches: up to {decimal(proposal.shared)}")
    return "\n".join(lines)
