"""What the goal or the plan asked for, and the change lacks."""

import re
from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import ChangedText, PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.evidence.run import Deliverable
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.kinds import is_prose, is_test

_DESCRIPTIONS = {"test": "a test", "changelog": "a changelog entry", "docs": "documentation"}
_CHANGELOG = re.compile(r"change|history|news|release", re.I)
_DOC_COMMENT = re.compile(r"""\s*(r?\"{3}|'{3}|/\*\*|\* |//|# )""")
_CHECKS_SOMETHING = re.compile(
    r"assert|expect\(|should|raises|\bt\.(Error|Fatal)|>>> |\b(def |func )?test", re.I
)
_TEST_IN_SOURCE = re.compile(r"\s*(#\[test\]|>>> )")


def describe(deliverable: Deliverable) -> str:
    if deliverable.kind == "file":
        return f"a change to {deliverable.path}"
    return f"{_DESCRIPTIONS[deliverable.kind]} ({deliverable.path})"


def find(change: PassedChange) -> Iterator[Concern]:
    for deliverable in change.criteria.deliverables:
        if not any(_delivers(text, deliverable, change.criteria.goal) for text in change.texts):
            text = f"The goal or its plan asks for {describe(deliverable)}, and the change has none. Add it."
            yield Concern(ConcernKind.MISSING, text, deliverable.path)


def _delivers(text: ChangedText, deliverable: Deliverable, goal: str) -> bool:
    if deliverable.kind == "file":
        return text.path == deliverable.path
    added = text.added_lines
    if deliverable.kind == "test":
        pattern = _CHECKS_SOMETHING.search if is_test(text.path) else _TEST_IN_SOURCE.match
        return any(pattern(line) for line in added)
    is_changelog = not is_code(text.path) and bool(_CHANGELOG.search(text.path))
    if deliverable.kind == "changelog":
        return is_changelog and bool(added)
    if is_prose(text.path):
        return not is_changelog
    # "Document it" can mean a docstring. "The README" and "the docs" cannot.
    may_be_comment = not re.search(r"\b(readme|docs)\b", goal, re.I)
    return may_be_comment and not is_test(text.path) and any(_DOC_COMMENT.match(line) for line in added)
