"""The frozen checks: goal-acceptance.json."""

from dataclasses import dataclass, field
from functools import cached_property

from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import Intent


@dataclass(frozen=True)
class Discarded:
    check: str
    why: str


@dataclass(frozen=True)
class Acceptance:
    checks: tuple[Check, ...]
    """The goal's, its cells' and its ancestors'."""
    before: tuple[Finding, ...]
    """Their results on the untouched source."""
    retire: tuple[str, ...] = ()
    discarded: tuple[Discarded, ...] = ()
    flaky: tuple[str, ...] = ()
    touched: tuple[str, ...] = ()
    """Protected files that the checks write to of their own accord."""
    is_met: bool = False
    """They all hold already, and the goal asks for no change then."""
    intent: Intent = field(default_factory=Intent)
    """The plan's, with the special cases that the goal names among these checks."""

    @cached_property
    def failed_before(self) -> frozenset[str]:
        return frozenset(finding.id for finding in self.before if not finding.passed)

    @cached_property
    def proving(self) -> list[Check]:
        """The goal's own checks that failed on the untouched source."""
        return [check for check in self.checks if not check.of_project and check.id in self.failed_before]

    @cached_property
    def doubtful(self) -> frozenset[str]:
        """Checks that may be wrong: the model's, and examples in the goal that may be quoting the bug."""
        ids = set()
        for check in self.checks:
            if check.amended or check.inherited_from:
                continue
            if check.is_hidden or (check.in_goal and check.id not in self.failed_before):
                ids.add(check.id)
        return frozenset(ids)
