"""What a search must make pass, and the functions that it may change to that end."""

import re
from dataclasses import replace
from functools import cached_property

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import Attempt, Hole
from hornet_pipeline.coding.search.holes import Suspect, suspect_at
from hornet_pipeline.coding.suspects import failing_tests, suspects
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

_MOST_PLACES = 10
_NOT_THERE = re.compile(r"ImportError|ModuleNotFoundError|module '\S+' has no attribute")


class Targets:
    """A `parent` is the attempt to build on. None stands for the starting tree."""

    def __init__(self, checker: Checker, assignment: Assignment) -> None:
        self.criteria = assignment.criteria
        self.baseline = checker.to_mend.baseline
        self._checker = checker
        self._assignment = assignment
        self._suspects: dict[Tree, list[Suspect]] = {}

    @cached_property
    def failed_checks(self) -> list[tuple[Check, Finding]]:
        """The cell's checks that fail on the snapshot, and that a change to code could mend."""
        acceptance = self.criteria.acceptance
        before = {finding.id: finding for finding in acceptance.before}
        mended = {check.id for cell in self._assignment.earlier for check in cell.checks}
        failing = acceptance.failed_before - mended
        found = []
        for check in self.criteria.checks:
            if check.kind not in ("file", "measure") and check.id in failing:
                found.append((check, before[check.id]))
        return found

    def failing_tests(self, parent: Attempt | None = None) -> list[str]:
        """Those that the parent has not mended."""
        failing = failing_tests(self._checker, self.criteria.checks)
        mended = parent.outcome.mended if parent else ()
        return [test for test in failing if test not in mended] or failing

    def suspects(self, parent: Attempt | None = None) -> list[Suspect]:
        """The likeliest first; none if no suspect function may change. The first call runs the tests."""
        start = self._assignment.start
        tree = start.at(parent.outcome.tree) if parent else start
        if tree not in self._suspects:
            self._suspects[tree] = self._find_suspects(tree, self.failing_tests(parent))
        if parent and not self._suspects[tree]:
            return [replace(each, mending_edits=()) for each in self.suspects()]  # They fit only that tree.
        return self._suspects[tree]

    def _find_suspects(self, tree: Tree, failing: list[str]) -> list[Suspect]:
        clues = "\n".join(f"{check.target}\n{finding.detail}" for check, finding in self.failed_checks)
        if not clues:
            return []
        scope = self._assignment.scope
        found: list[Suspect] = []
        for place in suspects(self._checker, tree, failing, clues):
            may_change = scope.allows(place.path, tree) and (
                scope.permits(place.path) or not scope.is_protected(place.path)
            )
            if may_change and len(found) < _MOST_PLACES and (suspect := suspect_at(tree, place)):
                found.append(suspect)
        return found

    def is_repair(self) -> bool:
        """False where the likeliest function has yet to be written, or there is none."""
        if any(_NOT_THERE.search(finding.detail) for _, finding in self.failed_checks) or not self.suspects():
            return False
        hole = self.suspects()[0].holes[0]
        items = language_of(hole.path).contents(hole.path, self._assignment.start.text(hole.path) or "")
        return not any(item.is_stub and item.full_name == hole.name for item in items)

    def suspect_of(self, parent: Attempt | None, hole: Hole) -> Suspect:
        """One with no lines, if the hole's function is no longer a suspect."""
        for suspect in self.suspects(parent):
            if (suspect.holes[0].path, suspect.holes[0].function_first) == (hole.path, hole.function_first):
                return suspect
        return Suspect({}, (), (hole,), (), (), ())
