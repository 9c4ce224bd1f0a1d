"""What a build would do: the steps that are stale, and the plan."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hornet_pipeline.api.building import build_goal, gather, request_for, result_of
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import Forecast, Planned, StaleStep
from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.engine.batches import loading
from hornet_pipeline.engine.dry_run import forecast_all, needs_of
from hornet_pipeline.engine.graph import BEFORE_CODING
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.layout import ACCEPTANCE, PLAN
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.manifest import writer
from hornet_pipeline.report import views


def dry_run(
    call: Call, paths: Sequence[str | Path], force: Sequence[str], sample: int | None, on_cluster: bool
) -> Forecast:
    request, goals, is_batch = gather(call, paths, force, sample)
    runs = []
    for goal, stale in forecast_all(request, goals, on_cluster):
        steps = [StaleStep(step, why) for step, why in stale.items()]
        status = "stale" if steps else "completed"
        runs.append(Forecast(status=status, name=goal.name, steps=steps, needs=needs_of(request, goal)))
    if is_batch:
        return Forecast.of_batch(runs)
    return replace(runs[-1], runs=runs[:-1]) if runs[-1].needs else runs[-1]


def plan(call: Call, manifest: str | Path) -> Planned:
    request = request_for(call)
    goal = loading.first_goal(request, call.path(manifest))
    if goal is None:
        return Planned(status="completed", reason=None, name="")
    if goal.each:
        call.report(Note(f"Of the runs that for_each makes, this is the first: {goal.name}."))
    built = build_goal(request, goal, BEFORE_CODING)
    run = built.run
    if built.stop:
        result = result_of(call, built)
        return Planned(
            status=result.status,
            reason=result.reason,
            name=run.name,
            _result=result,
            exit_code=result.exit_code,
        )
    cells = views.cells_of(run)
    in_cells: set[str] = set()
    for cell in cells:
        in_cells.update(check.id for check in cell.all_checks)
    frozen = run.records.read(ACCEPTANCE, Acceptance)
    own = [check for check in frozen.checks if not check.inherited_from and not check.of_project]
    checks = [check for check in own if check.id not in in_cells]
    keys: dict[str, Any] = {
        "files": list(run.records.read(PLAN, Plan).files),
        "cells": [writer.cell_data(cell) for cell in cells],
        "checks": [writer.check_data(check) for check in checks if not check.source],
    }
    written = [check.id for check in checks if check.author == "model"]
    text = writer.dump(keys)
    if run.checkpoint.goal.upgrade:  # its cells are found afresh for each source, and cannot be stated
        text = "".join(f"# {line}\n" for line in text.splitlines())
    text += writer.dump_intent(frozen.intent)
    if written:
        text += f"# Model-written checks: {', '.join(written)}"
    tests = {check.target: check.source for check in checks if check.source}
    for path, source in tests.items():
        text += f"\n# To make this test your own, save it as {path} and add the check `test: {path}`:"
        text += "".join(f"\n#   {line}" for line in source.splitlines())
    return Planned(
        status="planned",
        reason=None,
        name=run.name,
        **keys,
        model_written=written,
        model_tests=tests,
        yaml=text,
        _result=views.result_of(call.root, run),
    )
