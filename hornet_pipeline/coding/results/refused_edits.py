"""Files that the model meant to change, and that the result leaves as they were."""

from collections.abc import Iterator

from hornet_pipeline.checks.permissions import answers_by_path
from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import CallResult, Outcome, ToolResult
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.refusals import Refusal
from hornet_pipeline.source.tree import Tree


def refused_edits(session: Session, tree: Tree) -> list[Concern]:
    """Not a file that the user has denied: the result lists that with its question."""
    changed, answers = tree.changed_from(session.snapshot), answers_by_path(session.run)
    concerns: dict[str, Concern] = {}
    for cell in session.cells:
        for job in history.jobs_of(session.run, cell, session.cells):
            for attempt in history.attempts_of(session.records, job):
                for concern in _concerns(attempt.outcome):
                    path = concern.path
                    if path and path not in changed and answers.get(path) is not False:
                        concerns[path] = concern
    return list(concerns.values())


def _concerns(outcome: Outcome) -> Iterator[Concern]:
    if outcome.refusal and "path" in outcome.refusal.facts:
        yield _concern(outcome.refusal, outcome.refusal.facts["path"])
    results: tuple[ToolResult | CallResult, ...] = (*outcome.tool_results, *outcome.calls)
    for result in results:
        for path in result.left_out:
            text = f"The model's change to {path} was not kept. See whether that file needs one."
            yield Concern(ConcernKind.REFUSED_EDIT, text, path)


def _concern(refusal: Refusal, path: str) -> Concern:
    if refusal.kind == "not_permitted":
        text = (
            f"The model also tried to change {path}, which it may not. If that is needed, add it to `files`."
        )
    else:
        text = f"The model's edit of {path} was refused, and it sent no other. See whether that file needs a change."
    return Concern(ConcernKind.REFUSED_EDIT, text, path)
