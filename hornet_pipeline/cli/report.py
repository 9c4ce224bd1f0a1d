"""report."""

from pathlib import Path
from typing import Any

import click

from hornet_pipeline import __version__, durable
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_runs, run_argument
from hornet_pipeline.cli.output.escaping import plain
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.evidence.layout import REPORT
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.fields import portable
from hornet_pipeline.rendering import render
from hornet_pipeline.report import views
from hornet_pipeline.report.review import review_of


@click.command()
@run_argument
@command
def report(terminal: Terminal, run: str | None) -> None:
    """Write one self-contained page for the reviewer; for several runs, also a page that links theirs."""
    root, runs = open_runs(terminal, run)
    if len(runs) == 1:
        terminal.finish(_page_of(root, runs[0])[0], str(runs[0].folder / REPORT))
    rows = [_row(root, each) for each in runs]
    _write(root.state / REPORT, "report/runs.html.j2", rows=rows)
    summaries = [row["summary"] for row in rows]
    in_doubt = any(summary["status"] == NeedsInspection.status for summary in summaries)
    data = {"report": portable(root.state / REPORT, root.path), "runs": summaries}
    terminal.finish(data, str(root.state / REPORT), NeedsInspection.exit_code if in_doubt else 0)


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
