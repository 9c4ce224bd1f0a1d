"""Putting results on a git branch."""

from dataclasses import asdict
from typing import Any

from hornet_pipeline.api.call import Call
from hornet_pipeline.api.delivering import omissions_as_json
from hornet_pipeline.api.results import Committed
from hornet_pipeline.delivery.commits import commit as commits
from hornet_pipeline.errors import EXIT_CODES
from hornet_pipeline.evidence.run import Run


def commit(call: Call, run: Run, branch: str) -> Committed:
    return _committed(branch, commits.commit_run(_request(call, branch), run))


def commit_all(call: Call, branch: str) -> Committed:
    return _committed(branch, commits.commit_all(_request(call, branch)))


def _request(call: Call, branch: str) -> commits.CommitRequest:
    return commits.CommitRequest(call.root, branch, call.choices, call.report, call.strict)


def _committed(branch: str, result: commits.CommitResult) -> Committed:
    data: dict[str, Any] = omissions_as_json(result) | {
        "branch": branch,
        "commits": [asdict(each) for each in result.commits],
        "already_committed": result.already_committed,
    }
    return Committed.from_json(data, EXIT_CODES[data["status"]])
