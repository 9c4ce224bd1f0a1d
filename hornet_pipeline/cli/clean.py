"""clean."""

import sys
from contextlib import suppress

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_root, run_argument
from hornet_pipeline.cli.output.escaping import plain
from hornet_pipeline.engine import cleaning
from hornet_pipeline.errors import Failed
from hornet_pipeline.evidence.root import Root


@click.command()
@run_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--force", is_flag=True, help="Also remove unapplied work, and a parent of other runs.")
@command
def clean(terminal: Terminal, run: str | None, yes: bool, force: bool) -> None:
    """Remove one run, or all that are safe to remove, and free what they held."""
    from rich.filesize import decimal

    root = Root(terminal.root)
    with suppress(OSError):  # an interrupted apply may need the room that this command is to make
        open_root(terminal)
    if run is None and not root.state.is_dir():
        terminal.finish({"removed": [], "kept": [], "freed_bytes": 0}, "There is nothing to clean.")
    named = root.find(run, terminal.path(run)) if run is not None else None
    proposal = cleaning.propose(root, named, force)
    click.echo(plain(_described(proposal, force)), err=terminal.json)
    if not yes and not _agrees():
        raise Failed("Nothing was removed. To go ahead without being asked, pass --yes.")
    freed = cleaning.clean(root, named, force, proposal, terminal.report)
    facts = {
        "removed": [each.run.name for each in proposal.remove if not each.run.exists],
        "kept": [{"name": each.run.name, "why": each.at_stake} for each in proposal.keep],
        "freed_bytes": freed,
    }
    terminal.finish(facts, f"Freed {decimal(freed)}.")


def _described(proposal: cleaning.Proposal, force: bool) -> str:
    from rich.filesize import decimal

    lines = []
    for verb, group in (("Keep", proposal.keep), ("Remove", proposal.remove)):
        for each in group:
            line = f"{verb} {each.run.name}: {decimal(each.size)}"
            if each.at_stake:
                line += f" ({each.at_stake})"
            lines.append(line)
    if proposal.keep and not force:
        lines.append("To remove a run that is kept: hornet clean --force RUN")
    lines.append(f"Remove what no other run needs of the store and caches: up to {decimal(proposal.shared)}")
    return "\n".join(lines)


def _agrees() -> bool:
    """Not click.confirm, which writes to standard output and takes the end of input for Ctrl-C."""
    click.echo("Go ahead? [y/N] ", nl=not sys.stdin.isatty(), err=True)
    return sys.stdin.buffer.readline(100).strip().lower() in (b"y", b"yes")
