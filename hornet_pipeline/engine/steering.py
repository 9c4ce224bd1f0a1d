"""Steering a run from another process: hints, and `stop`."""

import shlex
import time

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run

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
