"""What the review page asks beyond the public methods of `Project`."""

from contextlib import suppress
from itertools import chain
from pathlib import Path

from hornet_pipeline.api.activity import read_activity
from hornet_pipeline.api.project import Project
from hornet_pipeline.delivery.apply import applied_together
from hornet_pipeline.delivery.commits.commit import hooks_for
from hornet_pipeline.delivery.last_copies import last_copies
from hornet_pipeline.errors import HornetError
from hornet_pipeline.evidence.ancestry import lineage
from hornet_pipeline.evidence.layout import CHECKPOINT
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.settings import read_config
from hornet_pipeline.report.review import Review, review_without_lock


def review(project: Project, run: str) -> Review:
    """The variables of the report's templates, which the page shares."""
    with project._call() as call:
        return review_without_lock(call.root, call.run(run))


def applied_with(project: Project, run: str) -> list[str]:
    """The runs that `undo` would take back."""
    with project._call() as call:
        applied = call.run(run).checkpoint.applied
        return [each.name for each in applied_together(call.root, applied)] if applied else []


def revisions_of(project: Project, run: str) -> list[str]:
    """At any remove, parents first."""
    root = Root(project.root)

    def is_revision(dependent: Run, prerequisite: Run) -> bool:
        parent = dependent.checkpoint.parent
        return parent is not None and parent.name == prerequisite.name

    return [revision.name for revision in root.descendants(root.run(run), is_revision)]


def dependents_of(project: Project, run: str) -> list[str]:
    """Its revisions and the runs that need it, at any remove."""
    root = Root(project.root)
    return [dependent.name for dependent in root.descendants(root.run(run))]


def lineage_of(project: Project, run: str) -> list[str]:
    """The run, after all that it builds on."""
    with project._call() as call:
        return [each.name for each in lineage(call.run(run))]


def last_copies_in(project: Project, run: str) -> list[str]:
    with project._call() as call, suppress(HornetError):  # a damaged run can give none back
        return last_copies(call.root, call.run(run))
    return []


def undecided_hooks(project: Project, run: str | None) -> list[str]:
    """The git hooks that a commit of this run, or of all, would need a choice about."""
    if read_config().get("hooks"):
        return []
    with project._call() as call:
        found = hooks_for(call.root, [call.run(run)] if run else call.root.readable_runs())
    return sorted(set(chain(*found.values())))


def stamp(project: Project, name: str | None) -> str:
    """It changes when that run does, or without a name, when the list of all does.

    It costs one look at a file or two for each run. In a list, a running goal changes only when it ends.
    """
    root = Root(project.root)
    running = {run.name for run in root.running_runs()}
    if name is not None:
        run = root.run(name)
        activity = read_activity(root.event_log(run))
        times = [_changed_at(run.folder / part) for part in (CHECKPOINT, "inbox", "answers", "hints")]
        return fingerprint(name in running, times, activity.request, activity.checks)
    marks = {}
    for folder in root.state.glob("runs/*"):
        if folder.name in running:
            marks[folder.name] = [0]
        else:
            marks[folder.name] = [_changed_at(folder), _changed_at(folder / "answers")]
    return fingerprint(sorted(marks.items()))


def _changed_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
