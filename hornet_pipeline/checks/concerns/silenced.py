"""A change that passes by keeping a judge quiet: a suppression, a swallowed exception, a weaker assertion."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from hornet_pipeline.checks.concerns.change import Change, added_lines
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.lexical import silencing
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import split_lines

_COMMENTED_OUT = re.compile(r"\s*(?:pass +)?(?:#|//) *(.*\(.*\S)\s*")
_ASSERTION = re.compile(
    r"\s*(>>> |(self\.|\$this->|await )?assert|expect\(|Assert\.|(EXPECT|ASSERT)_|t\.(Error|Fatal))"
)
_LITERAL = re.compile(r"""-?\b\d[\w.]*|"[^"]*"|'[^']*'|\b(True|False|true|false)\b""")


def suppressions(change: Change) -> Iterator[Concern]:
    before, after = Counter[str](), Counter[str]()
    gained = {}
    for text in _code(change):
        old, new = silencing.suppressions(text.old), silencing.suppressions(text.new)
        before, after = before + old, after + new
        gained[text] = new - old
    for text, markers in gained.items():
        for marker in markers:
            if after[marker] > before[marker]:  # others only moved
                message = (
                    f"{text.path} has a new `{marker}`. See whether it hides a problem that should be fixed."
                )
                yield Concern(ConcernKind.SUPPRESSION, message, text.path)
                break


def disabled_code(change: Change) -> Iterator[Concern]:
    for text in _code(change):
        new = set(map(str.strip, split_lines(text.new)))
        gone = set(map(str.strip, split_lines(text.old))) - new
        for line in added_lines(text):
            comment = _COMMENTED_OUT.fullmatch(line)
            if comment and change.intent.is_named_in(comment[1], text.path):
                continue
            if comment and comment[1] in gone and comment[1] not in text.new.replace(line, ""):
                message = (
                    f"{text.path} has `{comment[1][:120]}` commented out. See whether it is still needed."
                )
                yield Concern(ConcernKind.SUPPRESSION, message, text.path)
                break


def swallowed_exceptions(change: Change) -> Iterator[Concern]:
    gains = {}
    for text in _code(change):
        if not change.intent.allows(ConcernKind.SWALLOWED_EXCEPTION, text.path):
            gains[text.path] = silencing.swallowed_exceptions(text.new) - silencing.swallowed_exceptions(
                text.old
            )
    if sum(gains.values()) > 0:
        path = max(gains, key=lambda name: gains[name])
        message = f"{path} now catches an error and goes on without it. See whether the cause is fixed, or only hidden."
        yield Concern(ConcernKind.SWALLOWED_EXCEPTION, message, path)


def removed_assertions(change: Change) -> Iterator[Concern]:
    """Doctests and Rust's unit tests lie in the source, so protecting files does not keep them whole."""
    texts = [text.narrowed for text in change.texts if not change.intent.file_may_go(text.path)]
    before = Counter(assertion for text in texts for assertion in _assertions(text.old))
    after = Counter(assertion for text in texts for assertion in _assertions(text.new))
    gone, new = before - after, after - before
    are_fewer = gone.total() > new.total()
    new_shapes = {_LITERAL.sub("_", assertion) for assertion in new}
    for text in texts:
        for assertion in filter(gone.__contains__, _assertions(text.old)):
            if change.intent.is_named_in(assertion, text.path):  # it is about something that may go
                continue
            # The user has opened a test file, and so expects other values in it.
            expects_other_value = not is_test(text.path) and _LITERAL.sub("_", assertion) in new_shapes
            if are_fewer or expects_other_value:
                message = f"{text.path} no longer asserts `{assertion[:120]}`. See whether it was wrong, or in the way."
                yield Concern(ConcernKind.REMOVED_ASSERTION, message, text.path)
                break


def _code(change: Change) -> list[FileChange]:
    return [text.narrowed for text in change.texts if is_code(text.path)]


def _assertions(text: str) -> Iterator[str]:
    """A doctest comes with the first line of what it expects."""
    for line, following in pairwise([*split_lines(text), ""]):
        if not _ASSERTION.match(line):
            continue
        expected = following.strip().removesuffix('"""')
        has_output = line.lstrip().startswith(">>>") and expected and not expected.startswith(">>>")
        yield f"{line.strip()} {expected}" if has_output else line.strip()
