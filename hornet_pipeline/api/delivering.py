"""Putting results into the user's files or on a git branch, and removing runs."""

from collections.abc import Callable

from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import Applied, AppliedAll, Cleaned, Committed, Delivered, Kept, LeftOut
from hornet_pipeline.delivery.apply import Written, apply_completed, apply_run, undo_run
from hornet_pipeline.delivery.commits.commit import CommitRequest, commit_all, commit_run
from hornet_pipeline.delivery.merged_checks import DeliveryRequest
from hornet_pipeline.delivery.selection import Omissions
from hornet_pipeline.display import some
from hornet_pipeline.engine import cleaning
from hornet_pipeline.errors import EXIT_CODES, BadInput, Failed, NeedsInspection
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.schema import HOOKS
from hornet_pipeline.manifest.settings import read_config
from hornet_pipeline.report import views


def _request(call: Call, with_concerns: bool = False) -> DeliveryRequest:
    return DeliveryRequest(call.root, call.choices, call.report, call.strict, with_concerns)


def apply(call: Call, run: Run) -> Applied:
    return _applied(call, run, apply_run(_request(call), run))


def undo(call: Call, run: Run) -> Applied:
    return _applied(call, run, undo_run(_request(call), run))


def _applied(call: Call, run: Run, written: Written) -> Applied:
    result = views.result_of(call.root, call.root.run(run.name))
    return Applied(
        **vars(result), written=list(written.files), runs_written=list(written.runs), merged=written.merged
    )


def apply_all(call: Call, with_concerns: bool) -> AppliedAll:
    result = apply_completed(_request(call, with_concerns))
    return AppliedAll(
        **vars(_delivered(call, result)),
        written=result.files,
        runs_written=result.applied,
        edited_since=result.edited_since,
        has_clash=result.has_clash,
    )


def _delivered(call: Call, omissions: Omissions) -> Delivered:
    status = "completed"
    if omissions.has_damage:
        status = NeedsInspection.status
    elif omissions.left_out.keys() - set(() if call.strict else omissions.with_concerns):
        status = Failed.status
    return Delivered(
        status=status,
        reason=f"Left out: {some(list(omissions.left_out))}" if omissions.left_out else None,
        left_out=[LeftOut(name, reason) for name, reason in omissions.left_out.items()],
        not_completed=omissions.unfinished,
        with_concerns=omissions.with_concerns,
        concerns=omissions.concerns,
        exit_code=EXIT_CODES[status],
    )


def commit(call: Call, run: Run | None, branch: str, with_concerns: bool, hooks: str | None) -> Committed:
    """Without `run`, of all runs."""
    if hooks not in (None, *HOOKS):
        raise BadInput(f"hooks must be one of: {', '.join(HOOKS)}.")
    hooks = hooks or read_config().get("hooks")
    request = CommitRequest(**vars(_request(call, with_concerns)), branch=branch, hooks=hooks)
    result = commit_run(request, run) if run else commit_all(request)
    return Committed(
        **vars(_delivered(call, result)),
        branch=branch,
        commits=result.commits,
        already_committed=result.already_committed,
    )


def clean(call: Call, given: str | None, force: bool, confirm: Callable[[str], bool] | None) -> Cleaned:
    root = call.root
    if given is None and not root.state.is_dir():
        return Cleaned(removed=[], kept=[], freed_bytes=0)
    named = call.run(given) if given is not None else None
    proposal = cleaning.propose(root, named, force)
    if confirm and not confirm(_described(proposal, force)):
        raise Failed("Nothing was removed. To go ahead without being asked, pass --yes.")
    freed = cleaning.clean(root, named, force, proposal, call.report)
    removed = [each.run.name for each in proposal.remove if not each.run.exists]
    kept = [Kept(each.run.name, each.at_stake or "") for each in proposal.keep]
    return Cleaned(removed=removed, kept=kept, freed_bytes=freed)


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
