"""What the rules for concerns look at."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.environment.locks import without_locks
from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.concerns import ConcernKind
from hornet_pipeline.evidence.run import Deliverable
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree


def added_lines(text: FileChange) -> list[str]:
    """Without blank ones, and without those that only moved."""
    added = Counter(split_lines(text.narrowed.new)) - Counter(split_lines(text.narrowed.old))
    return [line for line in added if line.strip()]


@dataclass(frozen=True)
class Change:
    before: Tree
    after: Tree
    intent: Intent
    deliverables: tuple[Deliverable, ...]

    @cached_property
    def texts(self) -> list[FileChange]:
        """The changed files. Absent and binary ones count as empty. A moved file takes its old text along."""
        renames = self.after.renames_from(self.before)
        # What moves between the tests and the code takes on another job.
        moves = {new: old for new, old in renames.items() if is_test(new) == is_test(old)}
        left = set(moves.values())
        texts = []
        for path in without_locks(self.before, self.after.changed_from(self.before)):
            old = None if path in left else self.before.text(moves.get(path, path))
            texts.append(FileChange(path, old or "", self.after.text(path) or ""))
        return texts


@dataclass(frozen=True)
class Passed:
    """How a change has passed its checks."""

    criteria: Criteria
    verdict: Verdict
    commands: CommandRunner


@dataclass(frozen=True)
class PassedChange(Change):
    criteria: Criteria
    verdict: Verdict
    commands: CommandRunner
    """For a rule that must run something."""

    @classmethod
    def of(cls, before: Tree, after: Tree, intent: Intent, passed: Passed) -> "PassedChange":
        criteria = passed.criteria
        if criteria.acceptance.retire:
            intent = replace(intent, allow=(*intent.allow, ConcernKind.REMOVED_ASSERTION))
        return cls(before, after, intent, criteria.deliverables, criteria, passed.verdict, passed.commands)
