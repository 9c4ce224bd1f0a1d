"""What the goal or the plan asked for, and the change lacks."""

import re
from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import ChangedText, PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.evidence.run import Deliverable
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.languages.wording import affirmed
from hornet_pipeline.source.kinds import is_prose, is_test
from hornet_pipeline.source.text import split_lines

_DESCRIPTIONS = {"test": "a test", "changelog": "a changelog entry", "docs": "documentation"}
_CHANGELOG = re.compile(r"change|history|news|release", re.I)
_DOC_COMMENT = re.compile(r"""\s*(r?\"{3}|'{3}|/\*\*|\* |//|# )""")
_CHECKS_SOMETHING = re.compile(
    r"assert|expect\(|should|raises|\bt\.(Error|Fatal)|>>> |\b(def |func )?test", re.I
)
_TEST_IN_SOURCE = re.compile(r"\s*(#\[test\]|>>> )")
_CALL = r"`?\w+\([^()]*\)`?"
_NEW_FUNCTIONS = re.compile(
    rf"\b(?:add|implement|define|write|create) (?:an? |the )?(?:new )?(?:(?:function|method|helper)s? )?"
    rf"{_CALL}(?:(?:,|,? and) {_CALL}(?! *(?:==|should|must|is)))*",
    re.I,
)
_DOCSTRING = re.compile(
    r"\b(?:add|give|write|with|include)\b[^\n]{0,30}\b(?:docstring|doc comment|jsdoc|javadoc)"
)


def describe(deliverable: Deliverable) -> str:
    if deliverable.kind == "file":
        return f"a change to {deliverable.path}"
    return f"{_DESCRIPTIONS[deliverable.kind]} ({deliverable.path})"


def find(change: PassedChange) -> Iterator[Concern]:
    for deliverable in change.criteria.deliverables:
        if not any(_delivers(text, deliverable, change) for text in change.texts):
            text = f"The goal or its plan asks for {describe(deliverable)}, and the change has none. Add it."
            yield Concern(ConcernKind.MISSING, text, deliverable.path)
    for lacking in _lacking_code(change):
        yield Concern(ConcernKind.MISSING, f"The goal asks for {lacking}, and the change has none. Add it.")


def _lacking_code(change: PassedChange) -> Iterator[str]:
    goal = change.criteria.goal
    wishes = affirmed(goal)
    written = "\n".join(text.new for text in change.texts)
    for match in _NEW_FUNCTIONS.finditer(goal):
        for name in re.findall(r"(\w+)\(", match[0]):
            if name.lower() in wishes and not _is_anywhere(name, change):
                yield f"`{name}`"
    if _DOCSTRING.search(wishes) and not any(_DOC_COMMENT.match(line) for line in split_lines(written)):
        yield "a docstring"


def _is_anywhere(name: str, change: PassedChange) -> bool:
    return bool(change.tree.store.grep(change.tree.id, "-l", "-F", "-e", name))


def _delivers(text: ChangedText, deliverable: Deliverable, change: PassedChange) -> bool:
    goal, snapshot = change.criteria.goal, change.snapshot
    if deliverable.kind == "file":
        # "Add helpers.py" does not say in which folder.
        is_new_namesake = not snapshot.entry(text.path) and text.path.endswith(f"/{deliverable.path}")
        return text.path == deliverable.path or (is_new_namesake and not snapshot.entry(deliverable.path))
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
