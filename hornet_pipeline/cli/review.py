"""status, diff, report and goal-files."""

import sys

import click

from hornet_pipeline.cli.options import run_argument
from hornet_pipeline.cli.output.summary import show_patch, show_result, show_runs, show_table
from hornet_pipeline.cli.output.terminal import Terminal, command


@command
@run_argument
def status(terminal: Terminal, run: str | None) -> None:
    """Show one run in detail, or a table of all."""
    results = terminal.project.runs(run)
    if len(results) == 1:
        show_result(terminal, results[0])
        terminal.finish(results[0].as_json(), code=results[0].exit_code)
    if results and not terminal.json:
        show_runs(terminal, results)
    for result in results:
        if not result.has_evidence:
            terminal.show(f"{result.name}: {result.reason}", fg="yellow")
    data = {"runs": [result.as_json() for result in results]}
    terminal.finish(data, "" if results else "No runs yet. Start one: hornet build goal.yaml")


@command
@run_argument
@click.option("--verified", is_flag=True, help="The last patch that completed, though a rebuild has not.")
@click.option("--own", is_flag=True, help="Of a revision: without the ancestors that it brings along.")
def diff(terminal: Terminal, run: str | None, verified: bool, own: bool) -> None:
    """Print the candidate patch."""
    result = terminal.project.diff(run, verified=verified, own=own)
    if sys.stdout.isatty():
        show_patch(terminal, result.patch_bytes)
    elif not terminal.json:  # exact bytes, for `git apply`
        click.echo(result.patch_bytes, nl=False)
    terminal.finish(result.as_json())


@command
@run_argument
@click.option("--markdown", is_flag=True, help="Print the text of a pull request instead.")
def report(terminal: Terminal, run: str | None, markdown: bool) -> None:
    """Write one self-contained page for the reviewer; for several runs, also a page that links theirs."""
    if markdown:
        text = terminal.project.markdown(run)
        terminal.finish({"markdown": text}, text.rstrip("\n"))
    written = terminal.project.report(run)
    terminal.finish(written.as_json(), str(terminal.root / written.report), written.exit_code)


@command
@run_argument
def goal_files(terminal: Terminal, run: str | None) -> None:
    """List each changed file's hash, cell and revision, from validated evidence."""
    result = terminal.project.goal_files(run)
    rows = [(file.path, file.cell, file.revision, file.sha256 or "(deleted)") for file in result.files]
    if rows:
        show_table(terminal, [("FILE", "CELL", "REVISION", "SHA-256"), *rows])
    else:
        terminal.show(f"{result.name} is not completed ({result.status}), so it has no files yet.")
    terminal.finish(result.as_json())
