"""verify and goal-files."""

from collections.abc import Callable

import click

from hornet_pipeline.checks import saved_strength
from hornet_pipeline.checks.strength import Bounds
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import Command, open_run, run_argument, strict_option, worker_options
from hornet_pipeline.cli.output import weak_spots
from hornet_pipeline.cli.output.results import show_concerns, show_table
from hornet_pipeline.engine import verifying
from hornet_pipeline.errors import EXIT_CODES, Failed
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import validation, views


def _bound(flag: str, default: int, text: str) -> Callable[[Command], Command]:
    kind = click.IntRange(0, 1_000_000)
    return click.option(flag, type=kind, default=default, show_default=True, metavar="N", help=text)


@click.command()
@run_argument
@strict_option
@command
@worker_options
@click.option("--strength", "measure", is_flag=True, help="Also look for what the checks would miss.")
@_bound("--max-mutations", Bounds.mutations, "With --strength: try at most this many.")
@_bound("--max-seconds", Bounds.seconds, "With --strength: start no mutation after this long.")
def verify(
    terminal: Terminal, run: str | None, choices: Choices, measure: bool, max_mutations: int, max_seconds: int
) -> None:
    """Validate the evidence and rerun the frozen checks, with no model."""
    root, found = open_run(terminal, run)
    with verifying.rechecked(root, found, choices, terminal.report) as checked:
        summary, measured = views.summary(root, found), None
        if measure and checked and checked[1].passed:
            measured = saved_strength.measure(*checked, Bounds(max_mutations, max_seconds))
    if checked is None:
        text = f"{found.name}: the evidence is whole, but the goal is not completed ({summary['status']})."
        terminal.finish(summary | {"verified": False}, text, EXIT_CODES[summary["status"]] or 1)
    _, verdict = checked
    checks = [
        {"id": f.id, "label": f.label, "passed": f.passed, "detail": f.detail} for f in verdict.findings
    ]
    summary |= {"verified": verdict.passed, "checks": checks}
    if not verdict.passed:
        reason = f"The evidence is whole, but `{verdict.failures[0].label}` fails now:\n{verdict.failures[0].detail}"
        terminal.finish(summary | {"status": Failed.status, "reason": reason}, reason, Failed.exit_code)
    terminal.show(f"{found.name}: the evidence is whole, and every check passes.")
    show_concerns(terminal, summary["concerns"])
    if measured:
        weak_spots.show(terminal, measured)
        summary |= weak_spots.as_json(measured)
    terminal.finish(summary, code=terminal.exit_code(0, [summary]))


@click.command("goal-files")
@run_argument
@command
def goal_files(terminal: Terminal, run: str | None) -> None:
    """List each changed file's hash, cell and revision, from validated evidence."""
    root, found = open_run(terminal, run)
    with root.hold(found):
        validation.validate_chain(root, found)
        views.refresh(root, found)
        files = views.file_index(root, found)
    rows = [(file["path"], file["cell"], file["revision"], file["sha256"] or "(deleted)") for file in files]
    if rows:
        show_table(terminal, [("FILE", "CELL", "REVISION", "SHA-256"), *rows])
    text = (
        "" if rows else f"{found.name} is not completed ({found.checkpoint.status}), so it has no files yet."
    )
    terminal.finish(views.summary(root, found) | {"files": files}, text)
