"""What a goal says goes wrong, and whether a test fails for that very reason."""

import re
from dataclasses import dataclass

from hornet_pipeline.languages.tracebacks import ASSERTION, PANIC, Frame, Raised, Traceback, read_traceback
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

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
