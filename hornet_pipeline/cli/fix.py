"""fix: from a red suite to patches, with no manifest to write."""

import click

from hornet_pipeline.api.results import Result
from hornet_pipeline.cli.build import batch_options, finish
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import building_options, strict_option


@click.command()
@click.argument("tests", metavar="[TEST]...", nargs=-1)
@click.option("--suite", metavar="COMMAND", help="What runs the project's tests. Default: detected.")
@batch_options
@strict_option
@command
@building_options
def fix(
    terminal: Terminal,
    tests: tuple[str, ...],
    suite: str | None,
    is_dry_run: bool,
    force: tuple[str, ...],
    jobs: int | None,
    cluster: str | None,
    time_budget: str | None,
) -> None:
    """Run the tests, save a manifest for each cause of failure, and build them."""
    all_pass = f"{'Those' if tests else 'The'} tests pass. There is nothing to fix."
    if is_dry_run:
        forecast = terminal.project.dry_run_fix(*tests, suite=suite)
        listed = "\n".join(f"# {run.name}.yaml\n{run.yaml}" for run in forecast.runs)
        terminal.finish(forecast.as_json(), listed.rstrip("\n") or all_pass)

    def build() -> Result:
        result = terminal.project.fix(
            *tests, suite=suite, force=force, jobs=jobs, cluster=cluster, time_budget=time_budget
        )
        if not result.runs:
            terminal.show(all_pass)
        return result

    finish(terminal, build)
