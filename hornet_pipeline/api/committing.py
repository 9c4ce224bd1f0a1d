"""Putting results on a git branch."""

from dataclasses import asdict

from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import Committed
from hornet_pipeline.delivery.commits import commit as commits
from hornet_pipeline.errors import EXIT_CODES, Failed, NeedsInspection
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.wording import some


def commit(call: Call, run: Run, branch: str) -> Committed:
    return _committed(branch, commits.commit_run(_request(call, branch), run))


def commit_all(call: Call, branch: str) -> Committed:
    return _committed(branch, commits.commit_all(_request(call, branch)))


def _request(call: Call, branch: str) -> commits.CommitRequest:
    return commits.CommitRequest(call.root, branch, call.choices, call.report, call.strict)


def _committed(branch: str, result: commits.CommitResult) -> Committed:
    status = "completed"
    if result.has_damage:
        status = NeedsInspection.status
    elif result.left_out:
        status = Failed.status
    data = {
        "status": status,
        "reason": f"Left out: {some(list(result.left_out))}" if result.left_out else None,
        "branch": branch,
        "commits": [asdict(each) for each in result.commits],
        "left_out": [{"name": name, "reason": reason} for name, reason in result.left_out.items()],
        "not_completed": result.unfinished,
        "already_committed": result.already_committed,
    }
    return Committed.from_json(data, EXIT_CODES[status])
