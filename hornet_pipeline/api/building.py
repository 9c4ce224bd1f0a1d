"""Building manifests, and resuming runs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import Forecast, Planned, Result
from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.cluster.connection import Cluster
from hornet_pipeline.engine import building
from hornet_pipeline.engine.batches import batch, gathering
from hornet_pipeline.engine.batches.cluster_retry import build_on_cluster
from hornet_pipeline.engine.batches.deadline import build_patiently, seconds_in, with_deadline
from hornet_pipeline.engine.build_request import BuildRequest, validate_goals
from hornet_pipeline.engine.building import Built
from hornet_pipeline.engine.dry_run import forecast_all
from hornet_pipeline.errors import EXIT_CODES, BadInput, NeedsInspection
from hornet_pipeline.evidence.ancestry import is_outdated
from hornet_pipeline.evidence.layout import ACCEPTANCE, PLAN
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.manifest import writer
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views

MAX_JOBS = 64
"""Each job has open files, of which a process may have few."""


def timed(call: Call, time_budget: str | float | None) -> Call:
    if time_budget is None:
        return call
    return replace(call, shared=with_deadline(call.shared, seconds_in(time_budget)))


def request_for(call: Call) -> BuildRequest:
    return BuildRequest(call.root, call.choices, call.report, shared=call.shared)


def build_one(
    call: Call, request: BuildRequest, build: Callable[[BuildRequest], Built], cluster: Cluster | None = None
) -> Result:
    built = build_patiently(request, lambda request: build_on_cluster(cluster, request, build))
    return Result.from_json(*_summary_and_code(call, built))


def _summary_and_code(call: Call, built: Built) -> tuple[dict[str, Any], int]:
    summary = views.summary_or_damage(call.root, built.run)
    if built.stop:  # a full disk may have kept this out of the checkpoint
        summary |= {"status": built.stop.status, "reason": str(built.stop)}
        if "usage" in summary:
            summary["reason"] = views.with_way_back(built.run, summary["reason"])
        return summary, built.stop.exit_code
    _note_if_outdated(call, summary)
    return summary, call.exit_code(EXIT_CODES[summary["status"]], [summary])


def _note_if_outdated(call: Call, summary: dict[str, Any]) -> None:
    """The manifest may have been edited while the goal was built, and `apply` would refuse the result."""
    if summary["status"] == "completed":
        summary["outdated"] = is_outdated(call.root, call.root.run(summary["name"]))


def gather(
    call: Call, paths: Sequence[str | Path], force: Sequence[str], sample: int | None, is_batch: bool = False
) -> tuple[BuildRequest, list[Goal], bool]:
    """The request, its goals, and whether they count as a batch."""
    if not paths:
        raise BadInput("Name a manifest to build.")
    if sample is not None and sample < 1:
        raise BadInput("--sample must be 1 or more.")
    root = call.root
    given = list(dict.fromkeys(map(call.path, paths)))
    manifests = gathering.manifests_in(given)
    request = replace(request_for(call), force=force, manifests=manifests)
    named = gathering.goals_of(request, manifests)
    goals = gathering.sampled(named, sample) if sample else named
    is_batch = is_batch or len(given) > 1 or given[0].is_dir() or len(goals) != 1 or bool(goals[0].each)
    if is_batch:
        goals = gathering.with_parents_first(root, goals)
        manifests = list({root.locate(goal.manifest) for goal in goals})
    matches: set[str] = set()
    for goal in (*named, *goals):  # also of those that a sample leaves out, and of ancestors that come along
        matches.update(dict(goal.each).values())
    return replace(request, manifests=manifests, matches=frozenset(matches)), goals, is_batch


def build(
    call: Call,
    paths: Sequence[str | Path],
    *,
    force: Sequence[str],
    jobs: int | None,
    cluster: str | None,
    sample: int | None = None,
    is_batch: bool = False,
) -> Result:
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise BadInput(f"--jobs must be from 1 to {MAX_JOBS}.")
    request, goals, is_batch = gather(call, paths, force, sample, is_batch)
    if not goals:
        return Result.from_json({"status": "completed", "reason": None, "runs": []})
    # A mistake in the last must not wait for hours of work on the first.
    validate_goals(request, goals, bool(cluster))
    with _connected(cluster, call.choices) as connection:
        if not is_batch:
            return build_one(call, request, partial(building.build, goal=goals[0]), connection)
        if not jobs:
            jobs = min(connection.capacity(), MAX_JOBS) if connection else 1
        result = batch.build_all(request, goals, jobs, connection)
    for summary in result.runs:
        _note_if_outdated(call, summary)
    data = {"status": result.worst["status"], "reason": result.worst["reason"], "runs": result.runs}
    return Result.from_json(data, call.exit_code(result.exit_code, result.runs))


def resume(call: Call, given: str | None, retry: Sequence[str], cluster: str | None) -> Result:
    run, choices = call.run(given), call.choices
    if not (cluster or choices.worker or choices.worker_config):
        with suppress(NeedsInspection):  # resuming reports it
            cluster = run.checkpoint.cluster
    request = replace(request_for(call), retry=retry)
    with _connected(cluster, choices) as connection:
        return build_one(call, request, partial(building.resume, run=run), connection)


def _connected(address: str | None, choices: Choices) -> AbstractContextManager[Cluster | None]:
    if address and (choices.worker or choices.worker_config):
        raise BadInput("Give --cluster or a worker, not both: each Dask worker uses its own sandbox.")
    return closing(Cluster(address)) if address else nullcontext()


def dry_run(
    call: Call, paths: Sequence[str | Path], force: Sequence[str], sample: int | None, on_cluster: bool
) -> Forecast:
    request, goals, is_batch = gather(call, paths, force, sample)
    runs: list[dict[str, Any]] = []
    for goal, steps in forecast_all(request, goals, on_cluster):
        listed = [{"step": step, "why": why} for step, why in steps.items()]
        status = "stale" if steps else "completed"
        runs.append({"status": status, "reason": None, "name": goal.name, "steps": listed})
    if not is_batch:
        return Forecast.from_json(runs[0])
    status = "stale" if any(run["steps"] for run in runs) else "completed"
    return Forecast.from_json({"status": status, "reason": None, "runs": runs})


def plan(call: Call, manifest: str | Path) -> Planned:
    request = request_for(call)
    goal = gathering.first_goal(request, call.path(manifest))
    if goal is None:
        return Planned.from_json({"status": "completed", "reason": None, "name": ""})
    built = building.plan(request, goal)
    if built.stop:
        return Planned.from_json(*_summary_and_code(call, built))
    run = built.run
    cells = views.cells_of(run)
    in_cells: set[str] = set()
    for cell in cells:
        in_cells.update(check.id for check in cell.all_checks)
    frozen = run.records.read(ACCEPTANCE, Acceptance).checks
    own = [check for check in frozen if not check.inherited_from and not check.of_project]
    checks = [check for check in own if check.id not in in_cells]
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
    return Planned.from_json(views.summary(call.root, run) | data | facts)
