"""Goals with a parent: where they start, and what they inherit."""

from dataclasses import replace

from hornet_pipeline.engine import landed
from hornet_pipeline.engine.root import Root
from hornet_pipeline.errors import BadInput, HornetError
from hornet_pipeline.evidence.run import Parent, Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import load


def chain(root: Root, goal: Goal) -> list[Goal]:
    """The goal and its ancestors, as their manifests stand, nearest first."""
    goals = [goal]
    while parent := goals[-1].parent:
        if parent in (known.manifest for known in goals):
            raise BadInput(
                f"The parents form a cycle: {' -> '.join([*(g.manifest for g in goals), parent])}. Remove one."
            )
        goals.append(load(root.locate(parent), root.path))
        if goals[-1].name in (known.name for known in goals[:-1]):
            raise BadInput(f"{goal.manifest} and its ancestor {parent} need different names.")
    if len(goals) > 1 and goals[1].source != goal.source:
        raise BadInput(
            f"{goal.manifest}: a revision has its parent's source, {goals[1].source}. Correct `source`."
        )
    return goals


def is_outdated(root: Root, run: Run) -> bool:
    """The manifest now asks for something else than the run was built for."""
    goal = run.checkpoint.goal
    try:
        return load(root.locate(goal.manifest), root.path).requirements != goal.requirements
    except HornetError:
        return root.locate(goal.manifest).exists()


def needs_building(root: Root, goal: Goal) -> bool:
    run = root.run(goal.name)
    if not run.exists or not run.checkpoint.completion:
        return True
    saved = run.checkpoint
    if saved.goal.requirements != goal.requirements:
        return True
    if saved.is_applied or not saved.parent:
        return False
    parent = root.run(saved.parent.name)
    return (
        not parent.exists
        or parent.checkpoint.completion != saved.parent.completion
        or is_outdated(root, parent)
    )


def starting_point(root: Root, run: Run, goal: Goal, source: str) -> tuple[Parent | None, str]:
    """A revision starts from its parent's result, or from the current source once the parent is applied."""
    if not goal.parent:
        return None, source
    parent = root.run(load(root.locate(goal.parent), root.path).name)
    completion = parent.completion()
    checks = tuple(
        replace(c, inherited_from=c.inherited_from or parent.name) for c in landed.standing_checks(parent)
    )
    link = Parent(parent.name, parent.checkpoint.completion or "", checks)
    return link, source if landed.is_landed(root, parent, parent.checkpoint.goal, source) else completion.tree


def ancestry(root: Root, run: Run) -> list[Run]:
    """The run and its ancestors that still exist, oldest first."""
    runs = [run]
    while (parent := runs[0].checkpoint.parent) and parent.name not in [known.name for known in runs]:
        if not (found := root.run(parent.name)).exists:
            break
        runs.insert(0, found)
    return runs
