"""What a failure's output and the failing tests say: frames, and names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.languages.tracebacks import Frame, find_file, frames_in, without_references
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

MOST_TESTS = 30
MOST_CHARACTERS = 40_000

_NAME = re.compile(r"\b[^\W\d]\w*")
_USED = re.compile(r"(?<=\.)[^\W\d]\w*|\b[^\W\d]\w*(?=[(.])")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@dataclass(frozen=True)
class FailingTest:
    title: str
    """Its name, with its class's."""
    file: str
    used: frozenset[str]
    """What its code calls."""


@dataclass(frozen=True)
class Clues:
    frames: dict[Frame, int]
    """Outside tests. With each, how many of the project's frames lie between it and the failure."""
    tests: tuple[FailingTest, ...]
    names: frozenset[str]
    """Every name in the failure and the goal."""
    used: frozenset[str]
    """Those that are written as calls."""


def read_clues(tree: Tree, failing: Sequence[str], text: str) -> Clues:
    text = text[:MOST_CHARACTERS]
    frames = _frame_depths(tree, text)
    chosen = list(dict.fromkeys(name.partition("[")[0] for name in failing))[:MOST_TESTS]
    test_frames = [frame for frame in frames if is_test(frame.path)]
    tests = [_failing_test(tree, name, test_frames) for name in chosen]
    if not tests and test_frames:
        tests = [_failing_test(tree, "", test_frames)]
    return Clues(
        {frame: depth for frame, depth in frames.items() if not is_test(frame.path)},
        tuple(tests),
        frozenset(_NAME.findall(without_references(text))),
        frozenset(used_in(without_references(text))),
    )


def used_in(code: str) -> set[str]:
    return set(_USED.findall(code))


def words_of(name: str) -> list[str]:
    """`parseHTTPDates` and `parse_http_date` have the same words."""
    return [word.lower().removesuffix("s") for word in _WORD.findall(name) if len(word) > 1]


def _frame_depths(tree: Tree, text: str) -> dict[Frame, int]:
    """A test's frame is the outermost, so it parts one failure's frames from the next's."""
    traces: list[list[Frame]] = [[]]
    for frame in frames_in(text):
        path = find_file(frame, tree) if is_code(frame.path) else None
        if path and is_test(path):
            traces += [[replace(frame, path=path)], []]
        elif path:
            traces[-1].append(replace(frame, path=path))
    depths: dict[Frame, int] = {}
    for trace in filter(None, traces):
        if language_of(trace[0].path).innermost_frame_last:
            trace.reverse()
        depths |= {frame: depth for depth, frame in enumerate(trace)}
    return depths


def _failing_test(tree: Tree, name: str, test_frames: Sequence[Frame]) -> FailingTest:
    file, title = file_of(name), name.partition("::")[2].replace("::", ".")
    text = tree.text(file) or ""
    lines = split_lines(text)
    for definition in language_of(file).definitions(text):
        if definition.name == title:
            code = "\n".join(lines[definition.first - 1 : definition.last])
            return FailingTest(title, file, frozenset(used_in(code)))
    # An inherited test, a whole file, or a runner that names no file: the lines that lead up to the failure.
    used: set[str] = set()
    for frame in test_frames[:MOST_TESTS]:
        before = split_lines(tree.text(frame.path) or "")[: frame.line]
        used |= used_in("\n".join(before[-5:]))
    return FailingTest(title, file, frozenset(used or used_in(text)))
