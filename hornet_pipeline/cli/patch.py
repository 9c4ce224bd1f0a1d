"""diff and apply."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_run, run_argument, worker_options
from hornet_pipeline.cli.results import command_line, write_patch
from hornet_pipeline.engine import applying, views
from hornet_pipeline.events import Note
from hornet_pipeline.manifest.settings import Choices


@click.command()
@run_argument
@command
def diff(terminal: Terminal, run: str | None) -> None:
    """Print the candidate patch."""
    root, found = open_run(terminal, run)
    summary, patch = views.summary(root, found), root.store.patch(*views.candidate(found))
    if summary["status"] != "completed":
        shown = "This is its best attempt." if patch else "It has changed nothing so far."
        terminal.report(Note(f"{found.name} is not completed ({summary['status']}). {shown}"))
    if not terminal.json:
        write_patch(terminal, patch)
    terminal.finish(summary | {"patch": patch.decode(errors="surrogateescape")})


@click.command()
@run_argument
@click.option("--undo", is_flag=True, help="Put the files back, unless they were edited since.")
@command
@worker_options
def apply(terminal: Terminal, run: str | None, undo: bool, choices: Choices) -> None:
    """Put a completed change into your source."""
    root, found = open_run(terminal, run)
    written = applying.undo(root, found) if undo else applying.apply(root, found, choices, terminal.report)
    files = ", ".join(written.files)
    if undo:
        text = f"Restored {files}."
    elif written.files:
        merged = ", merged with your edits and checked again" if written.merged else ""
        text = f"Applied {', '.join(written.runs)}{merged}: {files}\n"
        text += f"To take it back: {command_line(terminal, root, 'apply', found.name)} --undo"
    else:
        text = f"{found.name} is already applied."
    facts = {"written": list(written.files), "runs_written": list(written.runs), "merged": written.merged}
    terminal.finish(views.summary(root, root.run(found.name)) | facts, text)
