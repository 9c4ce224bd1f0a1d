"""Which of the user's files a goal may see, and the snapshot of them that a run starts from."""

import os
from collections.abc import Iterable
from pathlib import Path

from hornet_pipeline.errors import BadInput
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import written_in
from hornet_pipeline.manifest.settings import Settings
from hornet_pipeline.sharing import Memo
from hornet_pipeline.source import snapshot
from hornet_pipeline.source.scope import is_glob, is_plain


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
                f"{written_in(goal, root.path, key, written)}: {key} {written} lies outside the project. "
                f"To allow that, pass --mount {wanted}"
            )
    return {
        written: path
        for key, written, path in named[1:]
        if key != "python" and not path.is_relative_to(source)
    }


def named_paths(goal: Goal) -> tuple[str, ...]:
    return (*goal.files, *(path for cell in goal.cells for path in cell.files), *_reads(goal), *goal.include)


def take_snapshot(
    root: Root, goal: Goal, also: Iterable[str] = (), coming: Iterable[Path] = (), memo: Memo | None = None
) -> snapshot.Snapshot:
    """`also` are files to take even if git ignores them; `coming` are manifests that have no run yet."""
    source = root.locate(goal.source)
    named = frozenset(
        path
        for path in (*named_paths(goal), *also)
        if is_plain(path) and (not is_glob(path) or (source / path).exists())
    )
    include = tuple(filter(is_plain, goal.include))

    def taking(named: frozenset[str]) -> snapshot.Snapshot:
        built = {root.locate(run.checkpoint.goal.manifest) for run in root.readable_runs()}
        manifests = {root.locate(goal.manifest), *built, *coming}
        skip = {path.relative_to(source).as_posix() for path in manifests if path.is_relative_to(source)}
        return snapshot.take(root.store, source, named, include, skip)

    if memo is None:
        return taking(named)

    def taking_once(named: frozenset[str]) -> snapshot.Snapshot:
        return memo.once((source, named, include, root.last_apply()), lambda: taking(named))

    # Goals name different files, which matters only for those that a snapshot would leave out.
    lacking = root.tree(taking_once(frozenset()).tree).lacking(named)
    return taking_once(frozenset(path for path in lacking if os.path.isfile(source / path)))
