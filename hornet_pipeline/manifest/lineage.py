"""A manifest's ancestors, and the settings that it takes from them."""

import os
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from pathlib import Path

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.goal import Goal, Values

INHERITED = ("source", "suite", "python", "setup", "include", "worker", "env", "format")
MAX_CHAIN = 100
Written = tuple[Goal, Collection[str]]
"""A goal as its own file has it, and the keys that the file sets."""


def follow(
    first: Written,
    root: Path,
    read: Callable[[Path, Values], Written],
    with_defaults: Callable[[Goal, Path, Collection[str]], Goal],
) -> list[Goal]:
    """The goal and its ancestors, nearest first, each with what it inherits, and under that the defaults."""
    line = [first]
    while parent := line[-1][0].parent:
        manifests = [goal.manifest for goal, _ in line]
        if parent in manifests:
            raise BadInput(
                f"The parents form a cycle: {' -> '.join([*manifests, parent])}. Remove a `parent`."
            )
        if len(line) == MAX_CHAIN:
            raise BadInput(f"{manifests[0]}: a chain holds {MAX_CHAIN} goals. Apply it, and start a new one.")
        line.append(read(Path(os.path.normpath(root / parent)), line[-1][0].parent_for))
    oldest, keys = line.pop()
    goals = [with_defaults(oldest, root, keys)]
    for goal, keys in reversed(line):
        for ancestor in goals:
            if ancestor.name.lower() == goal.name.lower():
                raise BadInput(
                    f"{goal.manifest} and its ancestor {ancestor.manifest} are both named {goal.name}. "
                    "Give the revision another `name`."
                )
        goals.insert(0, with_defaults(_inherit(goal, keys, goals[0]), root, {*keys, *INHERITED}))
    return goals


def _inherit(goal: Goal, keys: Collection[str], parent: Goal) -> Goal:
    if "source" in keys and goal.source != parent.source:
        raise BadInput(
            f"{goal.manifest}: a revision has its parent's source, {parent.source}, not {goal.source}. "
            "Remove `source`."
        )
    models = {role: name for role, name in asdict(goal.model).items() if name}
    unset = {key: getattr(parent, key) for key in INHERITED if key not in keys}
    return replace(goal, **unset, model=replace(parent.model, **models))
