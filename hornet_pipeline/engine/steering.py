"""Steering a run from another process: hints, and `stop`."""

import shlex
import time

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.evidence.user_input import Question
from hornet_pipeline.report import views

MAX_HINT_CHARS = 4000
"""Every request repeats a hint."""
STOP_SECONDS = 30


def stop(root: Root, run: Run) -> bool:
    """Returns once the run is free, and says whether it was running."""
    if not root.is_held(run):
        return False
    deadline = time.monotonic() + STOP_SECONDS
    while root.is_held(run):
        root.stop_request(run).touch()  # again and again, as a holder that is just starting removes it
        if time.monotonic() > deadline:
            raise Paused(
                f"{run.name} was asked to stop, and is still busy with a step that cannot be cut short, "
                "such as setup or a download. It pauses after that."
            )
        time.sleep(0.1)
    root.stop_request(run).unlink(missing_ok=True)
    return True


def obeying_stop(root: Root, run: Run, cancellation: Cancellation) -> Cancellation:
    """For the run's holder."""
    request = root.stop_request(run)
    request.unlink(missing_ok=True)  # it was meant for an earlier holder

    def check() -> None:
        if request.exists():
            raise Paused("Stopped, as you asked; nothing is lost. To go on: hornet resume")

    return cancellation.child(check)


def hint(root: Root, run: Run, text: str) -> bool:
    """Needs no lock, and starts nothing. Returns whether a process holds the run, and so may take it up."""
    text = _valid_hint(text)
    if run.checkpoint.completion:
        raise BadInput(
            f"{run.name} is completed, so no request would take a hint. "
            f'To change its result: hornet revise {shlex.quote(run.name)} --feedback "..."'
        )
    run.hints.post(text)
    return root.is_held(run)


def _valid_hint(text: str) -> str:
    text = text.strip()
    if not text:
        raise BadInput("The hint is empty. Say what the model should know, with --text.")
    if len(text) > MAX_HINT_CHARS:
        raise BadInput(
            f"The hint has {len(text)} characters, and may have {MAX_HINT_CHARS}. "
            "Shorten it, or put it in a file and name that under `reads` in the manifest."
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadInput("The hint has bytes that are not text. Check your terminal's encoding.") from None
    return text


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
    waiting = views.waited_for(run)
    if is_running and not checkpoint.completion:  # it waits for nothing now, and may come back to any
        waiting = [name for name, question in questions.items() if run.questions.answer(question) is None]
    listed = ", ".join(waiting) or "none"
    if name not in questions:
        raise BadInput(f"{run.name} has no question {name}. Open questions: {listed}")
    has_stopped_it = not checkpoint.completion and run.questions.answer(questions[name]) == "stop"
    if name not in waiting and not has_stopped_it:
        raise BadInput(f"{run.name} is no longer waiting for {name}. Open questions: {listed}")
    return questions[name]
