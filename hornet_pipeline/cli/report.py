"""report."""

import click

from hornet_pipeline import __version__
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_run, run_argument
from hornet_pipeline.cli.terminal import plain
from hornet_pipeline.engine import reporting
from hornet_pipeline.evidence import durable
from hornet_pipeline.evidence.run import REPORT
from hornet_pipeline.rendering import render


@click.command()
@run_argument
@command
def report(terminal: Terminal, run: str | None) -> None:
    """Write one self-contained page for the reviewer."""
    root, found = open_run(terminal, run)
    review = reporting.review(root, found)
    page = render("report/page.html.j2", **vars(review), version=__version__)
    # Direction overrides can make code read as other code, in a browser as in a terminal.
    durable.write(found.folder / REPORT, f"{plain(page)}\n".encode())
    data = review.summary | {"report": f"{review.summary['run_dir']}/{REPORT}"}
    terminal.finish(data, str(found.folder / REPORT))
