"""check."""

import textwrap

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import worker_options
from hornet_pipeline.wording import count


@click.command()
@click.argument("manifests", metavar="GOAL.yaml...", nargs=-1, required=True, type=click.Path())
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@command
@worker_options
def check(terminal: Terminal, manifests: tuple[str, ...], junit: str | None) -> None:
    """Run the manifests' own checks on your source as it stands, with no model."""
    result = terminal.project.check(*manifests, junit=junit)
    for goal in result.goals:
        failures = [each for each in goal.checks if not each.passed]
        if goal.passed:
            terminal.show(f"{goal.name}: passes {count(len(goal.checks), 'check')}", fg="green")
        if goal.reason:
            terminal.show(f"{goal.name}: {goal.reason}", fg="red")
        for each in failures:
            terminal.show(f"{goal.name}: fails {each.label}", fg="red")
            terminal.show(textwrap.indent(each.detail, "  "))
    if not result.goals:
        terminal.show("Nothing was checked: these manifests have no runs now.")
    terminal.finish(result.as_json(), result.reason or "", result.exit_code)
