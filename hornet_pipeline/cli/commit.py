"""commit."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import run_argument, strict_option, with_concerns_option, worker_options
from hornet_pipeline.cli.output.results import show_omissions
from hornet_pipeline.errors import BadInput
from hornet_pipeline.wording import count, some


@click.command()
@run_argument
@click.option("--branch", required=True, metavar="NAME", help="Made from HEAD, or added to if it exists.")
@click.option("--all", "everything", is_flag=True, help="One commit for each completed goal.")
@with_concerns_option
@click.option("--run-hooks", is_flag=True, help="Run the repository's git hooks, outside the worker.")
@click.option("--no-verify", is_flag=True, help="Run none of them.")
@strict_option
@command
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
    show_omissions(terminal, result, "commit")
    if result.not_completed:
        terminal.show(f"Not completed, so not committed: {some(result.not_completed)}", fg="yellow")
    if result.already_committed:
        terminal.show(f"Already committed: {some(result.already_committed)}")
    for each in result.commits:
        terminal.show(f"{each.commit[:10]} {each.name}: {some(each.files)}")
        if each.withheld:
            terminal.show(f"  Ignored or private, so not in it: {some(each.withheld)}", fg="yellow")
    if result.commits:
        terminal.show(
            f"Added {count(len(result.commits), 'commit')} to {branch}. Nothing was pushed.", fg="green"
        )
    else:
        terminal.show("Nothing was committed.")
    terminal.finish(result.as_json(), code=result.exit_code)
