"""What the page's buttons do. Each takes the form's fields, and says how it went."""

from collections.abc import Callable
from dataclasses import dataclass

from hornet_pipeline import AppliedAll, BadInput, Committed, Project, Result
from hornet_pipeline.api import page
from hornet_pipeline.display import count, some
from hornet_pipeline.web.notices import Form


@dataclass(frozen=True)
class Done:
    message: str
    is_good: bool = True
    job: str | None = None
    """A build that it started, for the page to follow."""
    is_gone: bool = False
    """The run has been removed."""


def _answer(project: Project, run: str, form: Form) -> Done:
    result = project.answer(run, form.get("question", ""), form.get("text", ""))
    if result.open_questions:
        return Done("The answer is saved. Another question is open.")
    return _go_on(project, result, form, "The answer is saved.")


def _hint(project: Project, run: str, form: Form) -> Done:
    return _go_on(project, project.hint(run, form.get("text", "")), form, "The hint is saved.")


def _go_on(project: Project, result: Result, form: Form, saved: str) -> Done:
    if result.running:
        return Done(f"{saved} The running build takes it up.")
    if form.get("then") == "resume":
        return Done(f"{saved} Resuming {result.name}.", job=project.background.resume(result.name).id)
    return Done(f"{saved} Resume when you are ready.")


def _feedback(project: Project, run: str, form: Form) -> Done:
    job = project.background.revise(run, feedback=form.get("text", ""))
    return Done(f"Building the revision {job.runs[0]}.", job=job.id)


def _stop(project: Project, run: str, form: Form) -> Done:
    result = project.stop(run)
    if result.status == "paused":
        return Done(f"Stopped {run}. Nothing is lost.")
    return Done(f"{run} had ended already: {result.status.replace('_', ' ')}.")


def _resume(project: Project, run: str, form: Form) -> Done:
    return Done(f"Resuming {run}.", job=project.background.resume(run).id)


def _apply(project: Project, run: str, form: Form) -> Done:
    result = project.apply(run)
    if not result.written:
        return Done(f"Nothing was written: your files have all of {run} already.")
    merged = ", merged with your edits and checked again" if result.merged else ""
    lines = [f"Applied {some(result.runs_written)}{merged}: {some(result.written)}"]
    return Done("\n".join(lines + [f"Concern: {concern.text}" for concern in result.concerns]))


def _undo(project: Project, run: str, form: Form) -> Done:
    return Done(f"Restored {some(project.undo(run).written)}.")


def _commit(project: Project, run: str, form: Form) -> Done:
    return _committed(project.commit(run, branch=form.get("branch", "").strip(), hooks=form.get("hooks")))


def _discard(project: Project, run: str, form: Form) -> Done:
    names = [run, *page.revisions_of(project, run)]
    activity = project.activity()
    if running := [name for name in names if name in activity]:
        raise BadInput(f"Nothing was removed: {running[0]} is running. Stop it first.")
    for name in reversed(names):
        project.clean(name, force=True)
    return Done(f"Discarded {some(names)}.", is_gone=True)


def _apply_all(project: Project, form: Form) -> Done:
    result = project.apply_all(with_concerns="with_concerns" in form)
    lines = ["Nothing was written."]
    if result.runs_written:
        lines = [f"Applied {count(len(result.runs_written), 'run')}: {some(result.written)}"]
    return _delivered(lines, result)


def _commit_all(project: Project, form: Form) -> Done:
    branch, with_concerns = form.get("branch", "").strip(), "with_concerns" in form
    return _committed(project.commit_all(branch=branch, with_concerns=with_concerns, hooks=form.get("hooks")))


def _committed(result: Committed) -> Done:
    lines = []
    if result.commits:
        lines.append(f"Made {count(len(result.commits), 'commit')} on {result.branch}.")
    if result.already_committed:
        lines.append(f"On {result.branch} already: {some(result.already_committed)}")
    for commit in result.commits:
        if commit.withheld:
            lines.append(f"Ignored or private, so not in {commit.name}: {some(commit.withheld)}")
    return _delivered(lines or ["Nothing was committed."], result)


def _delivered(lines: list[str], result: AppliedAll | Committed) -> Done:
    left_out = [f"Left out {each.name}: {each.reason}" for each in result.left_out]
    concerns = [f"Concern: {concern.text}" for concern in result.concerns]
    return Done("\n".join([*lines, *left_out, *concerns]), is_good=result.exit_code == 0)


def ended(result: Result) -> Done:
    """Of a build that an action started."""
    status = "completed, with concerns" if result.unproven else result.status.replace("_", " ")
    headline = f"{result.name}: {status}" if result.name else status.capitalize()
    return Done(f"{headline}\n{result.reason or ''}".strip(), is_good=result.status == "completed")


ON_A_RUN: dict[str, Callable[[Project, str, Form], Done]] = {
    "answer": _answer,
    "hint": _hint,
    "feedback": _feedback,
    "stop": _stop,
    "resume": _resume,
    "apply": _apply,
    "undo": _undo,
    "commit": _commit,
    "discard": _discard,
}
ON_ALL: dict[str, Callable[[Project, Form], Done]] = {"apply": _apply_all, "commit": _commit_all}
