"""A branch's tree in the private store, and the runs' changes in a form that can be merged onto it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from hornet_pipeline.delivery.commits.staging import RULE_FILES, Rules, Staging
from hornet_pipeline.evidence.ancestry import lineage
from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.history import History
from hornet_pipeline.source.kinds import is_prose, is_secret
from hornet_pipeline.source.lines import Presence
from hornet_pipeline.source.snapshot import MAX_FILE_BYTES
from hornet_pipeline.source.store import LINK, Change, Content
from hornet_pipeline.source.text_merge import presence_in
from hornet_pipeline.source.tree import Tree

_OF_DATA, _OF_CODE = 12, 120
"""From so many bytes on, shared lines are no chance. Code and prose share their stock phrases with any other."""


@dataclass(frozen=True)
class GitChange:
    before: Tree
    after: Tree
    withheld: list[str]
    """The ignored, secret and private files that the run changed. They are alike in both trees."""

    @property
    def paths(self) -> tuple[str, ...]:
        return self.after.changed_from(self.before)


class GitChanges:
    """Each run's change, less what may not be committed."""

    def __init__(self, root: Root, staging: Staging, base: Tree) -> None:
        self._root, self._staging, self._base = root, staging, base
        self._on_branch = staging.changed_on_branch()
        self._private = PrivateContent(base, self._is_hornets)
        self._changes: dict[str, GitChange] = {}
        self._withheld: dict[str, set[str] | None] = {}
        """None while it is being found out."""
        self._ignored: set[str] = set()

    def of(self, run: Run) -> GitChange:
        if run.name not in self._changes:
            self._changes[run.name] = self._change(run)
        return self._changes[run.name]

    def touches_private(self, run: Run) -> bool:
        change = self.of(run)
        is_untracked = (change.before.entry(path) and not self._base.entry(path) for path in change.paths)
        return bool(change.withheld) or any(is_untracked)

    def rules_in(self, tree: Tree) -> Rules:
        """`tree` is the base, with some of the changes."""
        return self._staging.rules(tree, {*self._on_branch, *tree.changed_from(self._base)})

    def withhold_ignored(self, tree: Tree) -> bool:
        """One change may ignore what another makes. True if this tree has such files, which are then withheld."""
        files = (*self._base.ending(RULE_FILES), *tree.ending(RULE_FILES))
        rules = {path: tree.read(path) or b"" for path in files}
        ignored = self._staging.ignored(filter(tree.entry, tree.changed_from(self._base)), rules)
        self._ignored |= ignored
        if ignored:
            self._changes.clear()
        return bool(ignored)

    def _change(self, run: Run) -> GitChange:
        before, after = self._trees(run)
        withheld = (self._withheld_by(run) or set()) | self._ignored.intersection(run.changed_files)
        old_rules, new_rules = self._rules_after(lineage(run)[:-1]), self._rules_after(lineage(run))
        renames = after.renames_from(before)
        old: dict[str, Content | None] = dict.fromkeys(withheld)
        new = dict(old)
        for path in set(after.changed_from(before)) - withheld:
            had, has = before.content(path), after.content(path)
            if had:
                old[path] = self._converted(path, had, old_rules, before, path)
            if has:
                new[path] = self._converted(path, has, new_rules, before, renames.get(path, path))
        return GitChange(_with(before, old), _with(after, new), sorted(withheld))

    def _converted(self, path: str, content: Content, rules: Rules, before: Tree, origin: str) -> Content:
        """A mode that the run left alone is the committed one, whatever the user's file system shows."""
        seen, committed = before.entry(origin), self._staging.files.get(origin)
        if seen and committed and seen.mode == content.mode and LINK not in (seen.mode, committed.mode):
            content = Content(committed.mode, content.data)
        return self._staging.round_trip(path, content, rules)

    def _withheld_by(self, run: Run) -> set[str] | None:
        if run.name not in self._withheld:
            self._withheld[run.name] = None
            before, after = self._trees(run)
            paths = after.changed_from(before)
            found = self._staging.ignored(paths, self._rules_after(lineage(run)))
            found |= self._staging.ignored(filter(before.entry, paths), {})  # the change may un-ignore it
            found.update(
                path for path in paths if after.entry(path) and is_secret(path, after.read(path) or b"")
            )
            self._withheld[run.name] = found.union(self._private.carriers(before, after))
        return self._withheld[run.name]

    def _is_hornets(self, path: str, tree: Tree, seen: tuple[str, ...] = ()) -> bool:
        """Whether goals alone have made this file what it is in that tree, of nothing private."""
        for run in self._completed:
            if run.name in seen or path not in run.changed_files:
                continue
            before, after = self._trees(run)
            withheld = self._withheld_by(run) if after.entry(path) == tree.entry(path) else None
            if withheld is None or path in withheld:
                continue
            was_public = before.entry(path) in (None, self._base.entry(path))
            if was_public or self._is_hornets(path, before, (*seen, run.name)):
                return True
        return False

    @cached_property
    def _completed(self) -> list[Run]:
        return [run for run in self._root.readable_runs() if run.checkpoint.completion]

    def _rules_after(self, runs: Sequence[Run]) -> Rules:
        rules = self._staging.rules(self._base, self._on_branch)
        for run in runs:
            if run.checkpoint.completion:
                rules |= self._staging.rules(self._trees(run)[1], run.changed_files)
        return rules

    def _trees(self, run: Run) -> tuple[Tree, Tree]:
        completion = run.records.read(COMPLETION, Completion)
        return self._base.at(completion.snapshot), self._base.at(completion.tree)


def _with(tree: Tree, contents: dict[str, Content | None]) -> Tree:
    return tree.with_contents({path: new for path, new in contents.items() if new != tree.content(path)})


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
    """Whether the tree has the change. One of the `revisions` that build on it may have rewritten the lines since."""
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
    if now is None or after is None:
        return Presence.ABSENT
    if before and before.mode != after.mode and now.mode != after.mode:
        return Presence.ABSENT
    return presence_in(path, before.data if before else None, after.data, now.data)


def first_commit_with(history: History, change: GitChange) -> str | None:
    for path in change.paths[:1]:
        before, after = change.before.read(path), change.after.read(path)
        for commit, version in history.versions(path).items():
            if presence_in(path, before, after, version) is Presence.PRESENT:
                return commit
    return None


class PrivateContent:
    def __init__(self, committed: Tree, is_hornets: Callable[[str, Tree], bool]) -> None:
        """`is_hornets` tells a file that an earlier goal made, and that may itself be committed."""
        self._committed = committed
        self._is_hornets = is_hornets
        self._data: dict[str, bytes] = {}
        self._lines: dict[str, set[bytes]] = {}
        self._not_looked_up: set[bytes] = set()
        self._uncommitted: set[bytes] = set()

    def carriers(self, before: Tree, after: Tree) -> list[str]:
        """The changed files that have gained what one of the user's uncommitted files held."""
        sources = [change for change in before.changes_from(self._committed) if change.after]
        if not sources:
            return []
        self._read(source.after.blob for source in sources if source.after)
        gone = {source.path for source in sources if not source.before and not after.entry(source.path)}
        renames = after.renames_from(before)
        found = []
        for path in after.changed_from(before):
            data, old = after.read(path), before.read(path)
            if not data:
                continue
            origins = []
            if old is None:
                name = path.rpartition("/")[2]
                origins = [
                    each for each in gone if each == renames.get(path) or each.rpartition("/")[2] == name
                ]
            gained = _lines(data) - _lines(old or b"")
            new_file = data if old is None else None
            copied = (
                each.path for each in sources if each.path != path and self._is_from(each, gained, new_file)
            )
            if not all(self._is_hornets(origin, before) for origin in chain(origins, copied)):
                found.append(path)
        return found

    def _is_from(self, source: Change, gained: set[bytes], new_file: bytes | None) -> bool:
        """Of a file that is only edited, it takes a copy. Of an untracked one, an excerpt is enough."""
        assert source.after
        own = self._lines[source.after.blob]
        shared = gained & own
        if new_file and len(new_file) >= _OF_DATA and new_file.strip() in self._data[source.after.blob]:
            shared |= {line for part in gained - own for line in own if part in line}
        if not shared:
            return False
        size = _size(shared)
        if 2 * size >= _size(own) or (new_file and 2 * size >= _size(gained)):
            return bool(self._among_uncommitted(shared))
        least = _OF_CODE if is_code(source.path) or is_prose(source.path) else _OF_DATA
        return not source.before and size >= least and _size(self._among_uncommitted(shared)) >= least

    def _among_uncommitted(self, lines: set[bytes]) -> set[bytes]:
        """Those that are in no committed file. Finding that out reads the whole project, so it is put off."""
        if not self._not_looked_up.isdisjoint(lines):
            store = self._committed.store
            for batch in store.blobs({entry.blob for entry in store.entries(self._committed.id).values()}):
                for data in batch.values():
                    self._not_looked_up.difference_update(map(bytes.strip, data.splitlines()))
            self._uncommitted |= self._not_looked_up
            self._not_looked_up = set()
        return lines & self._uncommitted

    def _read(self, blobs: Iterable[str]) -> None:
        unread = set(blobs) - self._data.keys()
        for batch in self._committed.store.blobs(unread) if unread else ():
            for blob, data in batch.items():
                self._data[blob], self._lines[blob] = data, _lines(data)
                self._not_looked_up |= self._lines[blob]


def _lines(data: bytes) -> set[bytes]:
    return {line.strip() for line in data.splitlines() if re.search(rb"[\w\x80-\xff]", line)}


def _size(lines: Iterable[bytes]) -> int:
    return sum(map(len, lines))
