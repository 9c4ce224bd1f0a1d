"""build, plan and resume."""

from pathlib import Path
from typing import Any, NoReturn

import click

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import building_options, open_root, open_run, run_argument
from hornet_pipeline.cli.results import show_patch, show_summary
from hornet_pipeline.engine import building, graph, views
from hornet_pipeline.engine.building import Built, Order
from hornet_pipeline.engine.root import Root
from hornet_pipeline.errors import EXIT_CODES, Interrupted
from hornet_pipeline.evidence.run import ACCEPTANCE, PLAN, Plan
from hornet_pipeline.manifest import writer
from hornet_pipeline.manifest.load import load
from hornet_pipeline.manifest.settings import Choices

_WORST_FIRST = (130, 4, 5, 1, 3, 0)


def present(terminal: Terminal, root: Root, built: Built) -> tuple[dict[str, Any], int]:
    summary = views.summary_or_damage(root, built.run)
    if built.stop:  # a full disk may have kept this out of the checkpoint
        summary |= {"status": built.stop.status, "reason": str(built.stop)}
    if (
        summary.get("changed")
        and not summary["applied"]
        and summary["status"] in ("completed", "budget_exhausted")
    ):
        show_patch(terminal, root.store.patch(*views.candidate(built.run)))
    show_summary(terminal, root, summary)
    return summary, built.stop.exit_code if built.stop else EXIT_CODES[summary["status"]]


def finish(terminal: Terminal, root: Root, built: Built) -> NoReturn:
    summary, code = present(terminal, root, built)
    terminal.finish(summary, code=code)


@click.command()
@click.argument("goals", metavar="GOAL.yaml...", nargs=-1, required=True, type=click.Path())
@click.option("--dry-run", is_flag=True, help="List the steps that would run, and why.")
@click.option("--force", metavar="CELL", multiple=True, help="Redo this cell.")
@command
@building_options
def build(
    terminal: Terminal, goals: tuple[str, ...], dry_run: bool, force: tuple[str, ...], choices: Choices
) -> None:
    """Bring each goal up to date."""
    root = open_root(terminal)
    manifests = list(dict.fromkeys(map(terminal.path, goals)))
    order = Order(root, choices, terminal.report, force, manifests)
    if len(manifests) > 1:  # a mistake in the last must not wait for hours of work on the first
        building.admit_all(order, [load(manifest, root.path) for manifest in manifests])
    results = []
    for manifest in manifests:
        if dry_run:
            results.append((_forecast(terminal, order, manifest), 0))
            continue
        built = building.build(order, manifest)
        results.append(present(terminal, root, built))
        if isinstance(built.stop, Interrupted):
            break
    worst, code = min(results, key=lambda result: _WORST_FIRST.index(result[1]))
    several = {
        "status": worst["status"],
        "reason": worst["reason"],
        "runs": [summary for summary, _ in results],
    }
    terminal.finish(several if len(manifests) > 1 else worst, code=code)


def _forecast(terminal: Terminal, order: Order, manifest: Path) -> dict[str, Any]:
    run, steps = building.dry_run(order, manifest)
    terminal.show(f"{run.name}: {'would run' if steps else 'up to date'}", bold=True)
    for step, why in steps.items():
        terminal.show(f"  {step}: {why}")
    listed = [{"step": step, "why": why} for step, why in steps.items()]
    return {"status": "stale" if steps else "completed", "reason": None, "name": run.name, "steps": listed}


@click.command()
@click.argument("goal", metavar="GOAL.yaml", type=click.Path())
@command
@building_options
def plan(terminal: Terminal, goal: str, choices: Choices) -> None:
    """Stop before coding, and print scope, cells and checks as manifest YAML."""
    root = open_root(terminal)
    built = building.build(Order(root, choices, terminal.report), terminal.path(goal), graph.BEFORE_CODING)
    if built.stop:
        finish(terminal, root, built)
    run, cells = built.run, views.cells_of(built.run)
    in_cells = {check.id for cell in cells for check in cell.all_checks}
    frozen = run.records.read(ACCEPTANCE, Acceptance).checks
    checks = [check for check in frozen if check.id not in in_cells and not check.inherited_from]
    data = {
        "files": list(run.records.read(PLAN, Plan).files),
        "cells": [writer.cell_data(cell) for cell in cells],
        "checks": [writer.check_data(check) for check in checks],
    }
    written = [check.id for check in checks if check.author == "model"]
    text = writer.dump(data) + (f"# Model-written checks: {', '.join(written)}" if written else "")
    facts = {"status": "planned", "reason": None, "model_written": written, "yaml": text}
    terminal.finish(views.summary(root, run) | data | facts, text.rstrip("\n"))


@click.command()
@run_argument
@click.option(
    "--retry", metavar="OPERATION", multiple=True, help="Repeat an operation whose outcome is uncertain."
)
@command
@building_options
def resume(terminal: Terminal, run: str | None, retry: tuple[str, ...], choices: Choices) -> None:
    """Continue from the saved manifest and snapshot."""
    root, found = open_run(terminal, run)
    finish(terminal, root, building.resume(Order(root, choices, terminal.report), found, retry))
