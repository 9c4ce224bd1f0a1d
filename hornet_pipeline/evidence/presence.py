"""Whether a change that was applied is in the user's files now. The files decide, not the checkpoint."""

from pathlib import Path

from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.hashing import sha256
from hornet_pipeline.source import lines
from hornet_pipeline.source.lines import Presence
from hornet_pipeline.source.snapshot import MAX_FILE_BYTES, read_content

_BEST_FIRST = (Presence.PRESENT, Presence.EDITED, Presence.ABSENT)


def is_applied(root: Root, run: Run) -> bool:
    """It was applied, and no file of it was put back since."""
    return presence_of(root, run) is not Presence.ABSENT


def presence_of(root: Root, run: Run) -> Presence:
    """That of the file which has least of the change."""
    checkpoint = run.checkpoint
    if not checkpoint.was_applied or not checkpoint.completion:
        return Presence.ABSENT
    completion = run.records.read(COMPLETION, Completion)
    source = root.locate(checkpoint.goal.source)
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


def read_small(file: Path) -> bytes | None:
    """None where there is no file. Raises OSError for one that no snapshot could take."""
    if file.is_file() and file.lstat().st_size > MAX_FILE_BYTES:
        raise OSError(f"{file} is too large")
    content = read_content(file)
    return content.data if content else None


def _in_file(root: Root, run: Run, completion: Completion, path: str, now: bytes | None) -> Presence:
    assert run.checkpoint.applied
    snapshot = root.tree(completion.snapshot)
    if now == snapshot.at(run.checkpoint.applied.after).read(path):  # as it was merged
        return Presence.PRESENT
    before = snapshot.read(path)
    found = [_compare(before, snapshot.at(completion.tree).read(path), now)]
    # A revision may have rewritten the lines, and then stands for its ancestors.
    for revision in root.descendants(run, _was_applied_on):
        later = revision.records.read(COMPLETION, Completion)
        if any(file.path == path for file in later.files):
            found.append(_compare(before, snapshot.at(later.tree).read(path), now))
    return min(found, key=_BEST_FIRST.index)


def _compare(before: bytes | None, after: bytes | None, now: bytes | None) -> Presence:
    if now == after:
        return Presence.PRESENT
    if now == before or after is None:
        return Presence.ABSENT
    if now is None:  # it may have been renamed
        return Presence.EDITED
    return lines.presence(before or b"", after, now)


def _was_applied_on(revision: Run, parent: Run) -> bool:
    return revision.exists and revision.checkpoint.was_applied and revision.is_built_on(parent)
