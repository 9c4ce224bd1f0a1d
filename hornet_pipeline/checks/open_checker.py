"""From a run's checkpoint to a checker, with the worker that the settings choose."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hornet_pipeline.errors import BadInput, Failed, Waiting
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.evidence.snapshots import outside_paths
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.settings import CONTAINER_ENGINES, Choices, Settings, resolve
from hornet_pipeline.sharing import ALONE, Shared
from hornet_pipeline.workers import local
from hornet_pipeline.workers.transport import Site

if TYPE_CHECKING:
    from hornet_pipeline.checks.checker import Checker


def site_for(root: Root, settings: Settings, shared: Shared = ALONE) -> Site:
    chosen = settings.chosen
    if chosen.image and chosen.worker not in CONTAINER_ENGINES:
        raise BadInput("--image is for a container. Add --worker podman or --worker docker.")
    if shared.lease:
        from hornet_pipeline.cluster import proxies

        return proxies.site(shared.lease)
    if _is_sandbox(settings):
        return local.sandbox(root.state / "workspace")
    from hornet_pipeline.workers import container, registry

    # An older Hornet let a VM or a machine take one of these names.
    if chosen.worker in CONTAINER_ENGINES and chosen.worker not in registry.names():
        return container.site(chosen.worker, chosen.image, root.state / "workspace")
    site = registry.site(chosen.worker, Path(chosen.worker_config) if chosen.worker_config else None)
    if site.network and settings.worker_from_manifest:
        raise BadInput(
            f"Worker {site.name} has a network, so a manifest cannot choose it. Pass --worker {site.name}"
        )
    return site


def worker_started_early(root: Root, settings: Settings, shared: Shared) -> AbstractContextManager[None]:
    """Only the sandbox is so cheap to start that it does not matter if no command comes."""
    if sys.platform == "linux" and not shared.lease and _is_sandbox(settings):
        return local.started_early(root.state / "workspace")
    return nullcontext()


def _is_sandbox(settings: Settings) -> bool:
    return not settings.chosen.worker_config and settings.chosen.worker in (None, local.SANDBOX)


def worker_prefix(run: Run) -> str:
    """Enough to find the folder of a run whose checkpoint is damaged."""
    return f"{fingerprint(run.name)[:6]}-"


def worker_folder(run: Run) -> str:
    return worker_prefix(run) + run.checkpoint.id


@contextmanager
def open_checker(
    root: Root, run: Run, settings: Settings, report: Reporter, shared: Shared = ALONE
) -> Iterator["Checker"]:
    from hornet_pipeline.checks.checker import Checker
    from hornet_pipeline.checks.sandbox_tools import command_lines, sandbox_tools
    from hornet_pipeline.source.line_ends import LineEnds
    from hornet_pipeline.workers import toolchain
    from hornet_pipeline.workers.client import Worker

    goal = run.checkpoint.goal
    source = root.locate(goal.source)
    snapshot = root.tree(run.checkpoint.snapshot)
    outside = outside_paths(root, goal, settings)

    def open_worker() -> Worker:
        site = site_for(root, settings, shared)
        if site.local:
            mounts = [Path(path) for path in settings.chosen.mounts]
            mounts += [outside[path] for path in goal.include if path in outside]
            lines = command_lines(run.checkpoint, snapshot)
            tools = sandbox_tools(goal, lines, source, snapshot, mounts, root.state / "workspace", report)
        else:
            tools = replace(toolchain.remote(goal.python), path=site.path)
        spare = None
        tools = tools.with_variables(goal.env, settings.chosen.env)
        # Outside a sandbox, what setup installed knows the path of the goal's folder, which then cannot move.
        if not (site.dedicated and goal.setup):
            spare = fingerprint(str(source), goal.setup and (tools, goal.setup, run.checkpoint.users_source))[
                :16
            ]
        return Worker(
            site, worker_folder(run), tools, run.operations, spare, shared.cancellation, LineEnds(source)
        )

    with closing(Checker(run, source, snapshot, settings, report, open_worker)) as checker:
        try:
            yield checker
        except (Failed, Waiting) as stop:
            # A goal that waits goes on from its receipts. Only a batch has too many to keep a copy for each.
            if shared.memo or isinstance(stop, Failed):
                checker.release()
            raise
        checker.release()


def saved_settings(run: Run, choices: Choices) -> Settings:
    """The settings that the run was built with, under what the user chooses now."""
    return resolve(run.checkpoint.goal, choices.over(run.checkpoint.choices))
