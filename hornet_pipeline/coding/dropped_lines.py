"""Lines that a retyped file left out. That may have been meant, so it is sent back, and then a concern."""

from collections import Counter
from collections.abc import Iterable

from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree


def dropped_lines(session: Session, tree: Tree) -> list[Concern]:
    attempts = history.all_attempts(session.run, session.cells)
    changed = tree.changed_from(session.snapshot)
    return [concern for concern in lines_still_missing(attempts, tree) if concern.path in changed]


def lines_still_missing(attempts: Iterable[Attempt], tree: Tree) -> list[Concern]:
    concerns = []
    for dropped in dict.fromkeys(each for attempt in attempts for each in attempt.outcome.dropped):
        present = Counter(map(str.strip, split_lines(tree.text(dropped.path) or "")))
        lines = [f"`{line[:200]}`" for line, times in dropped.lines if present[line] < times]
        if lines:
            text = (
                f"{dropped.path} was retyped without {', '.join(lines)}, from line {dropped.first}. "
                "The goal does not ask for that. Put it back, unless it should go."
            )
            concerns.append(Concern(ConcernKind.DROPPED_LINES, text, dropped.path))
    return concerns
