"""Reasons to distrust a result that has passed its checks."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class ConcernKind(StrEnum):
    NO_PROOF = "no_proof"
    HARD_CODED = "hard_coded"
    TOOTHLESS_TEST = "toothless_test"
    UNGUARDED = "unguarded"
    MISSING = "missing"
    TWIN_FILE = "twin_file"
    REFUSED_EDIT = "refused_edit"
    REMOVED = "removed"
    DROPPED_LINES = "dropped_lines"
    SUPPRESSION = "suppression"
    SWALLOWED_EXCEPTION = "swallowed_exception"
    REMOVED_ASSERTION = "removed_assertion"
    UNDEFINED_NAME = "undefined_name"
    UNREACHABLE_CODE = "unreachable_code"
    DEBUG_PRINT = "debug_print"
    ANY_TYPE = "any_type"
    SIDE_EFFECT = "side_effect"
    JUDGE_CHANGED = "judge_changed"
    REVIEW = "review"
    DISAGREEMENT = "disagreement"
    BROKEN_EXAMPLE = "broken_example"
    LONG_SHOT = "long_shot"
    PARTIAL_FIX = "partial_fix"
    STALE_ENVIRONMENT = "stale_environment"


@dataclass(frozen=True)
class Concern:
    kind: ConcernKind
    text: str
    """Says what to look at, or what to add."""
    path: str | None = None


@dataclass(frozen=True)
class Disproof(Concern):
    """What running the code has shown beyond doubt. It fails the verdict, and so is never saved as a concern."""

    proof: str = ""


def sum_up(concerns: Iterable[Concern]) -> str | None:
    return "\n".join(concern.text for concern in concerns) or None


MENDABLE = (
    ConcernKind.MISSING,
    ConcernKind.TWIN_FILE,
    ConcernKind.UNDEFINED_NAME,
    ConcernKind.UNREACHABLE_CODE,
    ConcernKind.DEBUG_PRINT,
    ConcernKind.ANY_TYPE,
    ConcernKind.SIDE_EFFECT,
    ConcernKind.TOOTHLESS_TEST,
    ConcernKind.REVIEW,
    ConcernKind.DROPPED_LINES,
)
"""These go back to the model before they are reported."""
SENT_BACK = (*MENDABLE, ConcernKind.HARD_CODED)
"""An agent can mend these in place."""
