"""Ignored and secret files: a goal sees those that its manifest names, and those that Hornet wrote for it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.evidence.ancestry import lineage
from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.presence import read_small
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.evidence.snapshots import named_paths, take_snapshot
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.sharing import Memo
from hornet_pipeline.source.kinds import is_secret
from hornet_pipeline.source.snapshot import Snapshot
from hornet_pipeline.source.store import Content
from hornet_pipeline.source.tree import Tree


class PrivateFiles:
    def __init__(
        self, root: Root, runs: Mapping[str, Run], memo: Memo | None = None, coming: Sequence[Path] = ()
    ) -> None:
        """`runs` are of one source folder. `coming` are manifests that may have no run yet."""
        self._root = root
        self._memo = memo or Memo()
        bare = replace(next(iter(runs.values())).checkpoint.goal, files=(), reads=(), cells=(), include=())
        self.public = root.tree(take_snapshot(root, bare, coming=coming, memo=self._memo).tree)
        """What any goal may see."""
        self.current = self.public
        """Of the private files it has only those that a run changes, since every run's record will name it."""
        self.sources: dict[str, Tree] = {}
        """The source as each goal sees it."""
        self.of: dict[str, set[str]] = {}
        """The paths that each goal sees beyond the public ones."""
        self._changed: set[str] = set()
        for run in runs.values():
            self.add(run)

    def add(self, run: Run) -> None:
        public, runs = self.public, lineage(run)
        source = public.at(source_to_apply_to(self._root, runs, self._memo).id)
        own = {change.path for change in source.changes_from(public) if change.before is None}
        to_merge = {}
        for path in (path for each in runs if each.checkpoint.completion for path in each.changed_files):
            if path in own:
                to_merge[path] = source.content(path)
            elif is_secret(path, b"") and not public.entry(path):
                own.add(path)
            if path in own:
                self._changed.add(path)
        self.sources[run.name], self.of[run.name] = source, own
        self.current = self.current.with_contents(to_merge)

    def seen_by(self, name: str, tree: Tree) -> Tree:
        """`tree` is `current`, with some changes."""
        contents: dict[str, Content | None] = dict.fromkeys(self._changed - self.of[name])
        for path in self.of[name] - self._changed:
            contents[path] = self.sources[name].content(path)
        return tree.with_contents(contents)


def source_of(
    root: Root,
    goal: Goal,
    runs: Sequence[Run],
    also: Iterable[str] = (),
    coming: Iterable[Path] = (),
    memo: Memo | None = None,
) -> Snapshot:
    """The source as the goal may see it. `runs` are its own and its ancestors', nearest first."""
    taken = take_snapshot(root, goal, also, coming, memo)
    tree = root.tree(taken.tree)
    contents: dict[str, Content | None] = {}
    for run in runs:
        if run.exists:
            contents = _created_by(root, run, tree) | contents
    left_out = {path: why for path, why in taken.left_out.items() if path not in contents}
    return Snapshot(tree.with_contents(contents).id, left_out)


def _created_by(root: Root, run: Run, tree: Tree) -> dict[str, Content | None]:
    """The files that the run made, that the user has, and that the tree lacks.

    Each is taken as Hornet wrote it, never from the disk: the user may have put a password in since.
    """
    source, applied = root.locate(run.checkpoint.goal.source), run.checkpoint.applied
    stored = Root(root.path)  # a dry run's own store is empty
    found = {}
    if applied:
        for path in tree.lacking(applied.created):
            if os.path.isfile(source / path) and tree.can_hold(path):
                found[path] = stored.tree(applied.after).content(path)
    completion = run.records.find(COMPLETION, Completion)
    if completion:  # its patch may have been applied by hand
        for path in tree.lacking(file.path for file in completion.files):
            if not os.path.isfile(source / path) or stored.tree(completion.snapshot).entry(path):
                continue
            result = stored.tree(completion.tree)
            if tree.can_hold(path) and not differs(source / path, result.read(path)):
                found[path] = result.content(path)
    return found


def unseen_edits(root: Root, run: Run, current: Tree) -> list[str]:
    """The files that `source_of` took as Hornet wrote them, though the user has edited them."""
    applied = run.checkpoint.applied if run.exists else None
    if not applied:
        return []
    source = root.locate(run.checkpoint.goal.source)
    edited = []
    for path in applied.created:
        if current.entry(path) and differs(source / path, current.read(path)):
            edited.append(path)
    return edited


def source_to_apply_to(root: Root, chain: Sequence[Run], memo: Memo | None = None) -> Tree:
    """As the last run may see it, with the files that those before it named and changed."""
    also: list[str] = []
    for ancestor in chain[:-1]:
        completion = ancestor.records.find(COMPLETION, Completion)
        if completion:
            changed = {file.path for file in completion.files}
            also += changed.intersection(named_paths(ancestor.checkpoint.goal))
    return root.tree(source_of(root, chain[-1].checkpoint.goal, chain[::-1], also, memo=memo).tree)


def private_file_in_the_way(root: Root, runs: Iterable[Run], current: Tree) -> str | None:
    """What to tell the user, if a change would overwrite or delete what its goal may not see."""
    for run in runs:
        goal, completion = run.checkpoint.goal, run.completion()
        source = root.locate(goal.source)
        for change in root.store.changes(completion.snapshot, completion.tree):
            path, seen = change.path, current.entry(change.path)
            if not os.path.isfile(source / path) or not current.can_hold(path):
                continue
            if seen is None or (seen != change.after and differs(source / path, current.read(path))):
                return (
                    f"{run.name} would change your {path}, which Hornet may not read: git ignores it, "
                    "or it looks like a secret. Move it away and repeat the command. "
                    f"Or, to let the model read and edit it, name it under `files` in {goal.manifest} and build again."
                )
    return None


def differs(file: Path, data: bytes | None) -> bool:
    try:
        return read_small(file) != data
    except OSError:
        return True
