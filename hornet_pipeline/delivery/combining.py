"""Many runs' changes on one tree, and finding the few that do not go together."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from hornet_pipeline.source.merge import Conflict, merge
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
        self.current, self.patches = current, patches
        self._alone: dict[str, dict[str, Content | None] | Conflict] = {}

    def with_ancestors(self, names: Iterable[str]) -> list[str]:
        lines = (each for name in sorted(names) for each in (*self.patches[name].ancestors, name))
        return list(dict.fromkeys(lines))

    def paths(self, name: str) -> list[str]:
        patch = self.patches[name]
        return [change.path for change in self.current.store.changes(patch.before, patch.after)]

    def merged(self, names: Iterable[str]) -> tuple[Tree, dict[str, Conflict]]:
        """The source with these changes, less those that conflict with what came before them."""
        tree, conflicts = self.current, dict[str, Conflict]()
        waiting: dict[str, Content | None] = {}
        files, folders = set[str](), set[str]()
        for name in self.with_ancestors(names):
            if conflicts.keys() & self.patches[name].ancestors:
                continue
            own = self._onto_current(name)
            paths = set(own.paths if isinstance(own, Conflict) else own)
            above = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
            # Most changes have their files to themselves, and those go into the store in one step.
            if isinstance(own, Conflict) or (paths | above) & files or paths & folders:
                tree, waiting = tree.with_contents(waiting), {}
                if isinstance(result := self._onto(name, tree), Conflict):
                    conflicts[name] = result
                    continue
                tree, paths = result, set(self.paths(name))
            else:
                waiting |= own
            files, folders = files | paths, folders | above
        return tree.with_contents(waiting), conflicts

    def clashes(self, names: Collection[str]) -> Iterator[tuple[str, list[str], Conflict]]:
        """Each change that conflicts, and those that it conflicts with: none if it is the user's edits."""
        conflicts = self.merged(names)[1]
        for name, conflict in conflicts.items():
            if alone := self.merged([name])[1].get(name):
                yield name, [], alone
                continue
            others = [n for n in names if n not in conflicts and n not in self.patches[name].ancestors]
            near = [other for other in others if _overlap(self.paths(other), conflict.paths)]
            yield name, [other for other in near if self.merged([other, name])[1]] or near, conflict

    def _onto(self, name: str, tree: Tree) -> Tree | Conflict:
        patch = self.patches[name]
        return merge(tree.at(patch.before), tree.at(patch.after), tree)

    def _onto_current(self, name: str) -> dict[str, Content | None] | Conflict:
        if name not in self._alone:
            tree = self._onto(name, self.current)
            self._alone[name] = (
                tree
                if isinstance(tree, Conflict)
                else {path: tree.content(path) for path in self.paths(name)}
            )
        return self._alone[name]


def _overlap(some: Sequence[str], others: Sequence[str]) -> bool:
    return any(f"{a}/".startswith(f"{b}/") or f"{b}/".startswith(f"{a}/") for a in some for b in others)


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
