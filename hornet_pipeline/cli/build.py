"""build, plan and resume."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import click

from hornet_pipeline import Result
from hornet_pipeline.api.building import MAX_JOBS
from hornet_pipeline.cli.options import building_options, run_argument, strict_option, time_option, together
from hornet_pipeline.cli.output.summary import show_batch, show_patch, show_result
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.errors import HornetError, Interrupted
from hornet_pipeline.events import silent
from hornet_pipeline.phases import Phase

if TYPE_CHECKING:
    from hornet_pipeline import Forecast


def finish(terminal: Terminal, build: Callable[[], Result]) -> NoReturn:
    """Shows what comes of a build, and runs the user's `on_stop`."""
    try:
        result = build()
    except HornetError as error:
        if error.exit_code not in (2, Interrupted.exit_code):  # else the user is at the keyboard
            terminal.project.notify(Result.of_error(error))
        raise
    finally:
        terminal.report.close()
    try:
        _show(terminal, result)
    finally:  # the terminal may be gone by the morning
        terminal.project.notify(result)
    terminal.finish(result.as_json(), code=result.exit_code)


def _show(terminal: Terminal, result: Result) -> None:
    if terminal.json:
        return
    if not result.name:
        show_batch(terminal, result.runs)
        return
    has_come_to_its_end = result.phase == Phase.EXPORT or result.status == "budget_exhausted"
    if result.changed and not result.applied and has_come_to_its_end:
        show_patch(terminal, terminal.project.diff(result.name, on_event=silent).patch_bytes)
    show_result(terminal, result)


cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler, such as tcp://HOST:8786."
)


batch_options = together(
    click.option("--dry-run", "is_dry_run", is_flag=True, help="List the steps that would run, and why."),
    click.option("--force", metavar="CELL", multiple=True, help="Redo this cell."),
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, MAX_JOBS),
        metavar="N",
        help="Goals to build at once. Default: 1, or one for each thread of the cluster.",
    ),
    cluster_option,
    time_option,
)


@command
@click.argument("paths", metavar="GOAL.yaml...", nargs=-1, required=True, type=click.Path())
@batch_options
@click.option(
    "--sample",
    type=click.IntRange(1),
    metavar="N",
    help="Build only N of the for_each runs, always the same.",
)
@strict_option
@building_options
def build(
    terminal: Terminal,
    paths: tuple[str, ...],
    is_dry_run: bool,
    jobs: int | None,
    time_budget: str | None,
    **options: Any,
) -> None:
    """Bring each goal up to date. A folder stands for the manifests in it."""
    project = terminal.project
    if is_dry_run:
        _show_forecast(terminal, project.dry_run(*paths, **options))
    finish(terminal, lambda: project.build(*paths, jobs=jobs, time_budget=time_budget, **options))


def _show_forecast(terminal: Terminal, forecast: "Forecast") -> NoReturn:
    for run in [*forecast.runs, forecast] if forecast.name else forecast.runs:
        needs = f" (needs {', '.join(run.needs)})" if run.needs else ""
        terminal.show(f"{run.name}{needs}: {'would run' if run.steps else 'up to date'}", bold=True)
        for step in run.steps:
            terminal.show(f"  {step.step}: {step.why}")
    terminal.finish(forecast.as_json())


@command
@click.argument("goal", metavar="GOAL.yaml", type=click.Path())
@time_option
@building_options
def plan(terminal: Terminal, goal: str, time_budget: str | None) -> None:
    """Stop before coding, and print scope, cells and checks as manifest YAML."""
    planned = terminal.project.plan(goal, time_budget=time_budget)
    if planned.result and planned.exit_code:
        show_result(terminal, planned.result)
    terminal.finish(planned.as_json(), planned.yaml.rstrip("\n"), planned.exit_code)


@command
@run_argument
@click.option(
    "--retry", metavar="OPERATION", multiple=True, help="Repeat an operation whose outcome is uncertain."
)
@cluster_option
@time_option
@strict_option
@building_options
def resume(terminal: Terminal, run: str | None, **options: Any) -> None:
    """Continue from the saved manifest and snapshot."""
    project = terminal.project
    finish(terminal, lambda: project.resume(run, **options))


autoresume = resume
