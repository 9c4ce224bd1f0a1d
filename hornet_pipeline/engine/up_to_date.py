"""When a completed run needs no new build."""

from collections.abc import Set
from dataclasses import replace
from pathlib import PurePosixPath

from hornet_pipeline.checks.open_checker import open_checker, site_for
from hornet_pipeline.delivery.applied_state import (
    changed_files,
    check_on,
    created_files,
    is_in_source,
    source_and_checks,
    was_seen_to_hold,
)
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.events import Checked, Reporter, StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Applied, Completion, Run, settings_fingerprint
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Settings
from hornet_pipeline.sharing import Shared
from hornet_pipeline.source.tree import Tree


def is_unchanged(request: BuildRequest, run: Run, goal: Goal, settings: Settings, source: str) -> bool:
    """Whether all is as it was when the run completed, so that its steps need not even be loaded.

    A step's inputs come from the goal, the source, the settings, the worker and the run's records alone.
    """
    if not run.exists or goal.parent:
        return False
    saved = run.checkpoint
    if not saved.completion or saved.applied or run.questions.posted_answers():
        return False
    site = site_for(request.root, settings, request.shared)
    then = saved.goal, saved.snapshot, saved.choices, saved.completed_with
    now = goal, source, request.choices, settings_fingerprint(settings)
    if then != now or (saved.worker_identity, saved.cluster) != (site.identity, request.cluster):
        return False
    try:
        run.completion()
    except NeedsInspection:  # the steps say which of them is concerned
        return False
    return True


def can_keep_snapshot(root: Root, run: Run, goal: Goal, source: str, matches: Set[str]) -> bool:
    """Whether the source differs only by new matches of a `for_each`, which build only themselves.

    The run's change meets the new files when `apply` checks it.
    """
    if not goal.each or not run.exists or (saved := run.checkpoint).snapshot == source:
        return False
    if not saved.completion or saved.was_applied or saved.goal.requirements != goal.requirements:
        return False
    own = changed_files(run)
    for change in root.store.changes(saved.snapshot, source):
        path = PurePosixPath(change.path)
        if change.before or change.path in own or matches.isdisjoint(map(str, (path, *path.parents))):
            return False
    # An apply that checked it and left it unapplied may have found fault with it.
    return {*run.records.names(layout.APPLY_VERDICTS.pattern)} <= {*run.completion().links}


def still_holds(
    root: Root, run: Run, goal: Goal, source: str, settings: Settings, report: Reporter, shared: Shared
) -> bool:
    """Whether the run's change is in the source and its checks pass there. If so, that is recorded."""
    if not is_in_source(root, run, goal, source):
        return False
    saved, completion = run.checkpoint, run.completion()
    if not was_seen_to_hold(run, goal, source):
        report(StepStarted("checks, on the source as it is now"))
        run.assume(replace(saved, goal=goal))
        try:
            with open_checker(root, run, settings, report, shared) as checker:
                findings = check_on(root, checker, source)
        finally:
            run.assume(saved)
        for finding in findings:
            report(Checked(finding.label, finding.passed, finding.detail))
        if not all(finding.passed for finding in findings):
            return False
    holds = source_and_checks(goal, source)
    if saved.applied and saved.was_applied:
        applied = replace(saved.applied, holds=holds)
    else:  # the user applied the patch by hand
        before = _without_change(root, completion, source)
        applied = Applied(before.id, source, completion.wordings, holds, created_files(root, run))
    run.save(goal=goal, status="completed", reason=None, applied=applied)
    return True


def _without_change(root: Root, completion: Completion, source: str) -> Tree:
    snapshot = root.tree(completion.snapshot)
    return root.tree(source).with_contents(
        {file.path: snapshot.content(file.path) for file in completion.files}
    )
