"""revise."""

from typing import Any

import click

from hornet_pipeline.cli.build import finish
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.drafting import draft_options
from hornet_pipeline.cli.options import building_options, run_argument, strict_option, time_option


@click.command()
@run_argument
@click.option(
    "--feedback", metavar="TEXT", help="What to change about the result. It needs no files or checks."
)
@click.option("--retire", metavar="ID", multiple=True, help="An inherited check, or a test, that may break.")
@time_option
@strict_option
@command
@draft_options
@building_options
def revise(terminal: Terminal, run: str | None, **options: Any) -> None:
    """Write a follow-up manifest beside a run's own, and build it."""
    project = terminal.project
    finish(terminal, lambda: project.revise(run, **options))
