"""Asking the user to open a file that is out of scope."""

from collections.abc import Sequence

from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_ALLOW, _DENY = "allow", "deny"


def _prefix(goal: Goal) -> str:
    return f"open:{goal.topic}:"


def ask_to_open(run: Run, paths: Sequence[str], why: str) -> bool:
    """One question for them all. It stops the run until the user has answered."""
    text = f"{why}\nAnswer {_ALLOW} to let the model change {'them' if paths[1:] else 'it'}, or {_DENY}."
    key = _prefix(run.checkpoint.goal) + "\n".join(paths)
    return run.questions.ask(key, text, (_ALLOW, _DENY)) == _ALLOW


def answers_by_path(run: Run) -> dict[str, bool]:
    """For each file that the user was asked about, whether it was opened."""
    answers = run.questions.answers_by_subject(_prefix(run.checkpoint.goal))
    return {path: answer == _ALLOW for path, answer in answers.items()}


def brief_diff(before: Tree, after: Tree, path: str, most: int = 12) -> str:
    """The changed lines, for a question."""
    patch = after.store.patch(before.id, after.id, path).decode(errors="replace")
    lines = []
    for line in split_lines(patch.partition("\n@@")[2])[1:]:
        if line.startswith(("+", "-")):
            lines.append(line[:160])
    if len(lines) > most:
        lines[most:] = [f"and {len(lines) - most} more lines"]
    return "\n".join(f"  {line}" for line in lines)
