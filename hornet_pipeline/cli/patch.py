"""diff and apply."""

from typing import NoReturn

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import run_argument, strict_option, with_concerns_option, worker_options
from hornet_pipeline.cli.output.results import command_line, show_concerns, show_omissions, write_patch
from hornet_pipeline.errors import BadInput
from hornet_pipeline.wording import count, some


@click.command()
@run_argument
@click.option("--verified", is_flag=True, help="The last patch that completed, though a rebuild has not.")
@click.option("--own", is_flag=True, help="Of a revision: without the ancestors that it brings along.")
@command
def diff(terminal: Terminal, run: str | None, verified: bool, own: bool) -> None:
    """Print the candidate patch."""
    result = terminal.project.diff(run, verified=verified, own=own)
    if not terminal.json:
        write_patch(terminal, result.patch_bytes)
    terminal.finish(result.as_json())


@click.command()
@run_argument
@click.option("--undo", is_flag=True, help="Put the files back, unless they were edited since.")
@click.option(
    "--all", "everything", is_flag=True, help="Merge all completed changes, check them together, write."
)
@with_concerns_option
@strict_option
@command
@worker_options
def apply(terminal: Terminal, run: str | None, undo: bool, everything: bool, with_concerns: bool) -> None:
    """Put a completed change into your source."""
    if everything and undo:
        raise BadInput(
            "Runs that were applied together are undone together. Name one: hornet apply RUN --undo"
        )
    if everything and run:
        raise BadInput("Give a run or --all, not both.")
    if everything:
        _apply_all(terminal, with_concerns)
    result = terminal.project.undo(run) if undo else terminal.project.apply(run)
    files = ", ".join(result.written)
    if undo:
        text = f"Restored {files}."
    elif result.written:
        show_concerns(terminal, result.as_json()["concerns"])
        merged = ", merged with your edits and checked again" if result.merged else ""
        text = f"Applied {', '.join(result.runs_written)}{merged}: {files}\n"
        text += f"To take it back: {command_line(terminal, 'apply', result.name)} --undo"
    elif result.edited_since:
        text = f"Nothing was written: you have edited the lines that {result.name} wrote, and its checks pass on yours."
    elif not result.changed:
        text = f"{result.name} changed nothing, so there is nothing to apply."
    else:
        text = f"{result.name} is already applied."
    terminal.finish(result.as_json(), text)


def _apply_all(terminal: Terminal, with_concerns: bool) -> NoReturn:
    result = terminal.project.apply_all(with_concerns=with_concerns)
    show_omissions(terminal, result, "apply")
    if result.not_completed:
        terminal.show(f"Not completed, so not applied: {some(result.not_completed)}", fg="yellow")
    if result.edited_since:
        terminal.show(f"Applied earlier and edited since, so not written again: {some(result.edited_since)}")
    if result.runs_written:
        terminal.show(f"Applied {count(len(result.runs_written), 'run')}: {some(result.written)}", fg="green")
        terminal.show(f"To take all back: {command_line(terminal, 'apply', result.runs_written[0])} --undo")
    else:
        terminal.show("Nothing was written.")
    if result.has_clash:
        terminal.show(
            "Of changes that do not go together, apply one by name. Then build again to redo the rest."
        )
    terminal.finish(result.as_json(), code=result.exit_code)
