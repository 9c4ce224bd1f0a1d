"""A branch's tree in the private store, and the runs' changes in a form that can be merged onto it."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.delivery.commits.staging import Staging
from hornet_pipeline.evidence.run import Completion
from hornet_pipeline.source.kinds import is_secret
from hornet_pipeline.source.lines import Presence, presence
from hornet_pipeline.source.snapshot import MAX_FILE_BYTES
from hornet_pipeline.source.store import Content
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class GitChange:
    before: Tree
    after: Tree
    withheld: tuple[str, ...]
    """The ignored and secret files that the run changed. They are alike in both trees."""

    @property
    def paths(self) -> tuple[str, ...]:
        return self.after.changed_from(self.before)


def git_change(staging: Staging, source: Tree, completion: Completion) -> GitChange:
    """`source` is any tree of the store."""
    before, after = source.at(completion.snapshot), source.at(completion.tree)
    old: dict[str, Content | None] = {}
    new: dict[str, Content | None] = {}
    withheld = []
    for path in after.changed_from(before):
        result = after.content(path)
        if (result and is_secret(path, result.data)) or staging.is_ignored(path):
            withheld.append(path)
            old[path] = new[path] = None
            continue
        for content, replaced in ((before.content(path), old), (result, new)):
            if content and (converted := staging.round_trip(path, content)) != content:
                replaced[path] = converted
    return GitChange(before.with_contents(old), after.with_contents(new), tuple(withheld))


def committed_tree(staging: Staging, source: Tree, changed: set[str]) -> Tree:
    """The source without what is not committed. The `changed` files are as a checkout would write them."""
    contents: dict[str, Content | None] = {}
    for path in source.paths:
        if path not in staging.files and not staging.is_in_submodule(path):
            contents[path] = None
    checked_out = staging.checked_out(staging.edited() | (changed & staging.files.keys()))
    for path, content in checked_out.items():
        is_public = len(content.data) <= MAX_FILE_BYTES and not is_secret(path, content.data)
        if is_public or path in changed:
            contents[path] = content
        elif source.entry(path):
            contents[path] = None
    return source.with_contents(contents)


def is_in(tree: Tree, change: GitChange, revisions: Sequence[GitChange]) -> bool:
    """Whether the tree has the change. One of its `revisions` may have rewritten the lines since."""
    for path in change.paths:
        found = _presence_in(tree, change, path)
        if found is Presence.PRESENT:
            continue
        later = [revision for revision in revisions if path in revision.paths]
        if any(tree.entry(path) == revision.after.entry(path) for revision in later):
            continue
        has_later = any(_presence_in(tree, revision, path) is Presence.PRESENT for revision in later)
        if found is Presence.ABSENT or not has_later:
            return False
    return True


def _presence_in(tree: Tree, change: GitChange, path: str) -> Presence:
    before, after, now = change.before.content(path), change.after.content(path), tree.content(path)
    if now == after:
        return Presence.PRESENT
    if now is None or after is None or now == before:
        return Presence.ABSENT
    if before and before.mode != after.mode and now.mode != after.mode:
        return Presence.ABSENT
    return presence(before.data if before else b"", after.data, now.data)
