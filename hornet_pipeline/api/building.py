"""Building manifests, and resuming runs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hornet_pipeline.api.call import Call
from hornet_pipeline.engine import building
from hornet_pipeline.engine.batches import loading
from hornet_pipeline.engine.build_request import BuildRequest, validate_goals
from hornet_pipeline.engine.building import Built
from hornet_pipeline.engine.graph import WHOLE, Passes
from hornet_pipeline.engine.time_budget import build_patiently
from hornet_pipeline.errors import EXIT_CODES, BadInput, Interrupted, NeedsInspection
from hornet_pipeline.evidence.ancestry import is_outdated
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views
from hornet_pipeline.report.result import Result

if TYPE_CHECKING:
    from hornet_pipeline.cluster.connection import Cluster

MAX_JOBS = 64
"""Each job has open files, of which a process may have few."""


def request_for(call: Call) -> BuildRequest:
    return BuildRequest(call.root, call.choices, call.report, shared=call.shared)


def build_one(
    call: Call,
    request: BuildRequest,
    build: Callable[[BuildRequest], Built],
    cluster: "Cluster | None" = None,
) -> Result:
    if cluster:
        from hornet_pipeline.engine.batches.batch import build_on_cluster

        build = partial(build_on_cluster, cluster, build=build)
    return result_of(call, build_patiently(request, build))


def build_goal(request: BuildRequest, goal: Goal, passes: Passes = WHOLE) -> Built:
    """After all that it builds on."""
    request, goals = loading.with_prerequisites(request, [goal])
    validate_goals(request, goals, on_cluster=False)
    return building.build_in_turn(request, goals, passes)


def result_of(call: Call, built: Built) -> Result:
    result, stop = views.result_or_damage(call.root, built.run), built.stop
    if stop:  # a full disk may have kept this out of the checkpoint
        reason = views.with_way_back(built.run, str(stop)) if result.has_evidence else str(stop)
        return replace(result, status=stop.status, reason=reason, exit_code=stop.exit_code)
    return call.with_exit_code(_with_outdated(call, result), EXIT_CODES[result.status])


def _with_outdated(call: Call, result: Result) -> Result:
    """The manifest may have been edited while the goal was built, and `apply` would refuse the result."""
    if result.status != "completed":
        return result
    return result.with_extras(outdated=is_outdated(call.root, call.root.run(result.name)))


def gather(
    call: Call, paths: Sequence[str | Path], force: Sequence[str], sample: int | None, is_batch: bool = False
) -> tuple[BuildRequest, list[Goal], bool]:
    """The request, its goals with all that they build on, and whether they count as a batch."""
    if not paths:
        raise BadInput("Name a manifest to build.")
    if sample is not None and sample < 1:
        raise BadInput("--sample must be 1 or more.")
    given = list(dict.fromkeys(map(call.path, paths)))
    manifests = loading.manifests_in(given)
    request = replace(request_for(call), force=force, manifests=manifests)
    named = loading.goals_of(request, manifests)
    goals = loading.sampled(call.root, named, sample) if sample else named
    is_batch = is_batch or len(given) > 1 or given[0].is_dir() or len(goals) != 1 or bool(goals[0].each)
    request, goals = loading.with_prerequisites(request, goals, named)
    return request, goals, is_batch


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
        return Result.of_batch([])
    # A mistake in the last must not wait for hours of work on the first.
    validate_goals(request, goals, bool(cluster))
    with _connected(cluster, call.choices) as connection:
        if is_batch:
            return _build_batch(call, request, goals, jobs, connection)
        if len(goals) <= 2 or not any(goal.needed_runs for goal in goals):
            return build_one(call, request, partial(building.build_in_turn, goals=goals), connection)
        # Several needs must be made to fit each other, as in any batch.
        batch = _build_batch(call, request, goals, jobs, connection)
    shown = next((run for run in batch.runs if run.status != "completed"), batch.runs[-1])
    code = batch.exit_code if batch.exit_code == Interrupted.exit_code else EXIT_CODES[shown.status]
    return call.with_exit_code(shown, code)


def _build_batch(
    call: Call, request: BuildRequest, goals: list[Goal], jobs: int | None, cluster: "Cluster | None"
) -> Result:
    from hornet_pipeline.engine.batches import batch

    if not jobs:
        jobs = min(cluster.capacity(), MAX_JOBS) if cluster else 1
    built = batch.build_all(request, goals, jobs, cluster)
    runs = [_with_outdated(call, run) for run in built.runs]
    result = Result.of_batch(runs, built.worst.status, built.worst.reason)
    return call.with_exit_code(result, built.exit_code)


def resume(call: Call, given: str | None, retry: Sequence[str], cluster: str | None) -> Result:
    run, choices = call.run(given), call.choices
    if not (cluster or choices.worker or choices.worker_config):
        with suppress(NeedsInspection):  # resuming reports it
            cluster = run.checkpoint.cluster
    request = replace(request_for(call), retry=retry)
    with _connected(cluster, choices) as connection:
        return build_one(call, request, partial(building.resume, run=run), connection)


def _connected(address: str | None, choices: Choices) -> "AbstractContextManager[Cluster | None]":
    if not address:
        return nullcontext()
    if choices.worker or choices.worker_config:
        raise BadInput("Give --cluster or a worker, not both: each Dask worker uses its own sandbox.")
    from hornet_pipeline.cluster.connection import Cluster

    return closing(Cluster(address))
