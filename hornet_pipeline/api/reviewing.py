"""Looking at runs: their patches, questions, evidence and reports."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from hornet_pipeline import __version__, durable
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import Diff, GoalFiles, Question, Report, Verified
from hornet_pipeline.checks import saved_strength
from hornet_pipeline.checks.strength import Bounds, Strength
from hornet_pipeline.engine import verifying
from hornet_pipeline.errors import EXIT_CODES, BadInput, Failed, NeedsInspection
from hornet_pipeline.escaping import plain
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.layout import REPORT
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.evidence.verified import last_verified
from hornet_pipeline.manifest.fields import portable
from hornet_pipeline.rendering import render
from hornet_pipeline.report import validation, views
from hornet_pipeline.report.review import review_of

MAX_MUTATIONS, MAX_SECONDS = Bounds.mutations, Bounds.seconds
"""The defaults for measuring strength."""


def diff(call: Call, run: Run, verified: bool, own: bool) -> Diff:
    root = call.root
    summary = views.summary(root, run)
    if verified:
        result = last_verified(run)
        if result is None:
            raise Failed(f"{run.name} has never completed, so it has no verified patch.")
        patch = root.store.patch(result.snapshot, result.tree)
    elif own or not summary["brings"]:
        patch = root.store.patch(*views.candidate(run))
    else:
        files = views.whole_change(root, run)
        patch = b"".join(root.store.patch(old.id, new.id, change.path) for old, new, change in files)
    if summary["status"] != "completed" and not verified:
        status = "running" if root.is_held(run) else summary["status"]
        shown = "This is its best attempt." if patch else "It has changed nothing so far."
        call.report(Note(views.with_way_back(run, f"{run.name} is not completed ({status}). {shown}")))
    return Diff.from_json(summary | {"patch": patch.decode(errors="surrogateescape")})


def questions(call: Call, runs: list[Run]) -> list[Question]:
    found = []
    for run in runs:
        try:
            found += [question | {"run": run.name} for question in views.questions(run)]
        except BadInput as error:  # of a newer format
            if len(runs) == 1:
                raise
            call.report(Note(f"Left out {run.name}: {error}"))
    return msgspec.convert(found, list[Question])


def verify(call: Call, run: Run, bounds: Bounds | None) -> Verified:
    """With `bounds`, also measures the strength of the checks."""
    with verifying.rechecked(call.root, run, call.choices, call.report, call.shared) as checked:
        summary, strength = views.summary(call.root, run), None
        if bounds and checked and checked[1].passed:
            strength = saved_strength.measure(*checked, bounds)
    if checked is None:
        return Verified.from_json(summary | {"verified": False}, EXIT_CODES[summary["status"]] or 1)
    _, verdict = checked
    checks = [
        {"id": f.id, "label": f.label, "passed": f.passed, "detail": f.detail} for f in verdict.findings
    ]
    summary |= {"verified": verdict.passed, "checks": checks}
    if not verdict.passed:
        failure = verdict.failures[0]
        reason = f"The evidence is whole, but `{failure.label}` fails now:\n{failure.detail}"
        return Verified.from_json(summary | {"status": Failed.status, "reason": reason}, Failed.exit_code)
    if strength:
        summary |= _weak_spots(strength)
    return Verified.from_json(summary, call.exit_code(0, [summary]))


def _weak_spots(strength: Strength) -> dict[str, Any]:
    spots = [{"kind": "unexecuted", **asdict(line)} for line in strength.unexecuted]
    spots += [{"kind": "survivor", **asdict(mutation)} for mutation in strength.survivors]
    figures = ("tree", "statements", "tried", "untried", "unexamined", "traced")
    return {"weak_spots": spots, "strength": {name: getattr(strength, name) for name in figures}}


def goal_files(root: Root, run: Run) -> GoalFiles:
    with root.hold(run):
        validation.validate_chain(root, run)
        views.refresh(root, run)
        files = views.file_index(root, run)
    return GoalFiles.from_json(views.summary(root, run) | {"files": files})


def write_report(root: Root, runs: list[Run]) -> Report:
    if len(runs) == 1:
        return Report.from_json(_page_of(root, runs[0])[0])
    rows = [_row(root, each) for each in runs]
    _write(root.state / REPORT, "report/runs.html.j2", rows=rows)
    summaries = [row["summary"] for row in rows]
    in_doubt = any(summary["status"] == NeedsInspection.status for summary in summaries)
    data = {"report": portable(root.state / REPORT, root.path), "runs": summaries}
    return Report.from_json(data, NeedsInspection.exit_code if in_doubt else 0)


def _page_of(root: Root, run: Run) -> tuple[dict[str, Any], list[str]]:
    """The run's summary, and what a reader of its status alone would miss."""
    review = review_of(root, run)
    _write(run.folder / REPORT, "report/page.html.j2", **vars(review))
    notes = {"running": review.is_running, "outdated": review.is_outdated, "failing now": review.fails_now}
    notes |= {key.replace("_", " "): review.summary[key] for key in ("unproven", "applied", "edited_since")}
    summary = review.summary | {"report": f"{review.summary['run_dir']}/{REPORT}"}
    return summary, [word for word, holds in notes.items() if holds]


def _row(root: Root, run: Run) -> dict[str, Any]:
    try:
        summary, notes = _page_of(root, run)
    except (NeedsInspection, Busy, BadInput) as error:
        return {"summary": views.brief(root, run, error.status, str(error)), "notes": [], "page": None}
    return {"summary": summary, "notes": notes, "page": f"runs/{run.name}/{REPORT}"}


def _write(path: Path, template: str, **variables: object) -> None:
    page = render(template, **variables, version=__version__)
    # Direction overrides can make code read as other code, in a browser as in a terminal.
    durable.write(path, f"{plain(page)}\n".encode())
