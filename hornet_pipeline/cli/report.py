"""report."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import run_argument


@click.command()
@run_argument
@command
def report(terminal: Terminal, run: str | None) -> None:
    """Write one self-contained page for the reviewer; for several runs, also a page that links theirs."""
    written = terminal.project.report(run)
    terminal.finish(written.as_json(), str(terminal.root / written.report), written.exit_code)
