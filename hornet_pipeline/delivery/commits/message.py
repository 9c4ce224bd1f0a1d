"""A commit's message."""

import textwrap
from collections.abc import Sequence

from hornet_pipeline.concerns import Concern
from hornet_pipeline.escaping import plain
from hornet_pipeline.manifest.goal import Goal

_SUBJECT_WIDTH = 72


def commit_message(goal: Goal, concerns: Sequence[Concern] = (), *, may_quote: bool = True) -> str:
    """Without `may_quote`, a concern is given by its kind alone: its text may quote a file that is withheld."""
    lines = []
    for concern in concerns:
        text = " ".join(plain(concern.text).split()) if may_quote else "see hornet status"
        lines.append(f"- {concern.kind}: {text}\n")
    if not lines:
        return _of_the_goal(goal)
    return f"{_of_the_goal(goal)}\nConcerns:\n{''.join(dict.fromkeys(lines))}"


def _of_the_goal(goal: Goal) -> str:
    """The goal's first paragraph, cut to a line; then all its words, if that left some out."""
    text = plain(goal.text).strip()
    subject = " ".join(text.partition("\n\n")[0].split())
    if len(subject) > _SUBJECT_WIDTH:
        subject = subject.partition(". ")[0]
    if len(subject) > _SUBJECT_WIDTH:
        if goal.each:  # or the commits of a `for_each` could all read the same
            values = plain(" ".join(value for _, value in goal.each))
            subject = f"{' '.join(values.split())}: {subject}"
        subject = textwrap.wrap(subject, _SUBJECT_WIDTH - 3, break_on_hyphens=False)[0] + "..."
    if subject.split() == text.split():
        return f"{subject.removesuffix('.')}\n"
    return f"{subject}\n\n{text}\n"
