"""`clean`: removing runs, and what only they needed.

A run leaves by one rename. Everything else that is removed is needed by no run, so a kill at any
moment leaves the others whole, and the next `clean` sweeps up.
"""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.checks.open_checker import site_for, worker_folder, worker_prefix
from hornet_pipeline.coding.history import exchange_names
from hornet_pipeline.delivery import order
from hornet_pipeline.delivery.journal import JOURNAL
from hornet_pipeline.delivery.last_copies import last_copies
from hornet_pipeline.display import some
from hornet_pipeline.errors import BadInput, HornetError, NeedsInspection
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.ancestry import unapplied
from hornet_pipeline.evidence.layout import REPORT
from hornet_pipeline.evidence.presence import has_landed, presence_of
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.settings import resolve
from hornet_pipeline.ordering import prerequisites_first
from hornet_pipeline.source.lines import Presence
from hornet_pipeline.workers import container_engine, local, toolchain
from hornet_pipeline.workers.client import Worker

_REMOVED = ".removed-"
_DRAFTS = f".*{durable.DRAFT_SUFFIX}"
_LEFTOVERS = (
    "workspace/program/*",
    "workspace/tools",
    "states",
    ".store-*",
    "store/fast_import_crash_*",
    _DRAFTS,
    f"runs/**/{_DRAFTS}",
)


@dataclass(frozen=True)
class RunToClean:
    run: Run
    size: int
    """Its records, and its copy of the project in the sandbox."""
    at_stake: str | None
    """Why it needs --force."""


@dataclass(frozen=True)
class Proposal:
    remove: tuple[RunToClean, ...]
    keep: tuple[RunToClean, ...]
    shared: int
    """The store, the sandbox's cache and leftovers. What the remaining runs need of them stays."""


def propose(root: Root, named: Run | None, force: bool) -> Proposal:
    """One run, which is refused if it must stay; or all, of which those that must stay are kept."""
    if named:
        root.require_free(named)
    runs = [named] if named else root.runs()
    held = {run.name for run in root.held_runs()}
    stakes: dict[str, str | None] = {}
    leaving = set()
    for run in runs:
        if run.name in held:
            stakes[run.name] = "it is running"
            continue
        stakes[run.name] = _unapplied_work(root, run)
        if force or not stakes[run.name]:
            leaving.add(run.name)

    for name, dependent in _needed_by_staying_runs(root, leaving).items():
        if name in stakes and not stakes[name]:
            stakes[name] = f"{dependent} builds on it"
        if not force:
            leaving.discard(name)
    if named and named.name not in leaving:
        raise BadInput(
            f"Nothing was removed: {stakes[named.name]}. To remove it all the same: hornet clean --force {named.name}"
        )

    remove: list[RunToClean] = []
    keep: list[RunToClean] = []
    for run in runs:
        group = remove if run.name in leaving else keep
        group.append(RunToClean(run, _size(_folders_of(root, run)), stakes[run.name]))
    owned = sum(_size(_folders_of(root, run)) for run in root.runs())
    return Proposal(tuple(remove), tuple(keep), max(0, _size([root.state]) - owned))


def _needed_by_staying_runs(root: Root, leaving: set[str]) -> dict[str, str]:
    """All that a run which stays builds on, each with a run that starts from it."""
    prerequisites = {run.name: run.checkpoint.prerequisites for run in root.readable_runs()}
    staying = prerequisites_first(
        sorted(prerequisites.keys() - leaving), lambda name: prerequisites.get(name, ())
    )
    return {name: dependent for dependent in staying for name in prerequisites.get(dependent, ())}


def _unapplied_work(root: Root, run: Run) -> str | None:
    try:
        saved = run.checkpoint
        if saved.was_applied and (paths := last_copies(root, run)):
            return f"{run.name} holds the only copy of {some(paths)}, which its apply removed"
        is_met_by_the_files = saved.completion and not run.changed_files and not unapplied(root, run)
        if has_landed(root, run) or (is_met_by_the_files and not saved.applied):
            return None
        if not saved.was_applied:
            has_work = saved.verified or exchange_names(run.records)
            return f"{run.name} has work that is not applied" if has_work else None
        presence = presence_of(root, run)
        if presence is Presence.ABSENT:
            return f"{run.name} has work that was applied, and is no longer in your files"
        if presence is Presence.EDITED:
            return f"{run.name} has work that was applied and edited since, so it may not be in your files"
    except HornetError:
        return f"{run.name} cannot be read, and may have work that is not applied"
    return None


def clean(root: Root, named: Run | None, force: bool, agreed: Proposal, report: Reporter) -> int:
    """Removes what the user agreed to, and returns the bytes freed on this machine."""
    before = _size([root.state])
    # The question may have been open for long, and a run may have been built meanwhile.
    root = Root(root.path)
    still = {each.run.name for each in propose(root, named and root.run(named.name), force).remove}
    runs = [each.run for each in agreed.remove if each.run.name in still]
    with root.hold_all(runs):
        for run in runs:
            _forget_on_worker(root, run, report)
            durable.move(run.folder, root.state / f"{_REMOVED}{secrets.token_hex(6)}")
            _delete(_folders_of(root, run))
    with root.lock("store", wait=600):
        _delete(root.state.glob(f"{_REMOVED}*"))
        if runs:
            _delete([root.state / REPORT])
        if held := root.held_runs():
            report(Note(f"{held[0].name} is running, so the shared store was left as it is."))
        else:
            _sweep(root, report)
            _prune_store(root, report)
    return max(0, before - _size([root.state]))


def _forget_on_worker(root: Root, run: Run, report: Reporter) -> None:
    try:
        saved = run.checkpoint
    except HornetError:
        return
    if saved.worker == local.SANDBOX or saved.cluster:
        return
    try:
        site = site_for(root, resolve(saved.goal, saved.choices))
        with closing(Worker(site, worker_folder(run), toolchain.remote(None), run.operations)) as worker:
            worker.forget()
    except HornetError as error:
        report(Note(f"The folder goals/{worker_folder(run)} stays on worker {saved.worker}. {error}"))


def _sweep(root: Root, report: Reporter) -> None:
    workspace = root.state / "workspace"
    runs = root.runs()
    prefixes = tuple(map(worker_prefix, runs))
    _delete(folder for folder in workspace.glob("goals/*") if not folder.name.startswith(prefixes))
    _delete(
        spare for spare in workspace.glob("spare/*") if not spare.name.partition("-")[2].startswith(prefixes)
    )
    # The store can send any blob again, except those that a goal's setup made.
    needed = _hashes_in([*workspace.glob("*/*/setup.json"), *workspace.glob("*/*/environments/*/setup.json")])
    _delete(blob for blob in workspace.glob("baseline/*/*") if blob.name not in needed)
    logs = {root.event_log(run) for run in runs}
    _delete(log for log in root.state.glob("events/*") if log not in logs)
    for pattern in _LEFTOVERS if runs else (*_LEFTOVERS, order.FILE):
        _delete(root.state.glob(pattern))
    saved = [run.checkpoint for run in root.readable_runs()]
    volumes = {container_engine.name_for(workspace, each.worker, each.worker_identity) for each in saved}
    container_engine.sweep(workspace, volumes, report)


def _prune_store(root: Root, report: Reporter) -> None:
    # Records are searched, not parsed: a damaged run, or one of a newer format, keeps its trees too.
    named = _hashes_in([root.state / JOURNAL, *root.state.glob("runs/**/*")])
    if not root.store.folder.exists():
        return
    if not named:  # this way a damaged store goes too
        removed = root.state / f"{_REMOVED}store"
        durable.move(root.store.folder, removed)
        _delete([removed])
        return
    try:
        root.store.keep_only(named)
    except (NeedsInspection, OSError) as error:  # pruning needs room for a new pack
        report(Note(f"The shared store was left as it is. {error}"))


def _hashes_in(files: Iterable[Path]) -> set[str]:
    hashes = set()
    for file in files:
        if file.is_file():
            for found in re.findall(rb"\b[0-9a-f]{64}\b", file.read_bytes()):
                hashes.add(found.decode())
    return hashes


def _folders_of(root: Root, run: Run) -> Sequence[Path]:
    on_worker = [*root.state.glob(f"workspace/goals/{worker_prefix(run)}*")]
    on_worker += root.state.glob(f"workspace/spare/*-{worker_prefix(run)}*")
    return [run.folder, root.event_log(run), *on_worker]


def _contents(path: Path) -> Iterator[Path]:
    """A folder is yielded before it is entered. Links are not followed."""
    yield path
    if path.is_symlink():
        return
    for folder, folders, files in os.walk(path):
        for name in (*folders, *files):
            yield Path(folder, name)


def _size(folders: Iterable[Path]) -> int:
    total = 0
    for folder in folders:
        for path in _contents(folder):
            with suppress(OSError):  # a running build replaces its files
                if not path.is_dir():
                    total += path.lstat().st_size
    return total


def _delete(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
            continue
        for inner in _contents(path):  # a check may have left folders that are read-only
            if not inner.is_symlink() and (inner.is_dir() or os.name == "nt"):
                inner.chmod(0o700)
        shutil.rmtree(path)
