"""From goals to the graph of all that must be built for them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.evidence.ancestry import goal_chain, needs_building
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Goal, Values
from hornet_pipeline.manifest.load import load_chain
from hornet_pipeline.ordering import prerequisites_first

_Key = tuple[str, Values]


def _key(goal: Goal) -> _Key:
    return goal.manifest, goal.each


class Graph:
    def __init__(self, root: Root, goals_in: Callable[[str], Sequence[Goal]]) -> None:
        """`goals_in` gives all the goals of a manifest."""
        self._root = root
        self._goals_in = cache(goals_in)
        self._imports_in = cache(self._imports)
        self._goals: dict[_Key, Goal] = {}
        self._edges: dict[_Key, list[_Key]] = {}
        self._named: set[_Key] = set()

    def with_prerequisites(self, goals: Sequence[Goal]) -> list[Goal]:
        """Each after those that it builds on, and with its `needed_runs`.

        A need always comes along. An ancestor that was not named does if its revision cannot start without it.
        """
        self._goals |= {_key(goal): goal for goal in goals}
        self._named = set(self._goals)
        ordered = prerequisites_first(map(_key, goals), self._resolve)
        try:
            TopologicalSorter(self._edges).prepare()
        except CycleError as error:
            cycle = " -> ".join(self._goals[key].name for key in reversed(error.args[1]))
            raise BadInput(f"These goals need each other: {cycle}. Remove one from `needs`.") from None
        return [self._goals[key] for key in ordered]

    def _resolve(self, key: _Key) -> list[_Key]:
        goal = self._goals[key]
        needs = [need for manifest in goal.needs for need in self._needed_in(manifest, goal)]
        if goal.order:
            needs += self._imports_in(goal.manifest).get(goal.each, ())
        self._goals[key] = replace(goal, needed_runs=tuple(dict.fromkeys(need.name for need in needs)))
        prerequisites = [*reversed(self._ancestors_to_build(goal)), *needs]
        for each in prerequisites:
            self._goals.setdefault(_key(each), each)
        self._edges[key] = list(map(_key, prerequisites))
        return self._edges[key]

    def _ancestors_to_build(self, goal: Goal) -> list[Goal]:
        found = []
        is_needed = True
        for ancestor in goal_chain(self._root, goal)[1:]:
            with suppress(NeedsInspection):  # its own row will say so
                is_needed = is_needed and needs_building(self._root, ancestor)
            if is_needed or _key(ancestor) in self._named:
                found.append(ancestor)
        return found

    def _needed_in(self, manifest: str, goal: Goal) -> list[Goal]:
        """Of a `for_each`, the runs that agree with the goal in the variables that both have."""
        values = dict(goal.each)
        runs = self._goals_in(manifest)
        needs = [run for run in runs if all(values.get(name, value) == value for name, value in run.each)]
        if runs and not needs and dict(runs[0].each).keys() <= values.keys():
            # This raises, unless a command gives the values. It no longer prints one whose work is applied.
            load_chain(self._root.locate(manifest), self._root.path, goal.each)
        for need in needs:
            if need.source != goal.source:
                raise BadInput(
                    f"{goal.manifest} needs {manifest}, whose source is {need.source} and not {goal.source}. "
                    "Give both the same `source`."
                )
        return needs

    def _imports(self, manifest: str) -> dict[Values, list[Goal]]:
        return import_order(self._root, self._goals_in(manifest))


def import_order(root: Root, goals: Sequence[Goal]) -> dict[Values, list[Goal]]:
    """For the runs of one `for_each`, those whose modules each imports, and which come before it."""
    by_path = {goal.each[0][1]: goal for goal in goals}
    imported = {}
    for path, goal in by_path.items():
        file = root.locate(goal.source) / path
        if not file.is_file():
            raise BadInput(
                f"{goal.manifest}: `order: imports` takes values that are files, and {path} is none."
            )
        imported[path] = [each for each in _imported_by(path, file) if each in by_path]
    found: dict[Values, list[Goal]] = {}
    for path in prerequisites_first(by_path, imported.__getitem__):
        earlier = [by_path[each] for each in imported[path] if by_path[each].each in found]
        found[by_path[path].each] = earlier
    return found


def _imported_by(path: str, file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    return list(dict.fromkeys(language_of(path).imports(path, text)))
