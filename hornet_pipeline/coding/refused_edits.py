"""Files that the model meant to change, and that the result leaves as they were."""

from hornet_pipeline.checks.permissions import answers_by_path
from hornet_pipeline.coding import history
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
                refusal = attempt.outcome.refusal
                path = refusal.facts.get("path") if refusal else None
                if refusal and path and path not in changed and answers.get(path) is not False:
                    concerns[path] = _concern(refusal, path)
    return list(concerns.values())


def _concern(refusal: Refusal, path: str) -> Concern:
    if refusal.kind == "not_permitted":
        text = (
            f"The model also tried to change {path}, which it may not. If that is needed, add it to `files`."
        )
    else:
        text = f"The model's edit of {path} was refused, and it sent no other. See whether that file needs a change."
    return Concern(ConcernKind.REFUSED_EDIT, text, path)
