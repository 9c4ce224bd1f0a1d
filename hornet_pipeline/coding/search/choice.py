"""The model's own choice among the suspects. Coverage cannot tell apart functions that always run together."""

import re
from collections import Counter
from collections.abc import Sequence

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, Exchange, Hole, PromptContext
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.model_commands import clipped
from hornet_pipeline.coding.search.holes import Suspect
from hornet_pipeline.coding.search.prompt import failures
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import split_lines

KEPT_IN_FRONT = 1
"""The first suspect is at fault more often than a small model's choice is."""
_OPENING = "The bug is in the function `"
_TOKENS, _LINE_CHARS = 16, 70


def compose(job: Job, targets: Targets, parent: Attempt | None, question: Hole, limit: int) -> Prompt:
    """Each suspect comes with its likeliest line. They are listed by name, as a model tends to take the first."""
    tree, share = job.tree_of(parent), min(limit // 8, 600)
    listed = []
    for suspect in targets.suspects(parent)[KEPT_IN_FRONT:]:
        hole = suspect.holes[0]
        listed.append(
            (suspect.name, split_lines(tree.text(hole.path) or "")[hole.first - 1].strip()[:_LINE_CHARS])
        )
    text = render(
        "prompts/search_choice.j2",
        goal=clipped(job.assignment.cell.task, 3 * share),
        failures=failures(targets, parent, tree, share),
        suspects=sorted(listed),
    )
    return Prompt(
        system_and_user("", text),
        context=PromptContext(tree.id, "text", parent.id if parent else None, (), (), hole=question),
        opening=_OPENING,
        stop=("`", "\n"),
        most_tokens=_TOKENS,
        is_draw=True,
    )


def reordered(suspects: Sequence[Suspect], answer: Exchange | None) -> list[Suspect]:
    """Those that the samples name move up, the most often named first."""
    rest = suspects[KEPT_IN_FRONT:]
    votes: Counter[str] = Counter()
    for sample in answer.reply.samples if answer else ():
        for said in re.findall(r"[\w.$]*[\w$]", sample.text.removeprefix(_OPENING)):
            if named := [each.name for each in rest if f".{each.name}".endswith(f".{said}")]:
                votes.update(named)
                break
    return [*suspects[:KEPT_IN_FRONT], *sorted(rest, key=lambda suspect: -votes[suspect.name])]
