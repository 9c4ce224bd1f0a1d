"""A revision may change the tests that its parent wrote, but they are also what guards the parent's work."""

from collections.abc import Iterator
from dataclasses import replace

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind


def find(change: PassedChange) -> Iterator[Concern]:
    scope = change.criteria.scope
    if not scope.can_widen:  # the user listed the files
        return
    # A guessed scope holds a protected file only by the user's answer, or as one of the parent's.
    without_guesses = replace(scope, files=())
    for text in change.texts:
        is_the_parents = text.path in scope.files and scope.is_protected(text.path)
        if (
            is_the_parents
            and change.snapshot.text(text.path)
            and not without_guesses.allows(text.path, change.tree)
        ):
            message = (
                f"The change alters what {text.path} held, which judges the earlier work. Read those edits."
            )
            yield Concern(ConcernKind.JUDGE_CHANGED, message, text.path)
