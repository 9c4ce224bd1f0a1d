"""Whether a change that was applied or committed is in the user's files now. The files decide, not the checkpoint."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.hashing import sha256
from hornet_pipeline.source.lines import Presence
from hornet_pipeline.source.snapshot import MAX_FILE_BYTES, read_content
from hornet_pipeline.source.text_merge import is_undone, presence_in

_BEST_FIRST = (Presence.PRESENT, Presence.EDITED, Presence.ABSENT)


def is_applied(root: Root, run: Run) -> bool:
    """It was applied, or its commit was merged, and no file of it was put back since."""
    return presence_of(root, run) is not Presence.ABSENT


def presence_of(root: Root, run: Run) -> Presence:
    if not run.checkpoint.completion or not run.checkpoint.was_handed_over:
        return Presence.ABSENT
    found = presence_in_files(root, run)
    if found is Presence.EDITED and was_reverted(root, run):
        return Presence.ABSENT
    if run.checkpoint.was_applied or (found is not Presence.ABSENT and has_landed(root, run)):
        return found
    return Presence.ABSENT


def presence_in_files(root: Root, run: Run) -> Presence:
    """That of the file which has least of a completed run's change, however it came there."""
    completion = run.records.read(COMPLETION, Completion)
    source = root.locate(run.checkpoint.goal.source)
    found = [Presence.PRESENT]
    for file in completion.files:
        try:
            now = read_small(source / file.path)
        except OSError:
            found.append(Presence.EDITED)
            continue
        if file.sha256 != (None if now is None else sha256(now)):
            found.append(_in_file(root, run, completion, file.path, now))
    return max(found, key=_BEST_FIRST.index)


def has_landed(root: Root, run: Run, revision: str = "HEAD") -> bool:
    """Whether its commit was merged, rebased or squashed into that history, whatever has become of its lines since."""
    committed = run.committed
    if committed is None:
        return False
    history = root.history(run.checkpoint.goal.source, committed.base, revision)
    if not history.commits or committed.commit in history.commits:
        return bool(history.commits)

    def was_there(each: Run) -> bool:
        for path, before, after in _changes_of(root, each):
            found = (presence_in(path, before, after, version) for version in history.versions(path).values())
            if Presence.PRESENT not in found:
                return False
        return bool(each.changed_files)

    # A squash has only the last form of lines that several results have changed in turn.
    return was_there(run) or any(map(was_there, root.descendants(run, _was_handed_over_on)))


def was_reverted(root: Root, run: Run, revision: str = "HEAD") -> bool:
    """Whether a commit in that history has taken a file's change out again, and no later one has put it back."""
    committed = run.committed
    if committed is None:
        return False
    history = root.history(run.checkpoint.goal.source, committed.base, revision)
    for path, before, after in _changes_of(root, run):
        for later, earlier in pairwise(reversed(history.versions(path).values())):
            if presence_in(path, before, after, earlier) is Presence.PRESENT:
                if is_undone(path, before, after, earlier, later):
                    return True
                break
    return False


def _changes_of(root: Root, run: Run) -> Iterator[tuple[str, bytes | None, bytes | None]]:
    """Each file of a completed run, before and after."""
    completion = run.records.read(COMPLETION, Completion)
    snapshot = root.tree(completion.snapshot)
    result = snapshot.at(completion.tree)
    for file in completion.files:
        yield file.path, snapshot.read(file.path), result.read(file.path)


def read_small(file: Path) -> bytes | None:
    """None where there is no file. Raises OSError for one that no snapshot could take."""
    if file.is_file() and file.lstat().st_size > MAX_FILE_BYTES:
        raise OSError(f"{file} is too large")
    content = read_content(file)
    return content.data if content else None


def _in_file(root: Root, run: Run, completion: Completion, path: str, now: bytes | None) -> Presence:
    snapshot, applied = root.tree(completion.snapshot), run.checkpoint.applied
    if applied and run.checkpoint.was_applied and now == snapshot.at(applied.after).read(path):
        return Presence.PRESENT  # as it was merged
    before = snapshot.read(path)
    found = [presence_in(path, before, snapshot.at(completion.tree).read(path), now)]
    if found == [Presence.PRESENT]:
        return Presence.PRESENT
    # A result that builds on it may have rewritten the lines, and then stands for it.
    for dependent in root.descendants(run, _was_handed_over_on):
        later = dependent.records.read(COMPLETION, Completion)
        if any(file.path == path for file in later.files):
            found.append(presence_in(path, before, snapshot.at(later.tree).read(path), now))
    return min(found, key=_BEST_FIRST.index)


def _was_handed_over_on(dependent: Run, prerequisite: Run) -> bool:
    if not dependent.exists or not dependent.checkpoint.completion:
        return False
    return dependent.checkpoint.was_handed_over and dependent.is_built_on(prerequisite)
