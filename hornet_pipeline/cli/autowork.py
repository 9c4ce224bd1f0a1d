"""autowork and work: a goal in plain words becomes an ordinary manifest, which is then built."""

import os
from collections.abc import Callable
from typing import Any

import click

from hornet_pipeline.cli.build import finish
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import building_options, open_root, strict_option
from hornet_pipeline.engine import building
from hornet_pipeline.engine.build_request import BuildRequest, validate_goal
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note
from hornet_pipeline.manifest import reader, writer
from hornet_pipeline.manifest.fields import run_name, stem_from
from hornet_pipeline.manifest.load import display, load
from hornet_pipeline.manifest.saving import free_path, save_manifest
from hornet_pipeline.manifest.settings import Choices


def _goal_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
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
    choices: Choices,
) -> None:
    if (goal is None) == (goal_file is None):
        raise BadInput('Give either --goal "what should be true" or --goal-file FILE.')
    text = reader.file_text(terminal.path(goal_file), goal_file) if goal_file else goal or ""
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    if not text:
        raise BadInput(f"{goal_file or '--goal'} is empty. Say what should be true afterwards.")
    stem = run_name(terminal.path(goal_file).stem) if goal_file else stem_from(text)
    root = open_root(terminal)
    # Limits and model settings stay flags, so that the same goal with more turns is the same run.
    manifest = writer.dump(
        {
            "goal": text,
            "source": ".",
            "files": [os.path.relpath(terminal.path(file), root.path).replace(os.sep, "/") for file in files],
            "cells": [{"id": "goal", "task": text}] if one_cell else None,
        }
    )
    request = BuildRequest(root, choices, terminal.report)
    validate_goal(request, load(free_path(root.path, stem, manifest, root.path), root.path, manifest))
    path = save_manifest(root.path, stem, manifest, root.path)
    terminal.report(Note(f"The manifest is {display(path)}."))
    finish(terminal, root, building.build(request, load(path, root.path)))
