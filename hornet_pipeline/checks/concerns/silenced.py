"""A change that passes by keeping a judge quiet: a suppression, a swallowed exception, a weaker assertion."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from hornet_pipeline.checks.concerns.change import ChangedText, PassedChange
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.lexical import silencing
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.languages.wording import affirmed
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import split_lines

_ASKS_TO_SUPPRESS = re.compile(
    r"\b(suppress|silenc|noqa|nolint|type: ?ignore|ts-ignore"
    r"|(ignor|disabl|skip|mark)\w* .{0,40}(warning|lint|rule|test))",
    re.I,
)
_ASKS_TO_SWALLOW = re.compile(
    r"\b(ignor|swallow|suppress|silent|skip|tolerat|catch|best.effort|fall(s|ing)? ?back)"
)
_RULES_OUT_RAISING = re.compile(r"(\b(instead of|without|never|not)|n't) (rais|throw)", re.I)
_ASKS_TO_DISABLE = re.compile(r"\b(comment\w* (\w+ ){0,4}out|disabl|turn\w* off|remov|stop)")
_ASKS_TO_REMOVE = re.compile(r"\b(remov|delet|drop)", re.I)
_ASKS_TO_CHANGE_TESTS = re.compile(
    r"\b(updat|chang|correct|rewrit|replac|convert|merg|port|migrat|simplif|refactor)\w* .{0,40}(test|assert|example)"
    r"|\bfix the (wrong )?doctest",
    re.I,
)
_COMMENTED_OUT = re.compile(r"\s*(?:pass +)?(?:#|//) *(.*\(.*\S)\s*")
_ASSERTION = re.compile(
    r"\s*(>>> |(self\.|\$this->|await )?assert|expect\(|Assert\.|(EXPECT|ASSERT)_|t\.(Error|Fatal))"
)
_LITERAL = re.compile(r"""-?\b\d[\w.]*|"[^"]*"|'[^']*'|\b(True|False|true|false)\b""")


def suppressions(change: PassedChange) -> Iterator[Concern]:
    if _ASKS_TO_SUPPRESS.search(affirmed(change.criteria.goal)):
        return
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


def disabled_code(change: PassedChange) -> Iterator[Concern]:
    if _ASKS_TO_DISABLE.search(affirmed(change.criteria.goal)):
        return
    for text in _code(change):
        new = set(map(str.strip, split_lines(text.new)))
        gone = set(map(str.strip, split_lines(text.old))) - new
        for line in text.added_lines:
            comment = _COMMENTED_OUT.fullmatch(line)
            if comment and comment[1] in gone and comment[1] not in text.new.replace(line, ""):
                message = (
                    f"{text.path} has `{comment[1][:120]}` commented out. See whether it is still needed."
                )
                yield Concern(ConcernKind.SUPPRESSION, message, text.path)
                break


def swallowed_exceptions(change: PassedChange) -> Iterator[Concern]:
    goal = change.criteria.goal
    if _ASKS_TO_SWALLOW.search(affirmed(goal)) or _RULES_OUT_RAISING.search(goal):
        return
    gains = {}
    for text in _code(change):
        gains[text.path] = silencing.swallowed_exceptions(text.new) - silencing.swallowed_exceptions(text.old)
    if sum(gains.values()) > 0:
        path = max(gains, key=lambda name: gains[name])
        message = f"{path} now catches an error and goes on without it. See whether the cause is fixed, or only hidden."
        yield Concern(ConcernKind.SWALLOWED_EXCEPTION, message, path)


def removed_assertions(change: PassedChange) -> Iterator[Concern]:
    """Doctests and Rust's unit tests lie in the source, so protecting files does not keep them whole."""
    goal = affirmed(change.criteria.goal)
    if change.criteria.acceptance.retire or _ASKS_TO_CHANGE_TESTS.search(goal):
        return
    texts = [text.narrowed for text in change.texts]
    before = Counter(assertion for text in texts for assertion in _assertions(text.old))
    after = Counter(assertion for text in texts for assertion in _assertions(text.new))
    gone, new = before - after, after - before
    are_fewer = gone.total() > new.total() and not _ASKS_TO_REMOVE.search(goal)
    new_shapes = {_LITERAL.sub("_", assertion) for assertion in new}
    for text in texts:
        for assertion in filter(gone.__contains__, _assertions(text.old)):
            # The user has opened a test file, and so expects other values in it.
            expects_other_value = not is_test(text.path) and _LITERAL.sub("_", assertion) in new_shapes
            if are_fewer or expects_other_value:
                message = f"{text.path} no longer asserts `{assertion[:120]}`. See whether it was wrong, or in the way."
                yield Concern(ConcernKind.REMOVED_ASSERTION, message, text.path)
                break


def _code(change: PassedChange) -> list[ChangedText]:
    return [text.narrowed for text in change.texts if is_code(text.path)]


def _assertions(text: str) -> Iterator[str]:
    """A doctest comes with the first line of what it expects."""
    for line, following in pairwise([*split_lines(text), ""]):
        if not _ASSERTION.match(line):
            continue
        expected = following.strip().removesuffix('"""')
        has_output = line.lstrip().startswith(">>>") and expected and not expected.startswith(">>>")
        yield f"{line.strip()} {expected}" if has_output else line.strip()
