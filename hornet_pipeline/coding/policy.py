"""What to try next: repair at most twice, then start afresh, and in the end change the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.coding.history import Attempt, best
from hornet_pipeline.coding.prefill import lacks_a_name

REPAIRS = 2
STARTS_BEFORE_FALLBACK = 2


@dataclass(frozen=True)
class Move:
    purpose: str
    repairing: Attempt | None
    fresh: bool
    starts: int
    """Lines of attempts that were given up before this one."""
    sampling: bool = False
    """Earlier failures are of no use to this model. Left out, they leave the server's cache whole."""

    @property
    def temperature(self) -> float:
        return min(0.2 + 0.4 * self.starts, 0.8)


def lines_of(attempts: Sequence[Attempt]) -> list[list[Attempt]]:
    """Attempts in one line build on each other. Those in different lines are independent."""
    lines: list[list[Attempt]] = []
    for attempt in attempts:
        if attempt.outcome.fresh or not lines:
            lines.append([])
        lines[-1].append(attempt)
    return lines


def fails_only(attempt: Attempt, checks: frozenset[str]) -> bool:
    failures = attempt.verdict.failures if attempt.verdict else ()
    return bool(failures) and all(finding.id in checks for finding in failures)


def copies(attempts: Sequence[Attempt]) -> bool:
    """Whether the model, asked for a repair, has ever answered with code that had failed already."""
    outcomes = (attempt.outcome for attempt in attempts)
    return any(outcome.kind == "duplicate" and not (outcome.fresh or outcome.carried) for outcome in outcomes)


def _is_plainly_wrong(leader: Attempt | None) -> bool:
    failures = leader.verdict.failures if leader and leader.verdict else ()
    return bool(failures) and not any(lacks_a_name(finding.detail) for finding in failures)


def next_move(attempts: Sequence[Attempt], doubtful: frozenset[str], *, has_fallback: bool) -> Move:
    if not attempts:
        return Move("first try", None, True, 0)
    lines = lines_of(attempts)
    line, last = lines[-1], attempts[-1]
    tries = [attempt.outcome for attempt in line if attempt.outcome.kind not in ("looked", "thought")]
    spent = sum(not outcome.carried for outcome in tries) + any(outcome.carried for outcome in tries)
    leader = best(line)
    # Repairing towards a check that may be wrong would teach the model to special-case it.
    # A second opinion comes first.
    wants_second_opinion = bool(leader and fails_only(leader, doubtful)) and not any(
        fails_only(attempt, doubtful) for earlier in lines[:-1] for attempt in earlier
    )
    stuck = spent > REPAIRS or (last.outcome.kind == "duplicate" and not last.outcome.carried)
    # A model that copies gets further by a new sample than by another repair.
    fell_back = has_fallback and len(lines) > STARTS_BEFORE_FALLBACK
    sampling = any(map(copies, lines[STARTS_BEFORE_FALLBACK if fell_back else 0 :]))
    stuck |= sampling and _is_plainly_wrong(leader)
    if stuck or wants_second_opinion or (leader and leader.verdict and leader.verdict.passed):
        return Move("fresh start", None, True, len(lines), sampling)
    return Move("repair" if leader else "next try", leader, False, len(lines) - 1)
