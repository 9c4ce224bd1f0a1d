"""Many runs' changes on one tree, and finding the few that do not go together."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.source.store import Content
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Patch:
    before: str
    after: str
    ancestors: tuple[str, ...]
    """Those that are not in the source yet, and come with it."""


class Patches:
    def __init__(self, current: Tree, patches: Mapping[str, Patch]) -> None:
        self.current = current
        self.patches = patches
        self._alone: dict[str, dict[str, Content | None] | Conflict] = {}

    def with_ancestors(self, names: Iterable[str]) -> list[str]:
        ordered = []
        for name in sorted(names):
            ordered += [*self.patches[name].ancestors, name]
        return list(dict.fromkeys(ordered))

    def paths(self, name: str) -> list[str]:
        patch = self.patches[name]
        return [change.path for change in self.current.store.changes(patch.before, patch.after)]

    def merged(self, names: Iterable[str]) -> tuple[Tree, dict[str, Conflict]]:
        """The source with these changes, less those that conflict with what came before them."""
        tree = self.current
        conflicts: dict[str, Conflict] = {}
        waiting: dict[str, Content | None] = {}
        files: set[str] = set()
        folders: set[str] = set()
        for name in self.with_ancestors(names):
            if conflicts.keys() & self.patches[name].ancestors:
                continue
            own = self._onto_current(name)
            paths = set(own.paths if isinstance(own, Conflict) else own)
            above = _folders_above(paths)
            # Most changes have their files to themselves, and those go into the store in one step.
            if isinstance(own, Conflict) or (paths | above) & files or paths & folders:
                tree = tree.with_contents(waiting)
                waiting = {}
                result = self.onto(name, tree)
                if isinstance(result, Conflict):
                    conflicts[name] = result
                    continue
                tree = result
                paths = set(self.paths(name))
            else:
                waiting |= own
            files |= paths
            folders |= above
        return tree.with_contents(waiting), conflicts

    def clashes(self, names: Collection[str]) -> Iterator[tuple[str, list[str], Conflict]]:
        """Each change that conflicts, and those that it conflicts with: none if it is the user's edits."""
        conflicts = self.merged(names)[1]
        for name, conflict in conflicts.items():
            if alone := self.merged([name])[1].get(name):
                yield name, [], alone
                continue
            near = []
            for other in names:
                if other in conflicts or other in self.patches[name].ancestors:
                    continue
                if _overlap(self.paths(other), conflict.paths):
                    near.append(other)
            clashing = [other for other in near if self.merged([other, name])[1]]
            yield name, clashing or near, conflict

    def onto(self, name: str, tree: Tree) -> Tree | Conflict:
        patch = self.patches[name]
        return merge_trees(tree.at(patch.before), tree.at(patch.after), tree)

    def _onto_current(self, name: str) -> dict[str, Content | None] | Conflict:
        if name not in self._alone:
            tree = self.onto(name, self.current)
            if isinstance(tree, Conflict):
                self._alone[name] = tree
            else:
                self._alone[name] = {path: tree.content(path) for path in self.paths(name)}
        return self._alone[name]


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        folders.update(map(str, PurePosixPath(path).parents))
    return folders


def _overlap(some: Sequence[str], others: Sequence[str]) -> bool:
    """Whether a path on one side is, or holds, a path on the other."""
    for path in some:
        for other in others:
            if f"{path}/".startswith(f"{other}/") or f"{other}/".startswith(f"{path}/"):
                return True
    return False


def least_failing(names: Sequence[str], fails: Callable[[list[str]], bool]) -> list[str]:
    """Of names that fail together, some that do and have none to spare. Each takes a binary search."""
    found: list[str] = []
    while names and not fails(found):

        def fails_up_to(index: int, names: Sequence[str] = names) -> bool:
            return fails([*found, *names[: index + 1]])

        last = bisect_left(range(len(names) - 1), True, key=fails_up_to)
        found.append(names[last])
        names = names[:last]
    return sorted(found)
