"""Many runs' changes on one tree, and finding the few that do not go together."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Patch:
    before: str
    after: str
    paths: tuple[str, ...]
    ancestors: tuple[str, ...]
    """The results that it builds on and that are not in the source yet, in order. They come with it."""
    place: int
    """Changes are merged in this order, and of two that clash the earlier stays."""

    def touches(self, paths: Iterable[str]) -> bool:
        """Whether one of its paths is, holds or lies under one of these."""
        for path in paths:
            for own in self.paths:
                if f"{path}/".startswith(f"{own}/") or f"{own}/".startswith(f"{path}/"):
                    return True
        return False


class Patches:
    def __init__(self, current: Tree, patches: dict[str, Patch]) -> None:
        self.current = current
        self.patches = patches
        self._merges: dict[tuple[str, str, str], str | Conflict] = {}
        """So that a list of changes that starts like an earlier one costs only the rest."""

    def with_ancestors(self, names: Iterable[str]) -> list[str]:
        ordered = []
        for name in sorted(names, key=lambda name: self.patches[name].place):
            ordered += [*self.patches[name].ancestors, name]
        return list(dict.fromkeys(ordered))

    def merged(self, names: Iterable[str]) -> tuple[Tree, dict[str, Conflict]]:
        """The source with these changes, less those that conflict with what came before them."""
        tree = self.current
        conflicts: dict[str, Conflict] = {}
        for name in self.with_ancestors(names):
            if conflicts.keys() & self.patches[name].ancestors:
                continue
            result = self.onto(name, tree)
            if isinstance(result, Conflict):
                conflicts[name] = result
            else:
                tree = result
        return tree, conflicts

    def onto(self, name: str, tree: Tree) -> Tree | Conflict:
        patch = self.patches[name]
        key = patch.before, patch.after, tree.id
        if key not in self._merges:
            merged = merge_trees(tree.at(patch.before), tree.at(patch.after), tree)
            self._merges[key] = merged if isinstance(merged, Conflict) else merged.id
        found = self._merges[key]
        return found if isinstance(found, Conflict) else tree.at(found)

    def rivals(self, name: str, conflict: Conflict, others: Sequence[str]) -> list[str]:
        """All those of the changes before it that it conflicts with. None, if it is the source itself."""

        def conflicts(names: list[str]) -> bool:
            return name in self.merged([*names, name])[1]

        near = [other for other in others if self.patches[other].touches(conflict.paths)]
        rivals = self.culprits(name, near, conflicts)
        # One that has changed a rival's lines again is in the way too.
        for other in near:
            is_built_on_one = not set(rivals).isdisjoint(self.patches[other].ancestors)
            if (
                is_built_on_one
                and other not in rivals
                and isinstance(self.onto(other, self.current), Conflict)
            ):
                rivals.append(other)
        return rivals

    def culprits(self, name: str, others: Sequence[str], fails: Callable[[list[str]], bool]) -> list[str]:
        """Those of the others that it fails with. It does fail with them all, and does not with the rest."""
        suspects = [other for other in others if other not in self.patches[name].ancestors]
        found: list[str] = []
        while some := least_failing(suspects, fails):
            found += some
            suspects = [
                each for each in suspects if set(some).isdisjoint((each, *self.patches[each].ancestors))
            ]
            if not suspects or not fails(suspects):
                break
        return found


def least_failing(names: Sequence[str], fails: Callable[[list[str]], bool]) -> list[str]:
    """Of names that fail together, some that do and have none to spare, in order. Each takes a binary search."""
    found: list[str] = []
    while names and not fails(found):

        def fails_up_to(index: int, names: Sequence[str] = names) -> bool:
            return fails([*names[: index + 1], *found])

        last = bisect_left(range(len(names) - 1), True, key=fails_up_to)
        found.insert(0, names[last])
        names = names[:last]
    return found
