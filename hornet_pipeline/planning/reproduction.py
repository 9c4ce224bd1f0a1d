"""Bug reports: what a goal says goes wrong, the test file that is to show it, and whether that fails for it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.checks.testing import written_tests
from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.excerpt import Block, show
from hornet_pipeline.context.relevance import Focus, ranked
from hornet_pipeline.edits.protocols.fences import FENCE, closing_line
from hornet_pipeline.errors import Refused
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.languages.tracebacks import (
    ASSERTION,
    PANIC,
    Frame,
    Raised,
    Traceback,
    find_line,
    read_traceback,
)
from hornet_pipeline.manifest.goal import Check, derived_id
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import join_lines, split_lines, with_lf
from hornet_pipeline.source.tree import Tree

MOST_FRAMES = 4
_MOST_CHARS = 20_000
_DEFINES_A_TEST = re.compile(
    r"^\s*(async )?def test|^\s*(await )?(test|it)(\.\w+)?\(|#\[(\w+::)?test\]|^func Test", re.M
)
_DETAIL_CHARS = 1900
"""The worker keeps only the end of a test's failure, so one of this length may lack its first frames."""
_ERROR_NAME = r"[A-Z]\w*(?:Error|Exception)"
_IS_REPORT = re.compile(
    r"\b(bugs?|fix|wrong(ly)?|incorrect(ly)?|broken|regression|instead of|expected|off.by.one)\b"
    r"|\b(returns|gives|prints|shows)\b[^.]{0,200}\b(should|but)\b",
    re.I,
)
_CRASHES = re.compile(rf"\b((?i:crash\w*|traceback|panic\w*|blows up|dies|throws|raises)|{_ERROR_NAME})\b")
_RAISED_TODAY = re.compile(
    r"\b(?:(?:crash\w*|fails|failing|dies) with|raises|throws|raised|got|get|getting|gives|fix the|fix an?) "
    rf"(?:an? )?`?(?:\w+\.)*({_ERROR_NAME})",
    re.I,
)
_WISH = re.compile(r"\b(should|must|so that|make|ensure|add|write|implement|want|expect\w*)\b", re.I)


@dataclass(frozen=True)
class BugReport:
    error: Raised | None = None
    """None for a wrong result, and for a crash of which no more is said."""
    frames: tuple[Frame, ...] = ()
    """Of its traceback, in the project's own code. The crashing one is first."""
    has_traceback: bool = False
    may_be_crash: bool = False


def read_report(text: str, tree: Tree) -> BugReport | None:
    """None for a goal that reports no bug."""
    if traceback := read_traceback(text, tree):
        frames = _in_code(traceback)
        is_wrong_result = traceback.error.name == ASSERTION and not frames
        return BugReport(None if is_wrong_result else traceback.error, frames, has_traceback=True)
    for sentence in re.split(r"[.;!?]\s", text):
        raised = _RAISED_TODAY.search(" ".join(sentence.split()))
        if raised and not _WISH.search(raised.string[: raised.start()]):
            return BugReport(Raised(raised[1]))
    may_be_crash = bool(_CRASHES.search(text))
    if _IS_REPORT.search(text) or re.search(r"\b(crash|panic)", text, re.I):
        return BugReport(may_be_crash=may_be_crash)
    return None


def why_not_reproduced(report: BugReport, failures: list[str], source: str, tree: Tree) -> str | None:
    """`failures` are what the failing tests in `source` printed, and `tree` holds their file."""
    others = []
    is_reproduced = False
    for text in failures:
        failure = read_traceback(text, tree)
        if failure is None:
            continue
        if _is_reported(report, failure, source):
            is_reproduced = True
        elif _is_assertion(failure):
            others.append(f"it fails an assertion, and the report is of {report.error}")
        elif not _in_code(failure):
            return f"it fails by its own mistake: {failure.error}"
        else:
            # No fix for the report need make this one pass.
            return f"it fails with {failure.error}, and the report is of {_expected(report)}"
    if is_reproduced:
        return None
    return others[0] if others else "it fails, and nothing shows that the reported bug is why"


def _in_code(traceback: Traceback) -> tuple[Frame, ...]:
    return tuple(frame for frame in traceback.frames if not is_test(frame.path))


def _is_assertion(failure: Traceback) -> bool:
    # Rust's `assert!` with a message, and `unwrap`, are panics like any other, told apart by their place.
    return failure.error.name == ASSERTION or (failure.error.name == PANIC and not _in_code(failure))


def _is_reported(report: BugReport, failure: Traceback, source: str) -> bool:
    frames = _in_code(failure)
    if report.error is None:
        is_import = failure.error.name in ("ImportError", "ModuleNotFoundError")
        return _is_assertion(failure) or (report.may_be_crash and bool(frames) and not is_import)
    alike = [error for error in failure.errors if error.name == report.error.name]
    if not alike:
        return False
    message = report.error.message
    # Words after the message may have been folded into its line.
    same_words = any(error.message and message.startswith(error.message) for error in alike)
    if report.frames:
        crash = report.frames[0]
        return any(_is_same_place(crash, frame) for frame in frames) or (same_words and bool(frames))
    if frames:
        return same_words or not message
    # The report's crash is in a caller of the project's code, and a test can be that caller.
    return same_words and not any(error.message in source for error in alike)


def _is_same_place(reported: Frame, seen: Frame) -> bool:
    """The report may come from another version, so a function's name counts for more than its line."""
    if reported.path != seen.path:
        return False
    if reported.function and seen.function:
        return reported.function == seen.function
    return reported.line == seen.line


def _expected(report: BugReport) -> str:
    if report.error is None:
        return "a wrong result, which an assertion must show"
    if report.frames:
        return f"{report.error}, at {report.frames[0].path}:{report.frames[0].line}"
    return str(report.error)


@dataclass(frozen=True)
class NewTest:
    """The file that the verifier is asked for."""

    path: str
    runner: TestRunner
    example: str | None
    """One of the project's tests, or else the file that says how its code is imported."""


@dataclass(frozen=True)
class Tried:
    check: Check
    fault: str | None
    output: str


def subjects(session: Session, report: BugReport | None) -> list[str]:
    """The code that the goal is most likely about."""
    tree = session.snapshot
    paths = [path for path in session.checker.scope.named(tree) if is_code(path) and tree.entry(path)]
    if len(paths) > 1:
        scores = ranked(tree, paths, Focus.on(session.goal.text))
        paths.sort(key=lambda path: -scores.get(path, 0))
    crashing = [frame.path for frame in report.frames] if report else []
    return [path for path in dict.fromkeys((*crashing, *paths)) if not is_test(path)][:MOST_FRAMES]


def new_test_for(session: Session, subject: str) -> NewTest | None:
    """None where no runner would report on a new test of this file."""
    tree, runner = session.snapshot, written_tests.runner_for(subject, session.checker.tests)
    if runner is None:
        return None
    example = _example(session, subject, runner)
    path = runner.new_test_path(f"reported_{session.goal.topic[:6]}", subject, example, tree)
    if not tree.can_hold(path):
        return None
    return NewTest(path, runner, example or next(filter(tree.entry, runner.project_files), None))


def _example(session: Session, subject: str, runner: TestRunner) -> str | None:
    """The test file that lies nearest to the subject, in name and in place."""
    tree, suite = session.snapshot, session.checker.tests.baseline.suite
    paths = [path for path in tree.ending(runner.suffixes) if is_test(path)]
    if suite and suite.runner == runner.name:
        # A new test beside one that the suite runs is found too.
        run = {file_of(test) for test in suite.tests if "::" in test}
        paths = [path for path in paths if path in run] or paths
    names = PurePosixPath(subject).with_suffix("").parts

    def nearness(path: str) -> tuple[bool, int, int]:
        words = re.split(r"[/._-]", path)
        is_its_own = names[-1] in posixpath.basename(path)
        return not is_its_own, -sum(name in words for name in names), path.count("/")

    for path in sorted(paths, key=nearness)[:50]:
        if _DEFINES_A_TEST.search(tree.text(path) or ""):
            return path
    return None


def example_block(tree: Tree, path: str, room: int) -> Block | None:
    """Its beginning, which has the imports and the first tests."""
    text = (tree.text(path) or "").rstrip("\n")
    if len(text) <= room:
        return Block(path, text)
    head = text[: max(room, 0)].rpartition("\n")[0]
    return Block(path, head, f"1-{len(split_lines(head))}") if head else None


def frame_blocks(tree: Tree, frames: Sequence[Frame], room: int) -> list[Block]:
    """The code around each frame, the crashing one first."""
    blocks: list[Block] = []
    for index, frame in enumerate(frames[:MOST_FRAMES]):
        text = tree.text(frame.path) or ""
        line = find_line(frame, frame.path, text) or frame.line
        if any(block.path == frame.path and block.holds(line, line) for block in blocks):
            continue
        share = room if index == len(frames) - 1 else room * 2 // 3
        found = show(frame.path, text, Focus({}, {frame.path: [line]}), share, needed=True)
        found = [block for block in found if block not in blocks]
        blocks += sorted(found, key=lambda block: not block.holds(line, line))
        room -= sum(block.size for block in found)
    return blocks


def source_in(reply: str) -> str | None:
    """The first block of a reply that defines a test, or the whole of a reply that is only code."""
    lines = split_lines(with_lf(reply))
    blocks = []
    at = 0
    while at < len(lines):
        if FENCE.match(lines[at]):
            try:
                end = closing_line(lines, at, "", lambda line: False)
            except Refused:
                return None
            blocks.append(lines[at + 1 : end])
            at = end
        at += 1
    for block in blocks or [lines]:
        source = join_lines(block).strip("\n").encode(errors="replace").decode() + "\n"
        if _DEFINES_A_TEST.search(source) and len(source) <= _MOST_CHARS:
            return source
    return None


def try_test(session: Session, new_test: NewTest, report: BugReport, source: str) -> Tried:
    """Runs it on the untouched source."""
    check = Check(
        derived_id("test", "reported bug", source), "test", new_test.path, author="model", source=source
    )
    name = session.records.next_name(layout.CHECKS_BEFORE)
    run, own = written_tests.run_file(
        session.checker.commands(name), session.snapshot, check, session.checker.tests
    )
    finding = written_tests.finding_of(check, run, own)
    session.records.add(name, {"tree": session.snapshot.id, "findings": [finding]})
    failures = _failures(run, own, new_test.runner) if own else []
    fault: str | None
    if run.stopped:
        fault = f"it {run.stopped}"
    elif finding.passed:
        fault = "it passes today, so it does not show the bug"
    elif not own:
        fault = "no test in it ran"
    elif set(finding.unpassed.values()) != {"failed"}:
        fault = "a test in it was skipped, or never reached"
    elif not _uses_the_project(session, source):
        fault = "it uses none of the project's code"
    else:
        fault = why_not_reproduced(report, failures, source, written_tests.with_test(session.snapshot, check))
    output = "" if finding.passed else summarize("\n".join(failures) or run.output)
    return Tried(check, fault, output)


def _failures(run: SuiteRun, own: list[str], runner: TestRunner) -> list[str]:
    """What each failing test printed."""
    if runner.failure_start:
        return re.split(runner.failure_start, run.output, flags=re.M)[1:]
    found = []
    for test in own:
        detail = run.details.get(test, "")
        if run.tests[test] == "failed":
            found.append(_with_first_frames(detail, run.output) if len(detail) >= _DETAIL_CHARS else detail)
    return found


def _with_first_frames(detail: str, output: str) -> str:
    """The whole of a cut failure, from the rule that the runner prints above it."""
    start = detail.partition("\n")[2][:200]
    above, found, _ = output.partition(start)
    if not start or not found:
        return detail
    return re.split(r"^(?:={20,}|_+ .* _+)$", above, flags=re.M)[-1] + detail.partition("\n")[2]


def _uses_the_project(session: Session, source: str) -> bool:
    """`assert False` fails too, and so does a test of its own copy of the code."""
    tree = session.snapshot
    names: set[str] = set()
    for path in tree.paths:
        if is_code(path) and not is_test(path):
            names.update(PurePosixPath(path).with_suffix("").parts)
    for path in subjects(session, None):
        for definition in language_of(path).definitions(tree.text(path) or ""):
            names.add(definition.name.partition(".")[0])
    own = re.findall(r"\b(?:def|class|function|fn) (\w+)", source)
    words = {*re.findall(r"\w+", source), *re.findall(r"[\w-]+", source)}
    imported = re.findall(r"\b(?:import|from|require|use)\b.*", source)
    return bool(words.difference(own) & names or set(re.findall(r"\w+", " ".join(imported))) & names)
