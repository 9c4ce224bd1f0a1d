"""A checker for commands that come before any run. Nothing is written under the root."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.open_checker import open_checker, site_for
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.snapshots import outside_paths, take_snapshot
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import resolve
from hornet_pipeline.workers import container_engine


@contextmanager
def scratch_checker(request: BuildRequest, goal: Goal) -> Iterator[Checker]:
    real, settings = request.root, resolve(goal, request.choices)
    outside_paths(real, goal, settings)
    built = [real.locate(run.checkpoint.goal.manifest) for run in real.readable_runs()]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
        root = Root(real.path, Path(folder, ".hornet"))
        site, run = site_for(root, settings), root.run(goal.name)
        stack.callback(container_engine.sweep, root.state / "workspace", (), request.report)
        tree = take_snapshot(root, goal, coming=(*built, *request.manifests)).tree
        run.begin(goal, settings.chosen, tree, site.name, site.identity)
        checker = stack.enter_context(open_checker(root, run, settings, request.report))
        stack.callback(checker.worker.forget)
        yield checker
