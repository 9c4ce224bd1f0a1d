"""Goals with a parent: where they start, and which checks they inherit."""

import os
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.permissions import answers_by_path
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.ancestry import goal_chain, lineage, needs_building
from hornet_pipeline.evidence.layout import ACCEPTANCE, PLAN
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Parent, Plan, Revised, Run
from hornet_pipeline.evidence.snapshots import named_paths
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.scope import Protection, matches
from hornet_pipeline.source.tree import Tree


def starting_point(root: Root, goal: Goal, source: str, report: Reporter) -> tuple[Parent | None, str]:
    """A revision starts from its parent's result, or from the current source once the parent is applied."""
    if not goal.parent:
        return None, source
    parent = root.run(goal_chain(root, goal)[1].name)
    result = root.tree(parent.completion().tree)
    current = root.tree(source)
    checks = []
    for check in applied_state.standing_checks(parent):
        checks.append(replace(check, inherited_from=check.inherited_from or parent.name))
    link = Parent(parent.name, parent.checkpoint.completion or "", tuple(checks))
    has_no_change = not _changed_up_to(parent)
    if has_no_change or applied_state.is_in_source(root, parent, parent.checkpoint.goal, source):
        start = current
    else:
        start = _with_new_files(goal, parent, result, current, report)
    check_retire(root, goal)
    return link, start.id


def revised_goals(root: Root, parent: Parent | None) -> tuple[Revised, ...]:
    """Feedback says little by itself, so the goals that it was about come along."""
    if parent is None:
        return ()
    run = root.run(parent.name)
    goal, completion = run.checkpoint.goal, run.completion()
    plan = run.records.read(PLAN, Plan)
    # A test file that the parent could only add to is no more open to its revision.
    protection = Protection(root.tree(completion.snapshot))
    answers = answers_by_path(run)
    open_files = []
    for path in run.changed_files:
        if not protection.covers(path) or path in plan.files or answers.get(path):
            open_files.append(path)
    revised = Revised(
        run.name,
        goal.full_text,
        completion.snapshot,
        completion.tree,
        tuple(open_files),
        plan.barred,
        run.checkpoint.without_needs,
    )
    if goal.is_feedback:
        return (*run.checkpoint.revises, revised)
    return (revised,)


def _with_new_files(goal: Goal, parent: Run, result: Tree, current: Tree, report: Reporter) -> Tree:
    """The parent's result lacks files that were made for the revision, such as a test that it must pass."""
    checked = [check.target.partition("::")[0] for check in goal.all_checks if check.kind in ("test", "file")]
    named = [*named_paths(goal), *checked]
    theirs = _changed_up_to(parent)
    new = []
    edited = []
    for path in current.changed_from(result):
        if path in theirs or not matches(named, path):
            continue
        if not result.entry(path) and result.can_hold(path):
            new.append(path)
        else:
            edited.append(path)
    if edited:
        report(
            Note(
                f"This revision starts from the result of {parent.name}, without your later edits to "
                f"{', '.join(edited[:10])}. To take them in, first: hornet apply {parent.name}"
            )
        )
    return result.with_contents({path: current.content(path) for path in new})


def _changed_up_to(parent: Run) -> set[str]:
    changed: set[str] = set()
    for run in lineage(parent):
        changed.update(run.changed_files)
    return changed


def check_retire(root: Root, goal: Goal) -> None:
    """A misspelt name would leave the model to fight a check that it cannot pass."""
    if not goal.retire or not goal.parent:
        return
    from hornet_pipeline.checks.testing.names import starts_with_runner

    parent_goal = goal_chain(root, goal)[1]
    if needs_building(root, parent_goal):
        return
    parent = root.run(parent_goal.name)
    inherited = applied_state.standing_checks(parent)
    known = {check.id for check in inherited}
    own = root.run(goal.name).records.find(ACCEPTANCE, Acceptance)
    if own:
        known.update(check.id for check in own.checks)
        known.update(own.retire)
    made = _changed_up_to(parent)
    source = root.locate(goal.source)
    for name in goal.retire:
        file = name.partition("::")[0]
        if name in known or starts_with_runner(name) or os.path.exists(source / file):
            continue
        if not any(matches([file], path) for path in made):
            listed = "".join(f"\n  {check.id}  {check.label}" for check in inherited)
            raise BadInput(
                f"retire names {name}, which is neither a test (file::name) nor the id of a check "
                f"that {goal.name} inherits. Those are:{listed or ' none'}"
            )
