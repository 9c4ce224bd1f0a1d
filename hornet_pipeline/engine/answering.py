"""Saving the user's answer."""

from hornet_pipeline.errors import BadInput
from hornet_pipeline.evidence.questions import Question
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.report import views


def answer(root: Root, run: Run, name: str, text: str) -> bool:
    """Returns whether the answer went to the inbox, because another process holds the run."""
    try:
        with root.hold(run):
            run.questions.take_from_inbox()
            run.questions.record_answer(_open_question(run, name, is_running=False), text)
            views.refresh(root, run)
        return False
    except Busy:
        run.questions.post_answer(_open_question(run, name, is_running=True), text)
        return True


def _open_question(run: Run, name: str, is_running: bool) -> Question:
    """An answer can be corrected until the run goes on with it."""
    checkpoint = run.checkpoint
    questions = {question.id: question for question in run.questions.all()}
    waiting = list(checkpoint.waiting_on)
    if (
        is_running and not checkpoint.completion
    ):  # it waits for nothing now, and may come back to any of these
        waiting = [name for name, question in questions.items() if run.questions.answer(question) is None]
    listed = ", ".join(waiting) or "none"
    if name not in questions:
        raise BadInput(f"{run.name} has no question {name}. Open questions: {listed}")
    has_stopped_it = not checkpoint.completion and run.questions.answer(questions[name]) == "stop"
    if name not in waiting and not has_stopped_it:
        raise BadInput(f"{run.name} is no longer waiting for {name}. Open questions: {listed}")
    return questions[name]
