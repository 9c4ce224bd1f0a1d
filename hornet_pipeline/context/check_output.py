"""What failing checks have printed, as far as it tells a model something new."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.failures import summarize, with_more_output
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.context.locations import places_in
from hornet_pipeline.languages.tracebacks import errors_in
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

MOST_CHARS = 12_000
_MOST_FAILURES = 8
_LEAST_CHARS = 300
_NOT_WRITTEN = "NotImplementedError"


@dataclass(frozen=True)
class FailedCheck:
    check: Check
    finding: Finding
    tests: Mapping[str, str]
    """For a `test` check, how each of its tests failed, where that is known."""


def outputs(failed: Sequence[FailedCheck], tree: Tree, room: int, *, with_values: bool) -> list[str]:
    """A text for each failure, of `room` characters in all. Each starts with a line that says what failed.

    `with_values` also gives the wrong values that examples returned.
    """
    room = min(room, MOST_CHARS)
    telling = [each for each in failed if _tells_something(each, tree, with_values)]
    # A command's output may hold that of a test, and seldom the other way round.
    telling.sort(key=lambda each: each.check.kind != "run")
    found: list[str] = []
    seen: set[str] = set()
    for index, each in enumerate(telling):
        share = max(room // (len(telling) - index), min(room, _LEAST_CHARS))
        for text in _texts(each, share):
            lines = _lines_that_count(text)
            if not _is_about_a_stub(text) and not seen.issuperset(lines) and len(text) < room:
                found.append(text)
                seen.update(lines)
                room -= len(text) + 1
    return found[:_MOST_FAILURES]


def _tells_something(failed: FailedCheck, tree: Tree, with_values: bool) -> bool:
    """That a check fails, or that what the goal asks for is not there yet, is known without being said."""
    kind, finding = failed.check.kind, failed.finding
    if kind == "file" or finding.raised == _NOT_WRITTEN:
        return False
    if kind == "measure":
        return True
    if kind == "run":
        return bool(summarize(finding.output))
    if finding.has_failed_test or places_in(finding.detail.partition("\n")[2], tree):
        return True
    return with_values and finding.observed is not None


def _texts(failed: FailedCheck, room: int) -> list[str]:
    if not failed.tests:
        return [with_more_output(failed.finding, room)]
    texts: list[str] = []
    tests = list(failed.tests)[:_MOST_FAILURES]
    share = max(room // len(tests), min(room, _LEAST_CHARS))
    for test in tests:
        heading = f"{test} failed"
        text = f"{heading}\n{summarize(failed.tests[test], min(share, 1500) - len(heading) - 2)}"
        if sum(map(len, texts)) + len(text) <= room:
            texts.append(text)
    return texts


def _lines_that_count(text: str) -> list[str]:
    """Failures with the same cause differ in their first line, which names the check."""
    lines = [line.strip() for line in text.split("\n")]
    return lines[1:] or lines


def _is_about_a_stub(text: str) -> bool:
    return {error.name for error in errors_in(text)} == {_NOT_WRITTEN}
