"""verify and goal-files."""

from collections.abc import Callable

import click

from hornet_pipeline.api.reviewing import MAX_MUTATIONS, MAX_SECONDS
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import Command, run_argument, strict_option, worker_options
from hornet_pipeline.cli.output import weak_spots
from hornet_pipeline.cli.output.results import show_concerns, show_table


def _bound(flag: str, default: int, text: str) -> Callable[[Command], Command]:
    kind = click.IntRange(0, 1_000_000)
    return click.option(flag, type=kind, default=default, show_default=True, metavar="N", help=text)


@click.command()
@run_argument
@strict_option
@command
@worker_options
@click.option("--strength", "measure", is_flag=True, help="Also look for what the checks would miss.")
@_bound("--max-mutations", MAX_MUTATIONS, "With --strength: try at most this many.")
@_bound("--max-seconds", MAX_SECONDS, "With --strength: start no mutation after this long.")
def verify(terminal: Terminal, run: str | None, measure: bool, max_mutations: int, max_seconds: int) -> None:
    """Validate the evidence and rerun the frozen checks, with no model."""
    result = terminal.project.verify(
        run, strength=measure, max_mutations=max_mutations, max_seconds=max_seconds
    )
    summary = result.as_json()
    if result.checks is None:
        text = f"{result.name}: the evidence is whole, but the goal is not completed ({result.status})."
        terminal.finish(summary, text, result.exit_code)
    if not result.verified:
        terminal.finish(summary, result.reason or "", result.exit_code)
    terminal.show(f"{result.name}: the evidence is whole, and every check passes.")
    show_concerns(terminal, summary["concerns"])
    if result.strength:
        weak_spots.show(terminal, summary["weak_spots"], result.strength)
    terminal.finish(summary, code=result.exit_code)


@click.command("goal-files")
@run_argument
@command
def goal_files(terminal: Terminal, run: str | None) -> None:
    """List each changed file's hash, cell and revision, from validated evidence."""
    result = terminal.project.goal_files(run)
    rows = [(file.path, file.cell, file.revision, file.sha256 or "(deleted)") for file in result.files]
    if rows:
        show_table(terminal, [("FILE", "CELL", "REVISION", "SHA-256"), *rows])
    else:
        terminal.show(f"{result.name} is not completed ({result.status}), so it has no files yet.")
    terminal.finish(result.as_json())
