"""Asking the user to open a file that is out of scope."""

from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Goal

_ALLOW, _DENY = "allow", "deny"


def _prefix(goal: Goal) -> str:
    return f"open:{goal.topic}:"


def ask_to_open(run: Run, path: str, why: str) -> bool:
    """Stops the run until the user has answered. Each file is asked about once."""
    text = f"{why}\nAnswer {_ALLOW} to let the model change it, or {_DENY}."
    return run.questions.ask(_prefix(run.checkpoint.goal) + path, text, (_ALLOW, _DENY)) == _ALLOW


def answers_by_path(run: Run) -> dict[str, bool]:
    """For each file that the user was asked about, whether it was opened."""
    prefix = _prefix(run.checkpoint.goal)
    return {
        question.key.removeprefix(prefix): answer == _ALLOW
        for question, answer in run.questions.answered(prefix)
    }
