"""autowork and work: a goal in plain words becomes an ordinary manifest, which is then built."""

from collections.abc import Callable
from typing import Any

import click

from hornet_pipeline.cli.build import finish
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import building_options, strict_option, time_option
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import reader


def _goal_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        time_option,
        click.option("--file", "files", metavar="PATH", multiple=True, help="A file that may change."),
        click.option("--goal-file", metavar="FILE", help="A text file that holds the goal."),
        click.option("--goal", metavar="TEXT", help="The goal, in plain words."),
    ):
        function = option(function)
    return function


@click.command()
@_goal_options
@strict_option
@command
@building_options
def autowork(terminal: Terminal, **options: Any) -> None:
    """Save a goal in plain words as a manifest, and build it."""
    _save_and_build(terminal, one_cell=False, **options)


@click.command()
@_goal_options
@strict_option
@command
@building_options
def work(terminal: Terminal, **options: Any) -> None:
    """As autowork, but in one cell and with no planner."""
    _save_and_build(terminal, one_cell=True, **options)


def _save_and_build(
    terminal: Terminal,
    one_cell: bool,
    goal: str | None,
    goal_file: str | None,
    files: tuple[str, ...],
    time_budget: str | None,
) -> None:
    if (goal is None) == (goal_file is None):
        raise BadInput('Give either --goal "what should be true" or --goal-file FILE.')
    project, text, name = terminal.project, goal or "", None
    if goal_file:
        path = terminal.path(goal_file)
        text, name = reader.file_text(path, goal_file), path.stem
    if not text.strip():
        raise BadInput(f"{goal_file or '--goal'} is empty. Say what should be true afterwards.")
    finish(
        terminal,
        lambda: project.autowork(text, files=files, name=name, one_cell=one_cell, time_budget=time_budget),
    )
