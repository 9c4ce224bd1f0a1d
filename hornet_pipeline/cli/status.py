"""status."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_runs, run_argument
from hornet_pipeline.cli.output.results import show_runs, show_summary
from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.report import views


@click.command()
@run_argument
@command
def status(terminal: Terminal, run: str | None) -> None:
    """Show one run in detail, or a table of all."""
    root, runs = open_runs(terminal, run, may_be_none=True)
    if len(runs) != 1:
        summaries = [views.state_among_others(root, each) for each in runs]
        if summaries:
            show_runs(terminal, summaries)
        for summary in summaries:
            if "usage" not in summary:
                terminal.show(f"{summary['name']}: {summary['reason']}", fg="yellow")
        terminal.finish({"runs": summaries}, "" if runs else "No runs yet. Start one: hornet build goal.yaml")
    summary = views.state(root, runs[0])
    show_summary(terminal, root, summary)
    # Showing a state succeeds, whichever it is, unless the state itself is in doubt.
    in_doubt = summary["status"] == NeedsInspection.status
    terminal.finish(summary, code=NeedsInspection.exit_code if in_doubt else 0)
