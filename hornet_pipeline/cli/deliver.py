"""apply, commit and clean."""

from typing import NoReturn

import click

from hornet_pipeline.api.results import Delivered
from hornet_pipeline.cli.options import run_argument, strict_option, with_concerns_option, worker_options
from hornet_pipeline.cli.output.summary import command_line, show_concerns
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.display import count, plain, some
from hornet_pipeline.errors import BadInput


@command
@run_argument
@click.option("--undo", is_flag=True, help="Put the files back, unless they were edited since.")
@click.option(
    "--all", "everything", is_flag=True, help="Merge all completed changes, check them together, write."
)
@with_concerns_option
@strict_option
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
        show_concerns(terminal, result.concerns)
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


def _show_omissions(terminal: Terminal, result: Delivered, verb: str, done: str) -> None:
    """What `apply --all` or `commit` did not deliver, and the concerns about what it did."""
    for each in result.left_out:
        colour = "yellow" if each.name in result.with_concerns else "red"
        terminal.show(f"Left out {each.name}: {each.reason}", fg=colour)
    if result.with_concerns and not terminal.settings.get("strict"):
        terminal.show(f"Read those with concerns, and {verb} each by name. To take them all: --with-concerns")
    show_concerns(terminal, result.concerns)
    if result.not_completed:
        terminal.show(f"Not completed, so not {done}: {some(result.not_completed)}", fg="yellow")


def _apply_all(terminal: Terminal, with_concerns: bool) -> NoReturn:
    result = terminal.project.apply_all(with_concerns=with_concerns)
    _show_omissions(terminal, result, "apply", "applied")
    if result.edited_since:
        terminal.show(f"Applied earlier and edited since, so not written again: {some(result.edited_since)}")
    if result.runs_written:
        terminal.show(f"Applied {count(len(result.runs_written), 'run')}: {some(result.written)}", fg="green")
        terminal.show(f"To take all back: {command_line(terminal, 'apply', result.runs_written[0])} --undo")
    else:
        terminal.show("Nothing was written.")
    if result.has_clash:
        terminal.show(
            "Of changes that do not go together, the first was taken. Build again to redo the rest."
        )
    terminal.finish(result.as_json(), code=result.exit_code)


@command
@run_argument
@click.option("--branch", required=True, metavar="NAME", help="Made from HEAD, or added to if it exists.")
@click.option("--all", "everything", is_flag=True, help="One commit for each completed goal.")
@with_concerns_option
@click.option("--run-hooks", is_flag=True, help="Run the repository's git hooks, outside the worker.")
@click.option("--no-verify", is_flag=True, help="Run none of them.")
@strict_option
@worker_options
def commit(
    terminal: Terminal,
    run: str | None,
    branch: str,
    everything: bool,
    with_concerns: bool,
    run_hooks: bool,
    no_verify: bool,
) -> None:
    """Commit a completed change on a git branch, leaving your files alone."""
    if everything and run:
        raise BadInput("Give a run or --all, not both.")
    if run_hooks and no_verify:
        raise BadInput("Give --run-hooks or --no-verify, not both.")
    hooks = None
    if run_hooks or no_verify:
        hooks = "run" if run_hooks else "skip"
    if everything:
        result = terminal.project.commit_all(branch=branch, with_concerns=with_concerns, hooks=hooks)
    else:
        result = terminal.project.commit(run, branch=branch, hooks=hooks)
    _show_omissions(terminal, result, "commit", "committed")
    if result.already_committed:
        terminal.show(f"Already committed: {some(result.already_committed)}")
    for each in result.commits:
        terminal.show(f"{each.commit[:10]} {each.name}: {some(each.files)}")
        if each.folded:
            terminal.show(f"  With the feedback: {some(each.folded)}")
        if each.withheld:
            terminal.show(f"  Ignored or private, so not in it: {some(each.withheld)}", fg="yellow")
    if result.commits:
        terminal.show(
            f"Added {count(len(result.commits), 'commit')} to {branch}. Nothing was pushed.", fg="green"
        )
    else:
        terminal.show("Nothing was committed.")
    terminal.finish(result.as_json(), code=result.exit_code)


@command
@run_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--force", is_flag=True, help="Also remove unapplied work, and a parent of other runs.")
def clean(terminal: Terminal, run: str | None, yes: bool, force: bool) -> None:
    """Remove one run, or all that are safe to remove, and free what they held."""
    from rich.filesize import decimal

    def confirm(proposal: str) -> bool:
        click.echo(plain(proposal), err=terminal.json)
        return yes or terminal.agrees("Go ahead?")

    has_state = (terminal.root / ".hornet").is_dir()
    cleaned = terminal.project.clean(run, force=force, confirm=confirm)
    text = f"Freed {decimal(cleaned.freed_bytes)}." if has_state else "There is nothing to clean."
    terminal.finish(cleaned.as_json(), text)
