"""From a run's checkpoint to a session: its worker, its model, and what they may see."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hornet_pipeline.cluster import proxies
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.root import Root
from hornet_pipeline.engine.sharing import ALONE, Shared
from hornet_pipeline.errors import BadInput, Failed, Waiting
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Settings, api_key
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.exchange import Model
from hornet_pipeline.source import snapshot
from hornet_pipeline.source.scope import is_glob, is_plain
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.transport import Site


def site_for(root: Root, settings: Settings, shared: Shared = ALONE) -> Site:
    if shared.seat:
        return proxies.site(shared.seat)
    chosen = settings.chosen
    if not chosen.worker_config and chosen.worker in (None, local.SANDBOX):
        return local.sandbox(root.state / "workspace")
    from hornet_pipeline.workers import registry

    site = registry.site(chosen.worker, Path(chosen.worker_config) if chosen.worker_config else None)
    if site.network and settings.worker_from_manifest:
        raise BadInput(
            f"Worker {site.name} has a network, so a manifest cannot choose it. Pass --worker {site.name}"
        )
    return site


def _reads(goal: Goal) -> tuple[str, ...]:
    return (*goal.reads, *(path for cell in goal.cells for path in cell.reads))


def outside_paths(root: Root, goal: Goal, settings: Settings) -> dict[str, Path]:
    """The manifest's paths that lie outside its source. Raises for one that the user has not allowed."""
    manifest, source = root.locate(goal.manifest), root.locate(goal.source).resolve()
    trusted = [
        root.path,
        snapshot.work_tree(manifest.parent) or manifest.parent,
        *map(Path, settings.chosen.mounts),
    ]
    named = [("source", goal.source, source)]
    for key, paths in (("include", goal.include), ("reads", _reads(goal))):
        named += [(key, path, Path(os.path.realpath(source / path))) for path in paths]
    if goal.python and "/" in goal.python:
        # Not resolved: an environment's python is a link, and toolchain.py decides how far to follow it.
        python = Path(os.path.normpath(source / goal.python))
        named += [] if python.is_relative_to("/usr") else [("python", goal.python, python)]
    for key, written, path in named:
        if not any(map(path.is_relative_to, trusted)):
            wanted = path.parent.parent if key == "python" else path
            raise BadInput(
                f"{manifest.name}: {key} {written} lies outside the project. To allow that, pass --mount {wanted}"
            )
    return {
        written: path
        for key, written, path in named[1:]
        if key != "python" and not path.is_relative_to(source)
    }


def named_paths(goal: Goal) -> tuple[str, ...]:
    return (*goal.files, *(path for cell in goal.cells for path in cell.files), *_reads(goal), *goal.include)


def take_snapshot(
    root: Root, goal: Goal, also: Iterable[str] = (), coming: Iterable[Path] = (), shared: Shared = ALONE
) -> snapshot.Snapshot:
    """`also` are files to take even if git ignores them; `coming` are manifests that have no run yet."""
    source = root.locate(goal.source)
    named = frozenset(
        path
        for path in (*named_paths(goal), *also)
        if is_plain(path) and (not is_glob(path) or (source / path).exists())
    )
    include = tuple(filter(is_plain, goal.include))

    def manifests() -> frozenset[str]:
        built = {root.locate(run.checkpoint.goal.manifest) for run in root.readable_runs()}
        known = {root.locate(goal.manifest), *built, *coming}
        return frozenset(path.relative_to(source).as_posix() for path in known if path.is_relative_to(source))

    def taking(named: frozenset[str]) -> snapshot.Snapshot:
        key = (source, named, include, root.last_apply())
        return shared.once(key, lambda: snapshot.take(root.store, source, named, include, manifests()))

    if not shared.memo:
        return taking(named)
    # Goals name different files, which matters only for those that a snapshot would leave out.
    lacking = root.tree(taking(frozenset()).tree).lacking(named)
    return taking(frozenset(path for path in lacking if os.path.isfile(source / path)))


def worker_prefix(run: Run) -> str:
    """Enough to find the folder of a run whose checkpoint is damaged."""
    return f"{fingerprint(run.name)[:6]}-"


def worker_folder(run: Run) -> str:
    return worker_prefix(run) + run.checkpoint.id


@contextmanager
def open_session(
    root: Root, run: Run, settings: Settings, report: Reporter, shared: Shared = ALONE
) -> Iterator[Session]:
    goal, limits = run.checkpoint.goal, settings.limits
    source = root.locate(goal.source)
    tree, outside = root.tree(run.checkpoint.snapshot), outside_paths(root, goal, settings)

    def worker() -> Worker:
        site = site_for(root, settings, shared)
        if site.local:
            granted = [
                *map(Path, settings.chosen.mounts),
                *(outside[p] for p in goal.include if p in outside),
            ]
            tools = toolchain.local(source, goal.python, goal.setup, granted, tree.ending(("/package.json",)))
        else:
            tools = toolchain.remote(goal.python)
        # Outside a sandbox, what setup installed knows the path of the goal's folder.
        can_move = shared.memo and not (site.dedicated and goal.setup)
        spare = (
            fingerprint(str(source), tools, goal.setup and (goal.setup, tree.id))[:16] if can_move else None
        )
        return Worker(site, worker_folder(run), tools, run.operations, spare)

    def model() -> Model:
        url = settings.chosen.base_url
        sizes = {
            "timeout": limits.timeout,
            "prompt_chars": limits.context_chars,
            "max_tokens": limits.max_tokens,
        }
        if shared.seat:
            return proxies.RemoteModel(shared.seat, url, sizes)
        return open_model(url, api_key(), **sizes, report=report, host=shared.host)

    session = Session(run, source, tree, settings, report, worker, model, outside, shared.once_a_machine)
    with closing(session):
        try:
            yield session
        except (Failed, Waiting):
            session.release()
            raise
        session.release()
