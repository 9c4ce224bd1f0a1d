"""`measure` checks: the last number that a command prints, on the old code and on the new.

The two take turns, so that a busy spell hits both. Each round meets the bounds or misses them, and rounds go on
until chance can hardly explain the count (a sign test). That assumes nothing about the noise.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from hornet_pipeline.checks.commands import CommandRunner, script_environment
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding, Measured
from hornet_pipeline.checks.protected_files import judges_of
from hornet_pipeline.languages.tracebacks import without_colour
from hornet_pipeline.manifest.bounds import NUMBER
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

_STEADY_ROUNDS = 3
_MOST_ROUNDS = 30
_CHANCE_TO_PASS = 1 / 256
"""Eight rounds in a row."""
_CHANCE_TO_FAIL = 1 / 32
"""Five. A wrong failure costs another attempt, and a wrong pass says done when it is not."""
_PRINTED_NUMBER = re.compile(rf"-?[0-9]{{1,3}}(?:,[0-9]{{3}})+(?![0-9])(?:\.[0-9]+)?|{NUMBER}")


def last_number(output: str) -> float | None:
    # A hyphen after a word or a digit is no minus sign.
    found = _PRINTED_NUMBER.findall(re.sub(r"(?<=\w)(?<![0-9][eE])-", " ", without_colour(output)[-2000:]))
    number = float(found[-1].replace(",", "")) if found else math.nan
    return number if math.isfinite(number) else None


def is_settled(met: Sequence[bool]) -> bool | None:
    """Whether the bounds hold, given whether each round met them. None while chance could explain the rounds."""

    def chance_of(count: int) -> float:
        ways = sum(math.comb(len(met), each) for each in range(count, len(met) + 1))
        return ways / (1 << len(met))

    if chance_of(sum(met)) <= _CHANCE_TO_PASS:
        return True
    return False if chance_of(len(met) - sum(met)) <= _CHANCE_TO_FAIL else None


class _NoNumber(Exception):
    """Says why."""


@dataclass
class _Rounds:
    commands: CommandRunner
    check: Check
    before: list[float] = field(default_factory=list)
    """Empty if no bound needs the old code."""
    after: list[float] = field(default_factory=list)
    seconds: float = 0
    output: str = ""

    def play(self, old: Tree | None, new: Tree) -> None:
        turns = [(new, self.after, ""), (old, self.before, "on the code before the change, it ")]
        if len(self.after) % 2:  # going first may help or hurt
            turns.reverse()
        for tree, numbers, where in turns:
            if tree is not None:
                numbers.append(self._number(tree, where))

    def _number(self, tree: Tree, where: str) -> float:
        result = self.commands.run(tree, self.check.target, env=script_environment())
        self.seconds += result.seconds
        if not where or not result.succeeded:
            self.output = result.output
        problem = self.commands.why_stopped(result) or (result.exit and f"exited with {result.exit}")
        number = last_number(result.output)
        if problem or number is None:
            raise _NoNumber(f"{where}{problem or 'printed no number'}")
        return number

    @property
    def met(self) -> list[bool]:
        pairs = zip(self.before or self.after, self.after, strict=True)
        return [all(bound.holds(old, new) for bound in self.check.bounds) for old, new in pairs]

    def outcome(self) -> bool | None:
        is_steady = len(set(self.before)) <= 1 and len(set(self.after)) == 1
        if is_steady and len(self.after) >= _STEADY_ROUNDS:
            return self.met[0]
        return is_settled(self.met)

    @property
    def are_spent(self) -> bool:
        """A slow command gets no more rounds than a clear win needs."""
        could_have_passed = is_settled([True] * len(self.after))
        return len(self.after) >= _MOST_ROUNDS or bool(
            could_have_passed and self.seconds > self.commands.timeout
        )

    def finding(self, outcome: bool | None) -> Finding:
        check, after = self.check, median(self.after)
        before = median(self.before) if self.before else None
        detail = f"`{check.target}` gives {after:g}"
        if before is not None:
            detail += f", and gave {before:g} before the change"
        if len(set(self.after)) > 1 or len(set(self.before)) > 1:
            detail += f" (the median of {len(self.after)} runs)"
        if not outcome:
            start = after if before is None else before
            limits = [
                f"{each.limit(start):g} or {'less' if each.is_ceiling else 'more'}" for each in check.bounds
            ]
            detail += f". It must give {' and '.join(limits)}."
        if outcome is None:
            detail += (
                f" It did in {sum(self.met)} of {len(self.after)} rounds, with values from {min(self.after):g} to "
                f"{max(self.after):g}, which noise could explain. It takes a clearer gain, or a steadier measure."
            )
        measured = Measured(check.target, before, after, len(self.after))
        return Finding(check.id, check.label, bool(outcome), detail, self.output, exit=0, measured=measured)


def run_measure(commands: CommandRunner, tree: Tree, check: Check, snapshot: Tree) -> Finding:
    old = _old_tree(check, snapshot) if check.is_relative else None
    rounds = _Rounds(commands, check)
    try:
        if old == tree:  # nothing has changed, whatever noise would say
            rounds.play(None, tree)
            return rounds.finding(False)
        while rounds.outcome() is None and not rounds.are_spent:
            rounds.play(old, tree)
    except _NoNumber as problem:
        detail = f"`{check.target}`: {problem}\n{summarize(rounds.output)}".strip()
        return Finding(check.id, check.label, False, detail, rounds.output)
    return rounds.finding(rounds.outcome())


def _old_tree(check: Check, snapshot: Tree) -> Tree:
    """The user may have edited the measuring script since, and both sides must be measured alike."""
    old = snapshot.at(check.since or snapshot.id)
    scripts = [path for path in judges_of([check], None, snapshot, ()) if path not in check.lookup]
    return old.with_contents({path: snapshot.content(path) for path in scripts})
