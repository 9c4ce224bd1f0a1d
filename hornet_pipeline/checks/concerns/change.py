"""What the rules for concerns look at."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class ChangedText:
    path: str
    old: str
    """Empty for a new file."""
    new: str
    """Empty for a deleted file."""

    @cached_property
    def narrowed(self) -> "ChangedText":
        """For a rule that compares how often something occurs before and after."""
        return ChangedText(self.path, *narrowed(self.path, self.old, self.new))

    @cached_property
    def added_lines(self) -> list[str]:
        """Without blank ones, and without those that only moved."""
        added = Counter(split_lines(self.narrowed.new)) - Counter(split_lines(self.narrowed.old))
        return [line for line in added if line.strip()]


@dataclass(frozen=True)
class PassedChange:
    tree: Tree
    criteria: Criteria
    verdict: Verdict
    commands: CommandRunner
    """For a rule that must run something."""

    @property
    def snapshot(self) -> Tree:
        return self.criteria.tests.snapshot

    @cached_property
    def texts(self) -> list[ChangedText]:
        """The changed files, before and after. Binary ones count as empty."""
        return [
            ChangedText(path, self.snapshot.text(path) or "", self.tree.text(path) or "")
            for path in self.tree.changed_from(self.snapshot)
        ]
