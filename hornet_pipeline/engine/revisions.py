"""Goals with a parent: where they start, and which checks they inherit."""

import os
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.ancestry import goal_chain, needs_building, run_chain
from hornet_pipeline.evidence.layout import ACCEPTANCE
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Parent, Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.tree import Tree


def starting_point(
    root: Root, run: Run, goal: Goal, source: str, report: Reporter | None = None
) -> tuple[Parent | None, str]:
    """A revision starts from its parent's result, or from the current source once the parent is applied."""
    if not goal.parent:
        return None, source
    parent = root.run(goal_chain(root, goal)[1].name)
    result, current = root.tree(parent.completion().tree), root.tree(source)
    checks = tuple(
        replace(c, inherited_from=c.inherited_from or parent.name)
        for c in applied_state.standing_checks(parent)
    )
    link = Parent(parent.name, parent.checkpoint.completion or "", checks)
    if applied_state.is_in_source(
        root, parent, parent.checkpoint.goal, source
    ) and not applied_state.was_reverted(parent, current):
        start = current
    else:
        start = _with_new_files(goal, run_chain(root, parent), result, current, report)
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
    theirs = {path for run in ancestors for path in applied_state.changed_files(run)}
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
    if not goal.retire or not goal.parent or needs_building(root, written := goal_chain(root, goal)[1]):
        return
    parent = root.run(written.name)
    inherited, own = (
        applied_state.standing_checks(parent),
        root.run(goal.name).records.find(ACCEPTANCE, Acceptance),
    )
    known = {check.id for check in (*inherited, *(own.checks if own else ()))} | {
        *(own.retire if own else ())
    }
    made = [path for run in run_chain(root, parent) for path in applied_state.changed_files(run)]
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
