"""A change to what the checks compare against, in place of one to the code."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.file_and_run import runs_tests
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import words_of

_TOOL_TABLE = re.compile(r"^\[tool\.(\w+)", re.M)


def find(change: PassedChange) -> Iterator[Concern]:
    criteria, scope = change.criteria, change.criteria.scope
    asked_for = {each.path for each in criteria.deliverables}
    asked_for |= {check.target for check in criteria.checks if check.kind == "file"}
    yield from _parents_tests(change)
    yield from _new_settings(change)
    paths = [text.path for text in change.texts]
    only_judges_changed = all(scope.is_protected(path) for path in paths)
    is_about_judges = all(scope.is_protected(path) or is_test(path) for path in scope.files)
    if only_judges_changed and (is_about_judges or criteria.asks_for_tests):
        return
    for path in paths:
        if path in asked_for or change.intent.file_may_go(path):
            continue
        if only_judges_changed:
            text = (
                f"Only files that judge the work changed, such as {path}. See whether the code should have."
            )
            yield Concern(ConcernKind.JUDGE_CHANGED, text, path)
            return
        is_named_by_user = path in scope.opened or (path in scope.files and not scope.can_widen)
        if not is_named_by_user and _is_test_data(path, change):
            text = f"{path} changed, and only tests read it. See whether it holds what they expect."
            yield Concern(ConcernKind.JUDGE_CHANGED, text, path)


def _new_settings(change: PassedChange) -> Iterator[Concern]:
    """A project's first `pyproject.toml` is not protected, and yet can tell a linter to find nothing."""
    criteria = change.criteria
    commands = [check.target for check in criteria.checks if check.kind == "run" and not runs_tests(check)]
    for text in change.texts:
        is_asked_for = text.path in criteria.scope.files or text.path in change.intent.deliver
        if change.before.text(text.path) or is_asked_for or criteria.scope.is_protected(text.path):
            continue
        tools = words_of(" ".join(commands)).intersection(_TOOL_TABLE.findall(text.new))
        if tools:
            message = f"{text.path} is new, and has settings for {min(tools)}, which a check runs. Read them."
            yield Concern(ConcernKind.JUDGE_CHANGED, message, text.path)


def _is_test_data(path: str, change: PassedChange) -> bool:
    snapshot = change.before
    if is_code(path) or not snapshot.entry(path):
        return False
    found = snapshot.holding("-F", "-e", posixpath.basename(path))
    readers = [name for name in found if is_code(name)]
    return bool(readers) and all(change.criteria.scope.is_protected(reader) for reader in readers)


def _parents_tests(change: PassedChange) -> Iterator[Concern]:
    """A revision may change the tests that its parent wrote, but they are also what guards the parent's work."""
    scope = change.criteria.scope
    if not scope.can_widen:  # the user listed the files
        return
    # A guessed scope holds a protected file only by the user's answer, or as one of the parent's.
    without_guesses = replace(scope, files=())
    for text in change.texts:
        is_the_parents = text.path in scope.files and scope.is_protected(text.path)
        if (
            is_the_parents
            and change.before.text(text.path)
            and not without_guesses.allows(text.path, change.after)
        ):
            message = (
                f"The change alters what {text.path} held, which judges the earlier work. Read those edits."
            )
            yield Concern(ConcernKind.JUDGE_CHANGED, message, text.path)
