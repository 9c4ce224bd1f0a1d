"""commit."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import run_argument, strict_option, worker_options
from hornet_pipeline.errors import BadInput
from hornet_pipeline.wording import count, some


@click.command()
@run_argument
@click.option("--branch", required=True, metavar="NAME", help="Made from HEAD, or added to if it exists.")
@click.option("--all", "everything", is_flag=True, help="One commit for each completed goal.")
@strict_option
@command
@worker_options
def commit(terminal: Terminal, run: str | None, branch: str, everything: bool) -> None:
    """Commit a completed change on a git branch, leaving your files alone."""
    if everything and run:
        raise BadInput("Give a run or --all, not both.")
    project = terminal.project
    result = project.commit_all(branch=branch) if everything else project.commit(run, branch=branch)
    for left in result.left_out:
        terminal.show(f"Left out {left.name}: {left.reason}", fg="red")
    if result.not_completed:
        terminal.show(f"Not completed, so not committed: {some(result.not_completed)}", fg="yellow")
    if result.already_committed:
        terminal.show(f"Already committed: {some(result.already_committed)}")
    for each in result.commits:
        terminal.show(f"{each.commit[:10]} {each.name}: {some(each.files)}")
        if each.withheld:
            terminal.show(f"  Ignored or secret, so not in it: {some(each.withheld)}", fg="yellow")
    if result.commits:
        terminal.show(
            f"Added {count(len(result.commits), 'commit')} to {branch}. Nothing was pushed.", fg="green"
        )
    else:
        terminal.show("Nothing was committed.")
    terminal.finish(result.as_json(), code=result.exit_code)
