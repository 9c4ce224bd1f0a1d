"""Asking the user to open a file that is out of scope. Until they answer, the run goes on as if they had allowed it."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.errors import RedoSteps
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.evidence.user_input import Question, waiting_for
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_ALLOW, _DENY = "allow", "deny"


@dataclass(frozen=True)
class PointOfAsking:
    """Where the run stood when it asked. While this record is in force, what came later rests on `allow`."""

    records: dict[str, str]
    """Those of `layout.PROGRESS`, with their hashes."""


def _prefix(goal: Goal) -> str:
    return f"open:{goal.topic}:"


def ask_to_open(run: Run, paths: Sequence[str], why: str) -> bool:
    """One question for them all. A new one starts the step again, with these files in scope."""
    text = f"{why}\nAnswer {_ALLOW} to let the model change {'them' if paths[1:] else 'it'}, or {_DENY}."
    question = run.questions.save(_prefix(run.checkpoint.goal) + "\n".join(paths), text, (_ALLOW, _DENY))
    answer, point = run.questions.answer(question), layout.point_of_asking(question.id)
    if answer is None and not run.records.exists(point):
        names = [name for pattern in layout.PROGRESS for name in run.records.names(pattern)]
        run.records.add(point, PointOfAsking({name: run.records.digest(name) for name in names}))
        raise RedoSteps(
            f"{question.id} asks you about {', '.join(paths)}. The goal goes on as if you had allowed it."
        )
    return answer != _DENY


def answers_by_path(run: Run) -> dict[str, bool]:
    """For each file that the user was asked about, whether it is open, if only for now."""
    for_now = {path: True for question in assumed(run) for path in _paths_of(run, question)}
    answers = run.questions.answers_by_subject(_prefix(run.checkpoint.goal))
    return for_now | {path: answer == _ALLOW for path, answer in answers.items()}


def require_answers(run: Run, changed: Sequence[str] | None = None) -> None:
    """Stops the run until the user has allowed these files; or, with none given, has answered for all."""

    def matters(question: Question) -> bool:
        return changed is None or not set(changed).isdisjoint(_paths_of(run, question))

    if any(map(matters, denied(run))):
        raise RedoSteps("The change needs a file that is denied.")
    if questions := list(filter(matters, assumed(run))):
        raise waiting_for(questions)


def denied(run: Run) -> list[Question]:
    """The questions that the run has gone on from, and that the user has since denied."""
    return [question for question in _gone_on_from(run) if run.questions.answer(question) == _DENY]


def assumed(run: Run) -> list[Question]:
    """The questions that the run has gone on from, and that have no answer yet."""
    return [question for question in _gone_on_from(run) if run.questions.answer(question) is None]


def _gone_on_from(run: Run) -> list[Question]:
    own = [
        question for question in run.questions.all() if question.key.startswith(_prefix(run.checkpoint.goal))
    ]
    return [question for question in own if run.records.exists(layout.point_of_asking(question.id))]


def _paths_of(run: Run, question: Question) -> list[str]:
    return question.key.removeprefix(_prefix(run.checkpoint.goal)).split("\n")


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
