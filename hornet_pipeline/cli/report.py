"""report."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import run_argument


@click.command()
@run_argument
@click.option("--markdown", is_flag=True, help="Print the text of a pull request instead.")
@command
def report(terminal: Terminal, run: str | None, markdown: bool) -> None:
    """Write one self-contained page for the reviewer; for several runs, also a page that links theirs."""
    if markdown:
        text = terminal.project.markdown(run)
        terminal.finish({"markdown": text}, text.rstrip("\n"))
    written = terminal.project.report(run)
    terminal.finish(written.as_json(), str(terminal.root / written.report), written.exit_code)
