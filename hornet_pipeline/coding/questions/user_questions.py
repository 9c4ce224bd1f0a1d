"""The model's questions for the user, among them those for a file that is out of scope."""

import re
from collections.abc import Sequence

from hornet_pipeline.checks.permissions import answers_by_path, ask_to_open
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.job import Job
from hornet_pipeline.edits.actions import ToolUse
from hornet_pipeline.edits.reply_paths import is_inside, tidy
from hornet_pipeline.manifest.goal import words

_ASKS_TO_EDIT = re.compile(
    r"\b(may|can|could|allow|permi|need to)\w*\b.*\b(edit|chang|modif|updat|touch)", re.I
)


def put_to_the_user(job: Job, use: ToolUse) -> None:
    """Stops the run until the question has an answer."""
    paths = _wanted_files(job, use)
    answered = answers_by_path(job.session.run)
    if paths:
        unasked = [path for path in paths if path not in answered]
        if unasked:
            ask_to_open(job.session.run, unasked, request_text(unasked, use.argument))
    elif use.tool == "ASK":
        job.session.run.questions.ask(notes.ASKED + words(use.argument), use.argument)


def request_text(paths: Sequence[str], why: str) -> str:
    verb = "are" if paths[1:] else "is"
    return f"The model asks to change {', '.join(paths)}, which {verb} protected or out of scope. It says: {why[:500]}"


def _wanted_files(job: Job, use: ToolUse) -> list[str]:
    if use.tool == "REQUEST":
        paths = [_named_file(use.argument)]
    elif _ASKS_TO_EDIT.search(use.argument):
        paths = [word for word in re.findall(r"[\w./-]*\w", use.argument) if job.start.entry(word)]
    else:
        return []
    asked = answers_by_path(job.session.run)
    return [path for path in dict.fromkeys(paths) if path in asked or needs_permission(job, path)]


def needs_permission(job: Job, path: str) -> bool:
    return not may_change(job, path) and _could_open(job, path)


def _named_file(argument: str) -> str:
    """`REQUEST path`, which a colon and a reason may follow."""
    name = argument.partition(":")[0]
    return tidy(name if ":" in argument else next(iter(name.split()), ""))


def _could_open(job: Job, path: str) -> bool:
    return is_inside(path) and job.scope.could_open(path) and job.session.checker.can_write(path)


def may_change(job: Job, path: str) -> bool:
    if job.scope.permits(path):
        return True
    return job.scope.can_widen and _could_open(job, path) and not job.scope.is_protected(path)


def file_permissions(job: Job) -> dict[str, bool]:
    """Whether the model may change each file that it or the user has raised."""
    permissions = answers_by_path(job.session.run)
    for attempt in job.attempts:
        for result in attempt.outcome.tool_results:
            if result.use.tool == "REQUEST":
                path = _named_file(result.use.argument)
                permissions[path] = may_change(job, path)
    return permissions
