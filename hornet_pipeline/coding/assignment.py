"""What a cell is given: its starting tree, the files that it may change, and what the result must meet."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.edits.reply_paths import is_inside
from hornet_pipeline.manifest.goal import Cell, Goal, words
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Assignment:
    goal: Goal
    cell: Cell
    earlier: tuple[Cell, ...]
    later: tuple[Cell, ...]
    snapshot: Tree
    start: Tree
    """The snapshot, with the changes of the earlier cells."""
    criteria: Criteria
    can_write: Callable[[str], bool]
    """False where the user has a file that the snapshot left out."""
    inherited: tuple[Finding, ...] = ()
    """The regressions that the cell before left."""
    rejected: frozenset[str] = frozenset()
    """Trees that have passed here and then failed the final verdict."""

    @property
    def cells(self) -> tuple[Cell, ...]:
        return (*self.earlier, self.cell, *self.later)

    @property
    def is_planned(self) -> bool:
        """The cell is one of several that Hornet made, so it may turn out to have nothing to do."""
        return not self.goal.cells and len(self.cells) > 1

    @property
    def own_task(self) -> str:
        """Empty where the cell's task only repeats the goal."""
        return "" if words(self.cell.task) == words(self.goal.text) else self.cell.task

    @cached_property
    def scope(self) -> Scope:
        """A plan can be wrong about where the work lies, so its last cell may mend any of the goal's files."""
        if self.is_planned and self.criteria.final:
            return self.criteria.scope
        return self._own_scope

    @cached_property
    def _own_scope(self) -> Scope:
        whole = self.criteria.scope
        has_own_files = bool(self.goal.cells and self.cell.files)
        return whole.narrowed(self.cell.files or whole.files, can_widen=not has_own_files)

    @property
    def patterns(self) -> tuple[str, ...]:
        """The cell's files as they were given, with folders and globs."""
        return self.cell.files or self.scope.files

    @cached_property
    def own_files(self) -> tuple[str, ...]:
        return self._own_scope.named(self.start)

    @cached_property
    def all_files(self) -> tuple[str, ...]:
        return self.scope.named(self.start)

    @cached_property
    def deliverable_files(self) -> tuple[str, ...]:
        """Where the goal's deliverables would go, as far as this cell may write there. The last cell sees to them."""
        if not self.criteria.final:
            return ()
        found = []
        for path in (deliverable.path for deliverable in self.criteria.deliverables):
            may_add_tests = is_test(path) and self.scope.can_widen and self._could_open(path)
            if self.may_change(path) or may_add_tests:
                found.append(path)
        return tuple(found)

    def may_change(self, path: str) -> bool:
        """Whether any edit of this file would be taken, with no question to the user."""
        if self.scope.permits(path):
            return True
        return self.scope.can_widen and self._could_open(path) and not self.scope.is_protected(path)

    def needs_permission(self, path: str) -> bool:
        """Whether the user could open this file, and has not."""
        return not self.may_change(path) and self._could_open(path)

    def may_write(self, tree: Tree, path: str) -> bool:
        """For a command and for an edit alike. It may still need the user's leave."""
        if not self.scope.permits(path) and not self.scope.could_open(path):
            return False
        return tree.can_hold(path) and not self.is_private(tree, path)

    def is_private(self, tree: Tree, path: str) -> bool:
        """The user has this file, the snapshot left it out, and the goal does not name it."""
        return not tree.entry(path) and path not in self.scope.files and not self.can_write(path)

    def _could_open(self, path: str) -> bool:
        return is_inside(path) and self.scope.could_open(path) and self.can_write(path)

    def criteria_for(self, candidate: Tree) -> Criteria:
        criteria = self.criteria
        if candidate != self.start and not self.is_planned:
            return replace(criteria, differs_from=(self.start, *criteria.differs_from))
        # A skipped cell's checks were only Hornet's guess at where the work lies. They fall to the last cell.
        if candidate == self.start and self.is_planned and not criteria.final and not self.cell.checks:
            return replace(criteria, checks=())
        return criteria
