"""Goals with a parent: where they start, and which checks they inherit."""

import os
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.engine import landed
from hornet_pipeline.engine.root import Root
from hornet_pipeline.errors import BadInput, HornetError
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.run import ACCEPTANCE, Parent, Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import load_chain
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.tree import Tree


def chain(root: Root, goal: Goal) -> list[Goal]:
    """The goal and its ancestors, as their manifests stand, nearest first."""
    return [goal, *(load_chain(root.locate(goal.parent), root.path, goal.parent_for) if goal.parent else ())]


def ancestry(root: Root, run: Run) -> list[Run]:
    """The run and its ancestors that still exist, oldest first."""
    runs = [run]
    while (parent := runs[0].checkpoint.parent) and parent.name not in [known.name for known in runs]:
        if not (found := root.run(parent.name)).exists:
            break
        runs.insert(0, found)
    return runs


def is_outdated(root: Root, run: Run) -> bool:
    """Its manifest, or that of an ancestor which it would bring along, now asks for something else."""
    manifest = root.locate(run.checkpoint.goal.manifest)
    try:
        goals = load_chain(manifest, root.path, run.checkpoint.goal.each)
    except HornetError:
        return manifest.exists()
    for goal, built in zip(goals, reversed(ancestry(root, run)), strict=False):
        if built is not run and built.checkpoint.is_applied:
            break
        if goal.requirements != built.checkpoint.goal.requirements:
            return True
    return False


def needs_building(root: Root, goal: Goal) -> bool:
    """Whether a revision of this goal has no result to start from, or one that is out of date."""
    built_on = None
    for each in chain(root, goal):
        run = root.run(each.name)
        if not run.exists or not (saved := run.checkpoint).completion:
            return True
        if saved.goal.requirements != each.requirements:
            return True
        if built_on and built_on != saved.completion:
            return True
        if saved.is_applied:
            break
        built_on = saved.parent.completion if saved.parent else None
    return False


def starting_point(
    root: Root, run: Run, goal: Goal, source: str, report: Reporter | None = None
) -> tuple[Parent | None, str]:
    """A revision starts from its parent's result, or from the current source once the parent is applied."""
    if not goal.parent:
        return None, source
    parent = root.run(chain(root, goal)[1].name)
    result, current = root.tree(parent.completion().tree), root.tree(source)
    checks = tuple(
        replace(c, inherited_from=c.inherited_from or parent.name) for c in landed.standing_checks(parent)
    )
    link = Parent(parent.name, parent.checkpoint.completion or "", checks)
    if landed.is_landed(root, parent, parent.checkpoint.goal, source) and not landed.was_reverted(
        parent, current
    ):
        start = current
    else:
        start = _with_new_files(goal, ancestry(root, parent), result, current, report)
    check_retire(root, goal)
    return link, start.id


def _with_new_files(
    goal: Goal, ancestors: Sequence[Run], result: Tree, current: Tree, report: Reporter | None
) -> Tree:
    """The parent's result lacks files that were made for the revision, such as a test that it must pass."""
    named = (
        *goal.files,
        *goal.reads,
        *goal.include,
        *(path for cell in goal.cells for path in (*cell.files, *cell.reads)),
        *(check.target.partition("::")[0] for check in goal.all_checks if check.kind in ("test", "file")),
    )
    theirs = {path for run in ancestors for path in landed.changed_files(run)}
    differing = [path for path in current.changed_from(result) if path not in theirs and matches(named, path)]
    new = [path for path in differing if not result.entry(path) and result.can_hold(path)]
    if report and (edited := [path for path in differing if path not in new]):
        parent = ancestors[-1]
        report(
            Note(
                f"This revision starts from the result of {parent.name}, without your later edits to "
                f"{', '.join(edited[:10])}. To take them in, first: hornet apply {parent.name}"
            )
        )
    return result.with_contents({path: current.content(path) for path in new})


def check_retire(root: Root, goal: Goal) -> None:
    """A misspelt name would leave the model to fight a check that it cannot pass."""
    if not goal.retire or not goal.parent or needs_building(root, written := chain(root, goal)[1]):
        return
    parent = root.run(written.name)
    inherited, own = landed.standing_checks(parent), root.run(goal.name).records.find(ACCEPTANCE, Acceptance)
    known = {check.id for check in (*inherited, *(own.checks if own else ()))} | {
        *(own.retire if own else ())
    }
    made = [path for run in ancestry(root, parent) for path in landed.changed_files(run)]
    source = root.locate(goal.source)
    for name in goal.retire:
        file = name.partition("::")[0]
        if (
            name not in known
            and not os.path.exists(source / file)
            and not any(matches([file], p) for p in made)
        ):
            listed = "".join(f"\n  {check.id}  {check.label}" for check in inherited)
            raise BadInput(
                f"retire names {name}, which is neither a test (file::name) nor the id of a check "
                f"that {goal.name} inherits. Those are:{listed or ' none'}"
            )
