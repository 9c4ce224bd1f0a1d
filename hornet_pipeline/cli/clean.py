"""clean."""

import sys

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import run_argument
from hornet_pipeline.escaping import plain


@click.command()
@run_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--force", is_flag=True, help="Also remove unapplied work, and a parent of other runs.")
@command
def clean(terminal: Terminal, run: str | None, yes: bool, force: bool) -> None:
    """Remove one run, or all that are safe to remove, and free what they held."""
    from rich.filesize import decimal

    def confirm(proposal: str) -> bool:
        click.echo(plain(proposal), err=terminal.json)
        return yes or _agrees()

    has_state = (terminal.root / ".hornet").is_dir()
    cleaned = terminal.project.clean(run, force=force, confirm=confirm)
    text = f"Freed {decimal(cleaned.freed_bytes)}." if has_state else "There is nothing to clean."
    terminal.finish(cleaned.as_json(), text)


def _agrees() -> bool:
    """Not click.confirm, which writes to standard output and takes the end of input for Ctrl-C."""
    click.echo("Go ahead? [y/N] ", nl=not sys.stdin.isatty(), err=True)
    return sys.stdin.buffer.readline(100).strip().lower() in (b"y", b"yes")
