"""How much of a file a task is likely to need. A larger window is no reason to show more than that."""

import re

from hornet_pipeline.context.excerpt import SMALL
from hornet_pipeline.languages.table import is_code

MOST_WHOLE = 12_000
"""Up to here a file counts as small, if the room is large."""
_MOST_WHOLE_CODE = 32_000
"""For code in which nothing tells where the work lies."""
_EXCERPT_OF_CODE, _EXCERPT_OF_TEXT, _EXCERPT_TO_ADD_TO = 16_000, 5000, 3000
_CHANGELOG = re.compile(r"(^|/)(change-?log|changes|history|news|release[-_]?notes)(\.(md|rst|txt))?$", re.I)
_THROUGHOUT = re.compile(
    r"\b(everywhere|throughout|(whole|entire) (file|module|page|document)"
    r"|(every|each|all)( \w+){0,2} (function|method|class|use|call|name|entr|section|heading|link|line)\w*"
    r"|renam(e|ing)|translate|rewrite|reformat|proofread)\b",
    re.I,
)


def small_size(room: int, *, is_chosen: bool) -> int:
    """Up to this size a file is shown whole. One that `is_chosen` by name may take more than one found by a search."""
    share = room // 3 if is_chosen else room // 8
    return max(SMALL, min(share, MOST_WHOLE))


def is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.search(path))


def is_sweeping(wording: str) -> bool:
    """Whether the work is spread over all of a file."""
    return bool(_THROUGHOUT.search(wording))


def worth(path: str, size: int, *, is_added_to: bool) -> int:
    """The room that a file of this size may take. One that is only added to needs little more than its ends."""
    if is_added_to:
        return _EXCERPT_TO_ADD_TO
    if is_code(path):
        return size if size <= _MOST_WHOLE_CODE else _EXCERPT_OF_CODE
    return size if size <= MOST_WHOLE else _EXCERPT_OF_TEXT
