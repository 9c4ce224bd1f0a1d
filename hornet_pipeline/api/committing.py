"""Putting results on a git branch."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from hornet_pipeline.api.call import Call
from hornet_pipeline.api.delivering import omissions_as_json
from hornet_pipeline.api.results import Committed
from hornet_pipeline.delivery.commits import commit as commits
from hornet_pipeline.delivery.commits.hooks import hooks_of
from hornet_pipeline.errors import EXIT_CODES, BadInput
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.schema import HOOKS
from hornet_pipeline.manifest.settings import read_config


def commit(call: Call, run: Run, branch: str, hooks: str | None) -> Committed:
    return _committed(call, branch, commits.commit_run(_request(call, branch, True, hooks), run))


def commit_all(call: Call, branch: str, with_concerns: bool, hooks: str | None) -> Committed:
    return _committed(call, branch, commits.commit_all(_request(call, branch, with_concerns, hooks)))


def undecided_hooks(call: Call, runs: list[Run]) -> list[str]:
    """Those that a commit of these runs would need a choice about."""
    if read_config().get("hooks"):
        return []
    found = []
    for run in {run.checkpoint.goal.source: run for run in runs}.values():
        with suppress(BadInput):  # the commit will say so
            found += hooks_of(commits.repository_of(call.root, run))
    return list(dict.fromkeys(found))


def _request(call: Call, branch: str, with_concerns: bool, hooks: str | None) -> commits.CommitRequest:
    if hooks not in (None, *HOOKS):
        raise BadInput(f"hooks must be one of: {', '.join(HOOKS)}.")
    hooks = hooks or read_config().get("hooks")
    return commits.CommitRequest(
        call.root, branch, call.choices, call.report, call.strict, with_concerns, hooks
    )


def _committed(call: Call, branch: str, result: commits.CommitResult) -> Committed:
    data: dict[str, Any] = omissions_as_json(result, call.strict) | {
        "branch": branch,
        "commits": [asdict(each) for each in result.commits],
        "already_committed": result.already_committed,
    }
    return Committed.from_json(data, EXIT_CODES[data["status"]])
