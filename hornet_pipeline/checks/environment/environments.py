"""The environment that a tree calls for: its packages first, and then what is built from its source."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from hornet_pipeline.checks.environment.builds import Step, made_by, to_run_again, usual_build
from hornet_pipeline.checks.environment.making import Made, Maker, UsersTrees
from hornet_pipeline.checks.findings import listed
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.user_input import Questions
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.source.kinds import is_lock, lists_dependencies
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import Environment, Gap, Trace

if TYPE_CHECKING:
    from hornet_pipeline.checks.environment.dependencies import Dependencies
    from hornet_pipeline.checks.environment.lists import ListChange

_UNSEEN = Trace({}, {}, (), installs=False)


class Environments:
    def __init__(self, maker: Maker, users: UsersTrees, questions: Questions | None) -> None:
        self._maker = maker
        self._snapshot = maker.snapshot
        self._users = users
        self._questions = questions
        self._last: tuple[Tree, Environment] | None = None
        self._drift: dict[str, list[str]] = {}

    def of(self, tree: Tree) -> Environment:
        """Only the last is remembered, as the worker keeps few."""
        if self._last is None or self._last[0] != tree:
            made = self._maker.base
            if any(self._maker.changed_lists(old, tree) for old in {self._snapshot, self._users.installed}):
                made = self._dependencies.install(tree)
            if not made.failure:
                made = self._build(made, tree)
            self._last = tree, Environment(made.key, made.failure, made.gaps)
        return self._last[1]

    @property
    def lists(self) -> list[str]:
        """The snapshot's lists of dependencies, and its locks."""
        from hornet_pipeline.checks.environment.lists import included

        lists = self._maker.lists_in(self._snapshot)
        return list(
            dict.fromkeys([*lists, *(path for owner in lists for path in included(self._snapshot, owner))])
        )

    def with_locks(self, tree: Tree) -> Tree:
        if not self._maker.changed_lists(self._snapshot, tree):
            return tree
        return self._dependencies.with_locks(tree)

    @cached_property
    def _dependencies(self) -> "Dependencies":
        from hornet_pipeline.checks.environment.dependencies import Dependencies

        return Dependencies(self._maker, self._users, self._questions)

    def _build(self, parent: Made, tree: Tree) -> Made:
        steps, inputs = to_run_again(parent.steps, tree, self._suspects(parent, tree))
        unread = [path for path in tree.changed_from(self._users.built) if path not in inputs]
        unread = [path for path in unread if not any(step.has_read(path) for step in parent.steps)]
        match usual_build(tree, unread, self._maker.goal.include):
            case Gap() as gap:
                parent = replace(parent, gaps=(*parent.gaps, gap))
            case (line, sources):
                steps, inputs = [*steps, Step(line, _UNSEEN)], [*inputs, *sources]
        if not steps:
            return parent
        made = self._rebuilt(parent, steps, tree, inputs)
        if not made.failure:
            return replace(made, gaps=(*parent.gaps, *self._left_behind(made, tree)))
        # The change is at fault only if the same commands work without it, and it asks for no download.
        control = self._rebuilt(parent, steps, self._snapshot.at(parent.tree), [])
        if control.failure or any(map(_may_need_a_download, inputs)):
            return replace(parent, gaps=(*parent.gaps, _not_rebuilt(steps, inputs, made.failure)))
        return self._rebuilt(parent, steps, tree, inputs)  # the worker may have dropped it for the control

    def _left_behind(self, made: Made, tree: Tree) -> Iterator[Gap]:
        """The project's own files that a build has written anew. The checks see that, but the patch lacks it."""
        for step in made.steps:
            paths = [path for path in made_by([step]) if tree.entry(path) and not lists_dependencies(path)]
            if paths := [path for path in paths if not matches(self._maker.goal.include, path)]:
                text = f"{listed(paths)} is generated, and the patch leaves it old. After `apply`, run: {step.line}"
                yield Gap("file", paths[0], text)

    def _suspects(self, parent: Made, tree: Tree) -> list[str]:
        """Where the tree may differ from what the steps read. They may have run on an earlier snapshot."""
        if not parent.steps:
            return []
        if parent.key not in self._drift:
            watched = [step for step in parent.steps if step.trace]
            self._drift[parent.key] = _differences(watched, self._snapshot)
        return sorted({*self._drift[parent.key], *tree.changed_from(self._snapshot)})

    def _rebuilt(self, parent: Made, steps: Sequence[Step], tree: Tree, inputs: Sequence[str]) -> Made:
        # A build may look for a file that is not there, which leaves no trace.
        new = [change.path for change in tree.changes_from(self._snapshot) if not change.before]
        key = fingerprint(parent.key, parent.tree, [step.line for step in steps], new)
        while True:
            key = fingerprint(key, [(path, tree.entry(path)) for path in inputs])[:24]
            found = self._maker.find(key)
            if found is None:
                break
            # With the change, the steps may have read files that they did not before.
            inputs = _differences(found.steps, tree)
            if not inputs:
                return found
        self._maker.report(Note(f"Building again: {'; '.join(step.line for step in steps)}"))
        return self._maker.rebuild(key, parent, steps, tree)


def package_changes(before: Tree, after: Tree) -> "list[ListChange]":
    """Most changes touch no list, and do not wait for the parsers to load."""
    lists = list(filter(lists_dependencies, after.changed_from(before)))
    if not lists:
        return []
    from hornet_pipeline.checks.environment.lists import list_changes

    return list_changes(before, after, lists)


def _differences(steps: Sequence[Step], tree: Tree) -> list[str]:
    found: set[str] = set()
    for step in steps:
        found.update(step.changed_inputs(tree, {*tree.paths, *(step.trace.opened if step.trace else ())}))
    return sorted(found)


def _may_need_a_download(path: str) -> bool:
    """A list whose packages Hornet cannot install ahead of the build."""
    from hornet_pipeline.checks.environment.lists import is_understood

    return lists_dependencies(path) and not is_understood(path) and not is_lock(path)


def _not_rebuilt(steps: Sequence[Step], inputs: Sequence[str], why: str) -> Gap:
    text = (
        f"{inputs[0]} changed, and what is made from it could not be made again, so the checks ran on the old one. "
        f"Run the tests after: {'; '.join(step.line for step in steps)}\n"
        "A command that reads the change has no network. Under `setup`, give any download a line of its own."
    )
    return Gap("build", inputs[0], text, why)
