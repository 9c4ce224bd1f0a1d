"""build, plan and resume."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import building_options, open_root, open_run, run_argument, strict_option
from hornet_pipeline.cli.output.results import show_batch, show_patch, show_summary
from hornet_pipeline.cluster.connection import Cluster
from hornet_pipeline.engine import batch, building, gathering
from hornet_pipeline.engine.build_request import BuildRequest, validate_goals
from hornet_pipeline.engine.building import Built
from hornet_pipeline.engine.cluster_retry import build_on_cluster
from hornet_pipeline.engine.dry_run import forecast_all
from hornet_pipeline.errors import EXIT_CODES, BadInput, NeedsInspection
from hornet_pipeline.evidence.ancestry import is_outdated
from hornet_pipeline.evidence.layout import ACCEPTANCE, PLAN
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.manifest import writer
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views

MAX_JOBS = 64
"""Each job has open files, of which a process may have few."""


def present(terminal: Terminal, root: Root, built: Built) -> tuple[dict[str, Any], int]:
    summary = views.summary_or_damage(root, built.run)
    if built.stop:  # a full disk may have kept this out of the checkpoint
        summary |= {"status": built.stop.status, "reason": str(built.stop)}
    if built.stop and "usage" in summary:
        summary["reason"] = views.with_way_back(built.run, summary["reason"])
    _note_if_outdated(root, summary)
    has_unapplied_change = summary.get("changed") and not summary["applied"]
    if has_unapplied_change and summary["status"] in ("completed", "budget_exhausted"):
        show_patch(terminal, root.store.patch(*views.candidate(built.run)))
    show_summary(terminal, root, summary)
    if built.stop:
        return summary, built.stop.exit_code
    return summary, terminal.exit_code(EXIT_CODES[summary["status"]], [summary])


def _note_if_outdated(root: Root, summary: dict[str, Any]) -> None:
    """The manifest may have been edited while the goal was built, and `apply` would refuse the result."""
    if summary["status"] == "completed":
        summary["outdated"] = is_outdated(root, root.run(summary["name"]))


def finish(terminal: Terminal, root: Root, built: Built) -> NoReturn:
    summary, code = present(terminal, root, built)
    terminal.finish(summary, code=code)


cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler, such as tcp://HOST:8786."
)


_BATCH_OPTIONS = (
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
)


def batch_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_BATCH_OPTIONS):
        function = option(function)
    return function


@click.command()
@click.argument("paths", metavar="GOAL.yaml...", nargs=-1, required=True, type=click.Path())
@batch_options
@strict_option
@command
@building_options
def build(
    terminal: Terminal,
    paths: tuple[str, ...],
    is_dry_run: bool,
    force: tuple[str, ...],
    jobs: int | None,
    cluster: str | None,
    choices: Choices,
) -> None:
    """Bring each goal up to date. A folder stands for the manifests in it."""
    root = open_root(terminal)
    given = list(dict.fromkeys(map(terminal.path, paths)))
    build_manifests(
        terminal, root, given, choices, force=force, jobs=jobs, cluster=cluster, is_dry_run=is_dry_run
    )


def build_manifests(
    terminal: Terminal,
    root: Root,
    given: list[Path],
    choices: Choices,
    *,
    force: tuple[str, ...],
    jobs: int | None,
    cluster: str | None,
    is_dry_run: bool = False,
    is_batch: bool = False,
) -> NoReturn:
    manifests = gathering.manifests_in(given)
    goals = gathering.goals_of(root, manifests)
    is_batch = is_batch or len(given) > 1 or given[0].is_dir() or bool(goals[0].each)
    if is_batch:
        goals = gathering.with_parents_first(root, goals)
        manifests = list({root.locate(goal.manifest) for goal in goals})
    matches: set[str] = set()
    for goal in goals:
        matches.update(dict(goal.each).values())
    request = BuildRequest(root, choices, terminal.report, force, manifests, frozenset(matches))
    if is_dry_run:
        _forecast(terminal, request, goals, is_batch, bool(cluster))
    # A mistake in the last must not wait for hours of work on the first.
    validate_goals(request, goals, bool(cluster))
    with _connected(cluster, choices) as connection:
        if not is_batch:
            built = build_on_cluster(connection, request, partial(building.build, goal=goals[0]))
            finish(terminal, root, built)
        if not jobs:
            jobs = min(connection.capacity(), MAX_JOBS) if connection else 1
        result = batch.build_all(request, goals, jobs, connection)
    for summary in result.runs:
        _note_if_outdated(root, summary)
    show_batch(terminal, root, result.runs)
    data = {"status": result.worst["status"], "reason": result.worst["reason"], "runs": result.runs}
    terminal.finish(data, code=terminal.exit_code(result.exit_code, result.runs))


def _connected(address: str | None, choices: Choices) -> AbstractContextManager[Cluster | None]:
    if address and (choices.worker or choices.worker_config):
        raise BadInput("Give --cluster or a worker, not both: each Dask worker uses its own sandbox.")
    return closing(Cluster(address)) if address else nullcontext()


def _forecast(
    terminal: Terminal, request: BuildRequest, goals: list[Goal], is_batch: bool, on_cluster: bool
) -> NoReturn:
    runs = []
    batch_status = "completed"
    for goal, steps in forecast_all(request, goals, on_cluster):
        if steps:
            status = batch_status = "stale"
            terminal.show(f"{goal.name}: would run", bold=True)
        else:
            status = "completed"
            terminal.show(f"{goal.name}: up to date", bold=True)
        listed = []
        for step, why in steps.items():
            terminal.show(f"  {step}: {why}")
            listed.append({"step": step, "why": why})
        runs.append({"status": status, "reason": None, "name": goal.name, "steps": listed})
    if is_batch:
        terminal.finish({"status": batch_status, "reason": None, "runs": runs})
    terminal.finish(runs[0])


@click.command()
@click.argument("goal", metavar="GOAL.yaml", type=click.Path())
@command
@building_options
def plan(terminal: Terminal, goal: str, choices: Choices) -> None:
    """Stop before coding, and print scope, cells and checks as manifest YAML."""
    root = open_root(terminal)
    built = building.plan(BuildRequest(root, choices, terminal.report), terminal.path(goal))
    if built.stop:
        finish(terminal, root, built)
    run = built.run
    cells = views.cells_of(run)
    in_cells: set[str] = set()
    for cell in cells:
        in_cells.update(check.id for check in cell.all_checks)
    frozen = run.records.read(ACCEPTANCE, Acceptance).checks
    checks = [check for check in frozen if check.id not in in_cells and not check.inherited_from]
    data = {
        "files": list(run.records.read(PLAN, Plan).files),
        "cells": [writer.cell_data(cell) for cell in cells],
        "checks": [writer.check_data(check) for check in checks if not check.source],
    }
    written = [check.id for check in checks if check.author == "model"]
    text = writer.dump(data)
    if written:
        text += f"# Model-written checks: {', '.join(written)}"
    tests = {check.target: check.source for check in checks if check.source}
    for path, source in tests.items():
        text += f"\n# To make this test your own, save it as {path} and add the check `test: {path}`:"
        text += "".join(f"\n#   {line}" for line in source.splitlines())
    facts = {
        "status": "planned",
        "reason": None,
        "model_written": written,
        "model_tests": tests,
        "yaml": text,
    }
    terminal.finish(views.summary(root, run) | data | facts, text.rstrip("\n"))


@click.command()
@run_argument
@click.option(
    "--retry", metavar="OPERATION", multiple=True, help="Repeat an operation whose outcome is uncertain."
)
@cluster_option
@strict_option
@command
@building_options
def resume(
    terminal: Terminal, run: str | None, retry: tuple[str, ...], cluster: str | None, choices: Choices
) -> None:
    """Continue from the saved manifest and snapshot."""
    root, found = open_run(terminal, run)
    if not (cluster or choices.worker or choices.worker_config):
        with suppress(NeedsInspection):  # resuming reports it
            cluster = found.checkpoint.cluster
    request = BuildRequest(root, choices, terminal.report, retry=retry)
    with _connected(cluster, choices) as connection:
        finish(terminal, root, build_on_cluster(connection, request, partial(building.resume, run=found)))
