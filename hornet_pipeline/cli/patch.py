"""diff and apply."""

from typing import NoReturn

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_root, open_run, run_argument, strict_option, worker_options
from hornet_pipeline.cli.output.results import command_line, count, some, write_patch
from hornet_pipeline.delivery import apply_all
from hornet_pipeline.delivery.apply import apply_run, undo_run
from hornet_pipeline.errors import EXIT_CODES, BadInput, Failed, NeedsInspection
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.verified import last_verified
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views


@click.command()
@run_argument
@click.option("--verified", is_flag=True, help="The last patch that completed, though a rebuild has not.")
@command
def diff(terminal: Terminal, run: str | None, verified: bool) -> None:
    """Print the candidate patch."""
    root, found = open_run(terminal, run)
    summary = views.summary(root, found)
    if verified:
        result = last_verified(found)
        if result is None:
            raise Failed(f"{found.name} has never completed, so it has no verified patch.")
        patch = root.store.patch(result.snapshot, result.tree)
    else:
        patch = root.store.patch(*views.candidate(found))
    if summary["status"] != "completed" and not verified:
        status = "running" if root.is_held(found) else summary["status"]
        shown = "This is its best attempt." if patch else "It has changed nothing so far."
        terminal.report(
            Note(views.with_way_back(found, f"{found.name} is not completed ({status}). {shown}"))
        )
    if not terminal.json:
        write_patch(terminal, patch)
    terminal.finish(summary | {"patch": patch.decode(errors="surrogateescape")})


@click.command()
@run_argument
@click.option("--undo", is_flag=True, help="Put the files back, unless they were edited since.")
@click.option(
    "--all", "everything", is_flag=True, help="Merge all completed changes, check them together, write."
)
@strict_option
@command
@worker_options
def apply(terminal: Terminal, run: str | None, undo: bool, everything: bool, choices: Choices) -> None:
    """Put a completed change into your source."""
    if everything and undo:
        raise BadInput(
            "Runs that were applied together are undone together. Name one: hornet apply RUN --undo"
        )
    if everything and run:
        raise BadInput("Give a run or --all, not both.")
    if everything:
        _apply_all(terminal, choices)
    root, found = open_run(terminal, run)
    written = (
        undo_run(root, found) if undo else apply_run(root, found, choices, terminal.report, terminal.strict)
    )
    summary = views.summary(root, root.run(found.name))
    files = ", ".join(written.files)
    if undo:
        text = f"Restored {files}."
    elif written.files:
        merged = ", merged with your edits and checked again" if written.merged else ""
        text = f"Applied {', '.join(written.runs)}{merged}: {files}\n"
        text += f"To take it back: {command_line(terminal, root, 'apply', found.name)} --undo"
    elif summary["edited_since"]:
        text = f"Nothing was written: you have edited the lines that {found.name} wrote, and its checks pass on yours."
    else:
        text = f"{found.name} is already applied."
    facts = {"written": list(written.files), "runs_written": list(written.runs), "merged": written.merged}
    terminal.finish(summary | facts, text)


def _apply_all(terminal: Terminal, choices: Choices) -> NoReturn:
    root = open_root(terminal)
    result = apply_all.apply_all(root, choices, terminal.report, terminal.strict)
    for name, reason in result.left_out.items():
        terminal.show(f"Left out {name}: {reason}", fg="red")
    if result.unfinished:
        terminal.show(f"Not completed, so not applied: {some(result.unfinished)}", fg="yellow")
    if result.edited_since:
        terminal.show(f"Applied earlier and edited since, so not written again: {some(result.edited_since)}")
    if result.applied:
        terminal.show(f"Applied {count(len(result.applied), 'run')}: {some(result.files)}", fg="green")
        terminal.show(f"To take all back: {command_line(terminal, root, 'apply', result.applied[0])} --undo")
    else:
        terminal.show("Nothing was written.")
    if result.has_clash:
        terminal.show(
            "Of changes that do not go together, apply one by name. Then build again to redo the rest."
        )
    status = (
        NeedsInspection.status if result.has_damage else Failed.status if result.left_out else "completed"
    )
    data = {
        "status": status,
        "reason": f"Left out: {some(list(result.left_out))}" if result.left_out else None,
        "written": result.files,
        "runs_written": result.applied,
        "left_out": [{"name": name, "reason": reason} for name, reason in result.left_out.items()],
        "not_completed": result.unfinished,
        "edited_since": result.edited_since,
    }
    terminal.finish(data, code=EXIT_CODES[status])
