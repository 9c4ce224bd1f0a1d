"""Saving the user's answer."""

from hornet_pipeline.errors import BadInput
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.report import views


def answer(root: Root, run: Run, name: str, text: str) -> None:
    """An answer can be corrected until the run goes on with it."""
    with root.hold(run):
        waiting = run.checkpoint.waiting_on
        question = next((question for question in run.questions.all() if question.id == name), None)
        has_stopped_it = (
            question and not run.checkpoint.completion and run.questions.answer(question) == "stop"
        )
        if question is None or not (name in waiting or has_stopped_it):
            cause = "has no question" if question is None else "is no longer waiting for"
            raise BadInput(f"{run.name} {cause} {name}. Open questions: {', '.join(waiting) or 'none'}")
        run.questions.record_answer(question, text)
        views.refresh(root, run)
