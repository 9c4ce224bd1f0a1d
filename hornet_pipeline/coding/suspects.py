"""Where the fault that makes a goal's checks fail probably lies. It costs no tokens, and is found once."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.testing.names import covers
from hornet_pipeline.evidence import layout
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.locating.history import recently_changed
from hornet_pipeline.locating.place import Place
from hornet_pipeline.locating.ranking import rank_places
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

_MOST_FAILURES = 8


@dataclass(frozen=True)
class Suspects:
    places: tuple[Place, ...]


def failing_tests(checker: Checker, checks: Sequence[Check]) -> list[str]:
    """Those that fail before the model's work, and that these checks require."""
    baseline = checker.to_mend.baseline
    if baseline.suite is None:
        return []
    names = [check.target for check in checks if check.kind == "test"]
    if any(check.kind == "run" and check.target == baseline.suite.command for check in checks):
        names.append(".")
    return [test for test in baseline.already_failing if any(covers(name, test) for name in names)]


def suspects(checker: Checker, tree: Tree, failing: Sequence[str], clues: str = "") -> tuple[Place, ...]:
    """Best first. `clues` are for failures that the baseline has not seen, such as an example's."""
    suite = checker.to_mend.baseline.suite
    details = [suite.details.get(test, "") for test in failing[:_MOST_FAILURES]] if suite else []
    text = "\n".join([*details, clues, checker.goal.full_text])
    name = layout.suspects(fingerprint(tree.id, failing, "" if failing else text)[:16])
    saved = checker.records.find(name, Suspects)
    if saved is None:
        recent = recently_changed(checker.source) if tree == checker.snapshot else {}
        saved = Suspects(rank_places(checker.commands(name), tree, checker.to_mend, failing, text, recent))
        checker.records.add(name, saved)
    return saved.places
