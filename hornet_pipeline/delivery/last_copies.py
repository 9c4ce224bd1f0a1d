"""Files that an apply took from the user, and that only the run still holds."""

from collections import defaultdict
from pathlib import Path

from hornet_pipeline.delivery.private_files import differs
from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.report.views import removed_by
from hornet_pipeline.source.git import git
from hornet_pipeline.source.store import Content


def deleted_so_far(root: Root, run: Run) -> dict[str, str]:
    """By all of the run's applies: each path, with a tree that has the file."""
    applied = run.checkpoint.applied
    if not applied:
        return {}
    before = root.tree(applied.before)
    return applied.deleted_earlier | {path: before.id for path in applied.deleted if before.entry(path)}


def last_copies(root: Root, run: Run) -> list[str]:
    """Deleted, emptied or replaced, and neither elsewhere among the user's files nor in git's history."""
    applied, completion = run.checkpoint.applied, run.records.find(COMPLETION, Completion)
    if not applied:
        return []
    taken = list(deleted_so_far(root, run).items())
    if completion:
        removed = removed_by(root, completion)
        taken += [(file.path, applied.before) for file in completion.files if file.path in removed]
    source = root.locate(run.checkpoint.goal.source)
    paths_by_blob = defaultdict(list)
    if taken:
        for path, its in root.store.entries(applied.after).items():
            paths_by_blob[its.blob].append(path)
    found = set()
    for path, tree in set(taken):
        before = root.tree(tree)
        entry, content = before.entry(path), before.content(path)
        if not entry or not content or not content.data:
            continue
        is_gone = all(differs(source / each, content.data) for each in (*paths_by_blob[entry.blob], path))
        if is_gone and not _is_in_history(source, path, content):
            found.add(path)
    return sorted(found)


def _is_in_history(source: Path, path: str, content: Content) -> bool:
    if not source.is_dir():
        return False
    hashed = git(
        "hash-object", "--stdin", f"--path={path}", cwd=source, feed=[content.data], user_config=True
    )
    search = ("log", "--all", "-1", "--format=%H", f"--find-object={hashed.stdout.decode().strip()}")
    found = git("--literal-pathspecs", *search, "--", path, cwd=source, user_config=True)
    return found.returncode == 0 and bool(found.stdout)
