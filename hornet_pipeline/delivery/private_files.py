"""For `apply --all`: one tree to merge on, of which each goal sees only its own ignored and secret files."""

from collections.abc import Mapping

from hornet_pipeline.delivery import visibility
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.memo import Memo
from hornet_pipeline.source.kinds import is_secret
from hornet_pipeline.source.store import Content
from hornet_pipeline.source.tree import Tree


class PrivateFiles:
    def __init__(self, root: Root, chains: Mapping[str, list[Run]]) -> None:
        """`chains` has each run of one source folder, after its ancestors."""
        memo = Memo()
        public = visibility.public_source(root, next(iter(chains.values()))[-1].checkpoint.goal, memo)
        self.sources: dict[str, Tree] = {}
        """The source as each goal sees it."""
        self.of: dict[str, set[str]] = {}
        """The paths that each goal sees beyond the public ones."""
        self._changed: set[str] = set()
        to_merge: dict[str, Content | None] = {}
        for name, chain in chains.items():
            source = public.at(visibility.source_to_apply_to(root, chain, memo).id)
            own = {change.path for change in source.changes_from(public) if change.before is None}
            for run in chain:
                for file in run.completion().files if run.checkpoint.completion else ():
                    if file.path in own:
                        to_merge[file.path] = source.content(file.path)
                    elif is_secret(file.path, b"") and not public.entry(file.path):
                        own.add(file.path)
                    if file.path in own:
                        self._changed.add(file.path)
            self.sources[name], self.of[name] = source, own
        self.current = public.with_contents(to_merge)
        """Of the private files it has only those that a run changes, since every run's record will name it."""

    def seen_by(self, name: str, tree: Tree) -> Tree:
        """`tree` is `current`, with some changes."""
        contents: dict[str, Content | None] = dict.fromkeys(self._changed - self.of[name])
        for path in self.of[name] - self._changed:
            contents[path] = self.sources[name].content(path)
        return tree.with_contents(contents)
