"""Saving the user's hint."""

import shlex

from hornet_pipeline.errors import BadInput
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run

MAX_HINT_CHARS = 4000
"""Every request repeats a hint."""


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
