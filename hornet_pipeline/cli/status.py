"""status."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import run_argument
from hornet_pipeline.cli.output.results import show_runs, show_summary


@click.command()
@run_argument
@command
def status(terminal: Terminal, run: str | None) -> None:
    """Show one run in detail, or a table of all."""
    results = terminal.project.runs(run)
    summaries = [result.as_json() for result in results]
    if len(results) == 1:
        show_summary(terminal, summaries[0])
        terminal.finish(summaries[0], code=results[0].exit_code)
    if summaries and not terminal.json:
        show_runs(terminal, summaries)
    for summary in summaries:
        if "usage" not in summary:
            terminal.show(f"{summary['name']}: {summary['reason']}", fg="yellow")
    terminal.finish({"runs": summaries}, "" if results else "No runs yet. Start one: hornet build goal.yaml")
