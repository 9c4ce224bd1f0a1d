"""For a reviewer: the HTML report, the text of a pull request, and the files that a goal changed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline import __version__, durable
from hornet_pipeline.api.results import GoalFiles, Report
from hornet_pipeline.display import plain
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.evidence.ancestry import lineage
from hornet_pipeline.evidence.layout import REPORT
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.fields import portable
from hornet_pipeline.rendering import render
from hornet_pipeline.report import validation, views
from hornet_pipeline.report.result import Result
from hornet_pipeline.report.review import review_of

_MOST_CHARS = 65_000
"""GitHub refuses a much longer description."""


@dataclass(frozen=True)
class _Row:
    """One run, on the page that links several."""

    result: Result
    notes: list[str]
    """What a reader of its status alone would miss."""
    page: str | None


def write_report(root: Root, runs: list[Run]) -> Report:
    if len(runs) == 1:
        result = _write_page(root, runs[0]).result
        return Report(report=result.report, runs=[result])
    rows = []
    for run in runs:
        try:
            rows.append(_write_page(root, run))
        except (NeedsInspection, Busy, BadInput) as error:
            rows.append(_Row(views.brief_result(root, run, error.status, str(error)), [], None))
    _write(root.state / REPORT, "report/runs.html.j2", rows=rows)
    in_doubt = any(row.result.status == NeedsInspection.status for row in rows)
    return Report(
        report=portable(root.state / REPORT, root.path),
        runs=[row.result for row in rows],
        exit_code=NeedsInspection.exit_code if in_doubt else 0,
    )


def _write_page(root: Root, run: Run) -> _Row:
    review = review_of(root, run)
    _write(run.folder / REPORT, "report/page.html.j2", **vars(review))
    result = review.result.with_extras(report=f"{review.result.run_dir}/{REPORT}")
    notes = {
        "running": review.is_running,
        "outdated": review.is_outdated,
        "failing now": review.fails_now,
        "unproven": result.unproven,
        "applied": result.applied,
        "edited since": result.edited_since,
    }
    return _Row(result, [note for note, holds in notes.items() if holds], f"runs/{run.name}/{REPORT}")


def _write(path: Path, template: str, **variables: object) -> None:
    page = render(template, **variables, version=__version__)
    # Direction overrides can make code read as other code, in a browser as in a terminal.
    durable.write(path, f"{plain(page)}\n".encode())


def goal_files(root: Root, run: Run) -> GoalFiles:
    with root.hold(run):
        validation.validate_chain(root, run)
        views.refresh(root, run)
        files = views.file_index(run)
    return GoalFiles(**vars(views.result_of(root, run)), files=files)


def markdown_of(root: Root, runs: Sequence[Run]) -> str:
    """A result comes after those that it builds on, as it does on a branch.

    Text from a user, a project or the model goes only in code spans and fences. Nothing else keeps a forge from
    finding mentions, links and `Closes #1` in it.
    """
    members = {member.name: member for run in runs for member in lineage(run)}
    reviews = [review_of(root, member) for member in members.values()]
    variables = {"reviews": reviews, "span": span, "cell": cell, "block": block}
    text = render("report/pull-request.md.j2", **variables, is_brief=False)
    if len(text) > _MOST_CHARS and len(reviews) > 1:
        text = render("report/pull-request.md.j2", **variables, is_brief=True)
    return f"{text}\n"


def span(text: str) -> str:
    line = _cut(plain(text).replace("\n", " ").strip(), 1000)
    ticks = _backticks(line, 1)
    if "`" in line or not line:
        line = f" {line} "
    return f"{ticks}{line}{ticks}"


def cell(text: str) -> str:
    """In a table, a bar ends the cell even within a code span."""
    return span(_cut(text, 200)).replace("|", "\\|")


def block(text: str) -> str:
    lines = _cut(plain(text).strip(), 6000)
    fence = _backticks(lines, 3)
    return f"{fence}text\n{lines}\n{fence}"


def _backticks(text: str, least: int) -> str:
    """More than the text has in a row."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}..."
